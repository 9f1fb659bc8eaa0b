#include "rules/wording.h"

#include <fmt/format.h>
#include <vulkan/vk_enum_string_helper.h>

#include "findings/strings.h"
#include "findings/thread_names.h"

namespace fencepost::rules {
namespace {

template <typename T>
std::string describe_interval(std::string_view unit, const Interval<T>& interval) {
    if (interval.size() == 1) return text(unit, " ", interval.begin);
    if (interval.end == interval.kMost) return text(unit, "s from ", interval.begin);
    return text(unit, "s ", interval.begin, " to ", interval.end - 1);
}

std::string describe_proof(const Check& check, const Ref<>& object, uint64_t value) {
    return value != 0 ? text(describe(check, object), " to reach ", value) : describe(check, object);
}

std::vector<uintptr_t> return_addresses_of(CallSite call) {
    const CallStack* stack = call.stack();
    return stack != nullptr ? std::vector(stack->frames, stack->frames + stack->depth) : std::vector{call.address()};
}

// "TRANSFER_DST|SAMPLED"
template <typename Bit>
std::string describe_usage(uint32_t usage, const char* (*name_of_bit)(Bit)) {
    std::vector<std::string> names;
    for (; usage != 0; usage &= usage - 1) {
        const uint32_t bit = usage & -usage;
        const std::string_view name = bit < 1U << 31 ? name_of_bit(static_cast<Bit>(bit)) : "";
        constexpr std::string_view kPrefix = "_USAGE_";
        const size_t begin = name.find(kPrefix) + kPrefix.size();
        names.push_back(name.starts_with("VK_") ? std::string(name.substr(begin, name.rfind("_BIT") - begin))
                                                : fmt::format("{:#x}", bit));
    }
    return join(names, "|");
}

std::string describe_traits(ObjectType type, const Object::Traits& traits) {
    const uint64_t size = traits.size;
    if (size == 0) return {};
    if (type == Memory::kType) return count_of(size, "byte");
    if (type == Buffer::kType)
        return text(count_of(size, "byte"), ", ", describe_usage(traits.usage, string_VkBufferUsageFlagBits));
    const std::string_view format = string_VkFormat(traits.format);
    constexpr std::string_view kPrefix = "VK_FORMAT_";
    return text(size >> 32, "x", size & UINT32_MAX, " ",
                format.starts_with(kPrefix) ? std::string(format.substr(kPrefix.size()))
                                            : text("format ", static_cast<uint64_t>(traits.format.get())),
                ", ", describe_usage(traits.usage, string_VkImageUsageFlagBits));
}

}  // namespace

NamedObject named_object(const Scope& scope, const Ref<>& object) {
    const ObjectTypeFacts& facts = facts_of(object.object->type);
    const Scope& owner = is_instance_level(object.object->type) ? *scope.instance_scope : scope;
    return {facts.name, facts.vulkan_type, object.handle.value, owner.objects.name_of(object)};
}

void add_traits(NamedObject& named, const Ref<>& object) {
    const Object::Traits traits = object.object->traits;
    // They outlast the object, until its memory goes to another.
    if (object.object->generation() - object.generation > 1 || object.object->type == Queue::kType) return;
    named.traits = describe_traits(object.object->type, traits);
    if (const CallSite call = traits.created_by) named.return_addresses = return_addresses_of(call);
}

std::pair<std::string, std::string> describe_threads(ThreadId first, ThreadId second) {
    const ThreadName one = Thread::name_of(first);
    const ThreadName other = Thread::name_of(second);
    ThreadNames names;
    names.add(one.name, one.system_id);
    names.add(other.name, other.system_id);
    return {names.describe(one.name, one.system_id), names.describe(other.name, other.system_id)};
}

Side side_of(const Check& check, const Origin& origin) {
    Side side;
    // A command that is newer than the layer has a thread, but no call.
    if (!origin && origin.thread == 0) return side;
    ThreadName thread = Thread::name_of(origin.thread);
    side.thread = std::move(thread.name);
    side.thread_id = thread.system_id;
    if (!origin) return side;
    side.command = name_of(origin.call.command());
    side.return_addresses = return_addresses_of(origin.call);
    side.lacks_callers = origin.call.stack() == nullptr && origin.call.address() != 0;
    if (origin.frame != Origin::kUnknownFrame) side.frame = origin.frame;
    if (origin.command_buffer) side.command_buffer = short_name(check, origin.command_buffer);
    if (origin.submit != 0) {
        side.queue = lane_name(check, origin.at.lane);
        side.submit = id_of_turn(origin.submit);
    }
    for (const Label* label = origin.labels.get(); label != nullptr; label = label->outer.get()) {
        side.labels.insert(side.labels.begin(), label->text);
    }
    return side;
}

std::string short_name(const Check& check, const Ref<>& object) {
    std::string name = named_object(check.scope, object).name;
    if (!name.empty()) return name;
    if (object.object->type != Queue::kType) return fmt::format("{:#x}", object.handle.value);
    const auto& queue = static_cast<const Queue&>(*object.object);
    return text("family ", queue.family, " #", queue.index);
}

std::string describe(const Check& check, const Ref<>& object) {
    const NamedObject named = named_object(check.scope, object);
    const bool has_name = !named.name.empty() || object.object->type == Queue::kType;
    const std::string name = short_name(check, object);
    return has_name ? text(named.type, " \"", name, "\"") : text(named.type, " ", name);
}

std::string lane_name(const Check& check, uint32_t lane) {
    Queue* queue = check.schedule().lane(lane).queue;
    return queue != nullptr ? short_name(check, queue) : "presentation engine";
}

std::string describe_queue(const Check& check, Point point) {
    if (check.schedule().lane(point.lane).queue == nullptr) return "the presentation engine";
    return text("queue \"", lane_name(check, point.lane), "\"");
}

std::string describe_submit(const Check& check, const Origin& origin) {
    switch (check.schedule().lane(origin.at.lane).kind) {
        case LaneKind::Acquire:
            return text("the acquire of frame ", origin.frame);
        case LaneKind::Present:
            return text("the present of frame ", origin.frame, " on ", describe_queue(check, origin.at));
        default:
            return text("submit ", submits_until(origin.submit), " on ", describe_queue(check, origin.at));
    }
}

std::string describe_stages(Stages stages) {
    std::vector<std::string> names;
    for (; stages != 0; stages &= stages - 1) {
        const Stages stage = stages & -stages;
        std::string_view name = string_VkPipelineStageFlagBits2(stage);
        constexpr std::string_view kPrefix = "VK_PIPELINE_STAGE_2_";
        const bool known = name.starts_with(kPrefix);
        names.push_back(known ? std::string(name.substr(kPrefix.size(), name.rfind("_BIT") - kPrefix.size()))
                              : fmt::format("{:#x}", stage));
    }
    return names.empty() ? "NONE" : join(names, "|");
}

std::string layout_name(Layout layout) {
    if (layout == newer::kLocalReadLayout) return "VK_IMAGE_LAYOUT_RENDERING_LOCAL_READ";
    const std::string_view name = string_VkImageLayout(static_cast<VkImageLayout>(layout));
    return name.starts_with("VK_") ? std::string(name) : text("layout ", layout);
}

std::string_view describe_doubt(Doubt doubt) {
    static constexpr std::array<std::string_view, static_cast<size_t>(Doubt::Count)> kReasons{
        "",
        "a sampler chooses the texels",
        "indices choose the vertices",
        "a draw's fragments are not known",
        "the size of the command is in a buffer",
        "an offset comes from memory",
        "an offset is too complex to evaluate",
        "a condition cannot be evaluated",
        "an index into a descriptor array is not known",
        "a device address is not known",
        "rendering is conditional",
        "a resource is sparse",
        "a shader could not be read",
        "descriptors are in a buffer, or were bound unseen"};
    return kReasons[static_cast<size_t>(doubt)];
}

std::string describe_region(const Resource& resource, const Region& region) {
    if (resource.type == Buffer::kType) {
        const Stripes& stripes = region.stripes;
        return text(describe_interval("byte", region.span),
                    stripes ? text(", ", stripes.width, " in every ", stripes.period) : "");
    }
    std::string words = text(describe_interval("mip", region.mips), ", ", describe_interval("layer", region.span));
    if (region.aspects != resource.whole.aspects &&
        (region.aspects == kDepthAspect || region.aspects == kStencilAspect))
        words.insert(0, region.aspects == kDepthAspect ? "depth of " : "stencil of ");
    if (region.x != Interval<uint32_t>{}) words += text(", ", describe_interval("column", region.x));
    if (region.y != Interval<uint32_t>{}) words += text(", ", describe_interval("row", region.y));
    if (region.z != Interval<uint16_t>{}) words += text(", ", describe_interval("slice", region.z));
    return words;
}

std::string why_pending(const Check& check, Point point) {
    const Lane& lane = check.schedule().lane(point.lane);
    const Batch* batch = check.schedule().find(point);
    if (batch == nullptr) return {};
    std::string why = text("The host has not seen ", describe_submit(check, batch->origin), " finish");
    if (lane.kind > LaneKind::Sparse) return why + ".";
    why += lane.last_finished != 0
               ? text("; the last that it has seen there is submit ", submits_until(lane.last_finished), ".")
               : ", nor any other on that queue.";
    const Proof& proof = check.device().last_proof;
    if (proof.object) {
        why += text(
            " It last waited for ", describe_proof(check, proof.object, proof.value), ", which went with ",
            is_turn_of_submit(proof.submit) ? text("submit ", submits_until(proof.submit)) : "an acquire or a present",
            ".");
    }
    return why;
}

std::string wait_that_proves(const Check& check, Point point) {
    const Lane& lane = check.schedule().lane(point.lane);
    for (const auto& batch : lane.batches) {
        if (batch->end < point.tick) continue;
        for (const Ref<Fence>& fence : batch->fences) {
            const Fence* live = fence.pin();
            if (live != nullptr && live->state.signal == batch->finish())
                return text("Wait for ", describe(check, fence));
        }
        for (const SemaphoreUse& signal : batch->signals) {
            if (signal.value != 0) return text("Wait for ", describe_proof(check, signal.semaphore, signal.value));
        }
    }
    if (lane.kind == LaneKind::Acquire) return "Wait for the fence of the submit that waits on that acquire";
    if (lane.kind == LaneKind::Present) return "Wait for a present fence, or for the queue to be idle,";
    return "Give that submit a fence and wait for it";
}

}  // namespace fencepost::rules
