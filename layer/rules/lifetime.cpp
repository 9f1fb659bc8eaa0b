#include "rules/lifetime.h"

#include "engine/progress.h"
#include "memory/dependencies.h"
#include "objects/descriptors.h"
#include "order/walk.h"
#include "rules/command_buffer.h"
#include "rules/fence.h"
#include "rules/mapped_memory.h"
#include "rules/thread_race.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

constexpr size_t kMostListedPools = 1024;

std::string_view in_use_vuid(Command command) {
    static constexpr std::pair<Command, std::string_view> kVuids[] = {
        {Command::vkDestroyEvent, "vkDestroyEvent-event-01145"},
        {Command::vkDestroyFence, "vkDestroyFence-fence-01120"},
        {Command::vkDestroySemaphore, "vkDestroySemaphore-semaphore-05149"},
        {Command::vkDestroyBuffer, "vkDestroyBuffer-buffer-00922"},
        {Command::vkDestroyImage, "vkDestroyImage-image-01000"},
        {Command::vkDestroyBufferView, "vkDestroyBufferView-bufferView-00936"},
        {Command::vkDestroyImageView, "vkDestroyImageView-imageView-01026"},
        {Command::vkFreeMemory, "vkFreeMemory-memory-00677"},
        {Command::vkDestroySampler, "vkDestroySampler-sampler-01082"},
        {Command::vkDestroyPipeline, "vkDestroyPipeline-pipeline-00765"},
        {Command::vkDestroyFramebuffer, "vkDestroyFramebuffer-framebuffer-00892"},
        {Command::vkDestroyRenderPass, "vkDestroyRenderPass-renderPass-00873"},
        {Command::vkDestroyQueryPool, "vkDestroyQueryPool-queryPool-00793"},
        {Command::vkFreeDescriptorSets, "vkFreeDescriptorSets-pDescriptorSets-00309"},
        {Command::vkDestroyDescriptorPool, "vkDestroyDescriptorPool-descriptorPool-00303"},
        {Command::vkResetDescriptorPool, "vkResetDescriptorPool-descriptorPool-00313"},
        {Command::vkDestroySwapchainKHR, "vkDestroySwapchainKHR-swapchain-01282"},
    };
    const auto* found = std::ranges::find(kVuids, command, &std::pair<Command, std::string_view>::first);
    return found != std::end(kVuids) ? found->second : "";
}

void report_in_use(Check& check, Object& object, const Origin& use, Point until, const Ref<>& through_set = {},
                   const Ref<>& pool = {}) {
    if (Draft finding = check.error(Rule::LifetimeDestroyedInUse, &object, use.call, check.call)) {
        finding
            .says(describe(check, &object), pool ? text(" is freed with ", describe(check, pool)) : " is destroyed",
                  " while ", describe_submit(check, use), " may still use it",
                  through_set ? text(" through ", describe(check, through_set), ".") : ".")
            .why(why_pending(check, until))
            .fix(wait_that_proves(check, until), " first, or put off the destruction until that frame has finished.")
            .spec(in_use_vuid(check.call.command()))
            .object(pool)
            .object(through_set)
            .side("use", use)
            .side_here("destroy")
            .missing_edge(0, 1);
    }
}

// A present is not a batch in the specification's sense either. Without present fences, the most that a program can
// wait for before it destroys a present's semaphore is later work on the same queue, as Zink does.
bool is_overtaken(const Schedule& schedule, const Batch& batch) {
    const Lane& lane = schedule.lane(batch.lane());
    if (lane.kind != LaneKind::Present) return false;
    const auto commands = lane.queue->state.lanes[static_cast<size_t>(LaneKind::Commands)];
    return commands && schedule.lane(*commands).last_finished > batch.origin.submit;
}

void check_semaphore(Check& check, Semaphore& semaphore) {
    const Schedule& schedule = check.schedule();
    const auto is_ours = [&](const SemaphoreUse& use) { return use.semaphore == Ref<Semaphore>(&semaphore); };
    for (const auto& lane : schedule.lanes()) {
        // An acquire is not a batch in the specification's sense, and no idle wait covers it.
        if (lane->kind == LaneKind::Acquire || !schedule.is_pending({lane->index, semaphore.last_uses[lane->index]}))
            continue;
        const Point until{lane->index, semaphore.last_uses[lane->index]};
        const Batch* batch = schedule.find(until);
        if (batch != nullptr && !is_overtaken(schedule, *batch) &&
            (std::ranges::any_of(batch->waits, is_ours) || std::ranges::any_of(batch->signals, is_ours))) {
            return report_in_use(check, semaphore, batch->origin, until);
        }
    }
}

void check_recorded_uses(Check& check, Object& object, Pool* pool) {
    const auto use = find_pending_use(check.device(), object, UseKind::Any);
    if (!use) return;
    const Point at = use->execution->at(use->batch->lane(), use->place);
    if (object.type == Event::kType && static_cast<Event&>(object).state.seen_through == at) return;
    report_in_use(check, object, Walk::origin_of(*use->batch, *use->execution, use->place), at, use->through_set, pool);
    // Whatever else is destroyed under this work, or under the work before it, has the same cause.
    for (const auto& batch : check.schedule().lane(at.lane).batches) {
        if (batch->end > use->batch->end) break;
        for (Execution& execution : batch->executions) execution.reported_in_use = true;
    }
}

// Needs the device lock.
void prepare_to_destroy(Check& check, Object& object, Pool* pool) {
    if (object.type == Fence::kType) {
        const Batch* pending = pending_signal_of(check, static_cast<Fence&>(object));
        if (pending != nullptr && check.schedule().lane(pending->lane()).kind != LaneKind::Acquire) {
            report_in_use(check, object, pending->origin, pending->finish());
        }
    } else if (object.type == Semaphore::kType) {
        check_semaphore(check, static_cast<Semaphore&>(object));
    } else if (can_be_recorded(object.type)) {
        check_recorded_uses(check, object, pool);
    }
    if (object.type == Memory::kType) unmap_memory(check, static_cast<Memory&>(object));
    if (object.type == Swapchain::kType) excuse(check, static_cast<Swapchain&>(object).state.last_present);
}

bool may_be_in_unindexed_work(const Device& device, const Object& object) {
    return can_be_recorded(object.type) && device.has_unindexed_work.load(std::memory_order_acquire) &&
           object.born_submit != device.last_submit.load(std::memory_order_acquire);
}

void list_pool_in_summary(Check& check, Object& pool) {
    if (pool.usage.last_writer == 0) return;
    Device& device = check.device();
    if (device.listed_pools >= kMostListedPools) return;
    ObjectUsage usage = usage_of(device, pool);
    const Locked locked(device.lock);
    device.activity.usage.push_back(std::move(usage));
    device.listed_pools.add(1);
}

}  // namespace

void destroy_children(Check& check, Claims& claims, Pool& pool) {
    std::vector<Ref<>> children;
    {
        const Locked locked(pool.lock);
        children.swap(pool.children);
    }
    bool reported = false;
    for (const Ref<>& child : children) {
        if (!child.alive()) continue;
        if (pool.type == CommandPool::kType && claims.has(pool.usage)) {
            reported |= clear_command_buffer(check, static_cast<CommandBuffer&>(*child.object), !reported);
        }
        destroy_object(check, claims, *child.object, &pool);
    }
    // The list goes back to the pool for the sake of its capacity.
    children.clear();
    const Locked locked(pool.lock);
    if (pool.children.empty()) children.swap(pool.children);
}

void destroy_object(Check& check, Claims& claims, Object& object, Pool* with_pool) {
    const Ref<> victim(&object);
    Scope& scope = is_instance_level(object.type) ? *check.scope.instance_scope : check.scope;
    std::vector<Swapchain::Slot> swapchain_images;
    if (object.type == CommandPool::kType || object.type == DescriptorPool::kType) {
        list_pool_in_summary(check, object);
        claims.write(object);
        destroy_children(check, claims, static_cast<Pool&>(object));
    } else if (object.type == Swapchain::kType) {
        Usage& existence = static_cast<Swapchain&>(object).existence;
        claims.write({object, existence});
        claims.release(existence);
    } else if (object.type == CommandBuffer::kType) {
        auto& command_buffer = static_cast<CommandBuffer&>(object);
        if (claims.has(command_buffer.pool->usage)) clear_command_buffer(check, command_buffer);
    }
    claims.write(object);
    claims.release(object.usage);

    const bool is_unbound_set =
        object.type == DescriptorSet::kType && static_cast<DescriptorSet&>(object).binders.are_all_reset();
    if (is_unbound_set) {
        if (!object.end_even_if_pinned(victim.generation)) return;
    } else if ((scope.is_device && may_be_in_unindexed_work(check.device(), object)) ||
               !object.end_unpinned(victim.generation)) {
        if (!scope.is_device) return;
        const Locked locked(check.device().lock);
        if (victim.pin() == nullptr) return;
        prepare_to_destroy(check, object, with_pool);
        if (object.type == Swapchain::kType) swapchain_images = std::move(static_cast<Swapchain&>(object).state.slots);
        object.end_even_if_pinned(victim.generation);
    }
    const bool invalidates = can_be_recorded(object.type) && !is_unbound_set;
    scope.objects.remove({victim, check.call, check.thread.id, invalidates ? scope.epoch.change() : 0});
    for (const auto& slot : swapchain_images) {
        if (slot.image.alive()) destroy_object(check, claims, *slot.image.object);
    }
}

}  // namespace fencepost::rules
