#include "engine/read_backs.h"

#include "engine/host_traps.h"
#include "memory/buffer_accesses.h"
#include "memory/host_view.h"
#include "memory/quiet.h"
#include "order/origins.h"
#include "rules/host_read.h"

namespace fencepost::engine {
namespace {

using rules::Check;
using rules::ReadEvidence;

// A result that this many barriers to the host have passed over is given up on, which bounds the cost of each.
constexpr uint8_t kMostBarriersMissed = 16;

ByteRange in_buffer(const Resource& buffer, ByteRange of_memory) {
    const ByteRange bytes = of_memory.clipped_to(buffer.bytes_in_memory());
    return bytes.empty() ? ByteRange{0, 0} : ByteRange::of(bytes.begin - buffer.memory_offset, bytes.size());
}

bool can_accuse(const Device& device, const DeviceResult& result) {
    return result.happens && result.buffer.alive() && device.schedule.host().covers(result.origin.at) &&
           !device.accesses_unknown && !device.unordered;
}

// Nothing but the host can read such a buffer, so a finished write to it was made for the host.
bool is_read_back(const Device& device, const Memory& memory, const DeviceResult& result, ReadEvidence evidence) {
    const auto* buffer = can_accuse(device, result) ? static_cast<const Buffer*>(result.buffer.pin()) : nullptr;
    // A fill that is written over only cleared the buffer for the real result.
    const bool is_clearing = evidence == ReadEvidence::Rewritten && result.type == AccessType::FillWrite;
    return buffer != nullptr && buffer->only_receives && !buffer->history->aliased && !is_clearing &&
           result.region.span.overlaps(memory.state.mapped);
}

void judge_results(Check& check, Memory& memory, ByteRange bytes, ReadEvidence evidence) {
    HostView& view = *memory.state.host;
    view.undelivered.update({.span = bytes}, [&](const DeviceResult& result) {
        if (!is_read_back(check.device(), memory, result, evidence)) return Fate::Keep;
        rules::report_undelivered(check, result, evidence);
        return Fate::Erase;
    });
    if (memory.coherent) return;
    // Programs leave some results unread, those of their last frames for one, so any invalidate of the buffer will do.
    view.delivered.update({.span = bytes}, [&](DeviceResult& result) {
        if (is_read_back(check.device(), memory, result, evidence) &&
            !view.ever_invalidated.overlaps(result.buffer.object->bytes_in_memory())) {
            rules::report_not_invalidated(check, result, evidence);
            result.happens = false;
        }
        return Fate::Keep;
    });
}

void judge_read_backs(Check& check, Memory& memory, ByteRange bytes, ReadEvidence evidence) {
    if (memory.state.mapping == nullptr) return;
    memory.state.host->read_backs.update({.span = bytes}, [&](const ReadBack& each) {
        if (!check.schedule().host().covers(each.at)) return Fate::Keep;
        judge_results(check, memory, each.region.span.clipped_to(bytes), evidence);
        return Fate::Cut;
    });
}

// A wait of the host has made a finished write available, and a semaphore one of another queue.
bool is_in_first_scope(const Device& device, uint32_t lane, const DeviceResult& result,
                       std::span<const FirstScope> firsts) {
    const Point at = result.origin.at;
    const bool is_judged = !firsts.empty() && at.lane == lane && !device.schedule.host().covers(at);
    const Resource* buffer = is_judged ? result.buffer.pin() : nullptr;
    const auto is_left_out = [&](const AccessRecord& record) {
        const auto covers = [&](const FirstScope& first) { return first.covers(record) >= Ordered::AndAvailable; };
        return record.writes() && record.at() == at && record.type == result.type &&
               std::ranges::none_of(firsts, covers);
    };
    return buffer == nullptr ||
           buffer->history->accesses.find({.span = in_buffer(*buffer, result.region.span)}, is_left_out) == nullptr;
}

void deliver_in(const Device& device, uint32_t lane, HostView& view, ByteRange bytes,
                std::span<const FirstScope> firsts) {
    view.undelivered.update({.span = bytes}, [&](DeviceResult& result) {
        if (!is_in_first_scope(device, lane, result, firsts) && ++result.barriers_missed < kMostBarriersMissed)
            return Fate::Keep;
        view.delivered.take(result.region) = result;
        return Fate::Erase;
    });
}

void deliver_everywhere(Device& device, uint32_t lane, std::span<const FirstScope> firsts) {
    std::erase_if(device.mapped.with_results, [&](const Ref<Memory>& each) {
        Memory* memory = each.pin();
        if (memory == nullptr) return true;
        HostView& view = *memory->state.host;
        deliver_in(device, lane, view, {0, memory->size}, firsts);
        view.listed = !view.undelivered.empty();
        return !view.listed;
    });
}

void list_for_barriers(Device& device, Memory& memory) {
    if (std::exchange(memory.state.host->listed, true)) return;
    auto& listed = device.mapped.with_results;
    if (listed.size() == listed.capacity()) {
        std::erase_if(listed, [](const Ref<Memory>& each) { return !each.alive(); });
        listed.reserve(2 * listed.size());
    }
    listed.emplace_back(&memory);
}

// The result that an invalidate is for may be an image, or one that shaders wrote unseen.
bool may_hold_unknown_result(Device& device, Memory& memory, ByteRange bytes) {
    const auto is_unknown = [&](const Placement& each) {
        Resource* resource = each.resource.pin();
        return resource != nullptr &&
               (resource->type == Image::kType || may_be_written_unseen(device, *resource, resource->whole, 1));
    };
    return memory.state.used.find({.span = bytes}, is_unknown) != nullptr;
}

}  // namespace

void note_device_write(Check& check, const Batch& batch, const Execution& execution, const Access& write) {
    Resource& resource = *write.resource.object;
    Memory* memory = resource.memory();
    if (memory == nullptr) return;
    const bool is_buffer = resource.type == Buffer::kType;
    const ByteRange bytes = is_buffer
                                ? write.region.span.clipped_to(resource.whole.span).moved_by(resource.memory_offset)
                                : resource.bytes_in_memory();
    if (!memory->coherent) host_view_of(*memory).ever_written.add(bytes);
    // Where all memory can be mapped, most of it never is.
    if (!is_buffer || bytes.empty() ||
        (memory->coherent && memory->state.times_mapped == 0 && !static_cast<Buffer&>(resource).only_receives))
        return;

    HostView& view = host_view_of(*memory);
    const bool exact = write.grade.is_exact() && !write.region.stripes;
    if (exact && static_cast<Buffer&>(resource).only_receives)
        judge_read_backs(check, *memory, bytes, ReadEvidence::Rewritten);
    if (exact) view.delivered.update({.span = bytes}, [](const DeviceResult&) { return Fate::Cut; });
    const Region region{.span = bytes};
    const bool happens = write.grade.happens() && !writes_marker(write.call);
    rebuild(view.undelivered.take(region), [&] {
        return DeviceResult{{.span = bytes}, &resource, unlabelled_origin(batch, execution, write.position, write.call),
                            write.type,      happens,   exact};
    });
    if (static_cast<Buffer&>(resource).only_receives)
        view.read_backs.take(region).at = {batch.lane(), execution.base + write.position};
    list_for_barriers(check.device(), *memory);
}

void deliver_results(Device& device, uint32_t lane, const Barrier& barrier, std::span<const FirstScope> firsts) {
    if (barrier.kind == Barrier::Kind::Global) return deliver_everywhere(device, lane, firsts);
    Resource* buffer = barrier.resource.pin();
    Memory* memory = buffer != nullptr && buffer->type == Buffer::kType ? buffer->memory() : nullptr;
    if (memory == nullptr || !memory->state.host) return;
    // Half of an ownership transfer lacks one of its scopes.
    deliver_in(device, lane, *memory->state.host, barrier.region.span.moved_by(buffer->memory_offset),
               barrier.kind == Barrier::Kind::Ranged ? firsts : std::span<const FirstScope>());
}

void deliver_results_of_pass(Device& device, const PassDescription* pass) {
    if (pass == nullptr || device.mapped.with_results.empty()) return;
    const auto reaches_host = [](const auto& each) {
        return each.scopes.destination.accesses.has(AccessType::HostRead);
    };
    if (std::ranges::any_of(pass->dependencies, reaches_host)) deliver_all_results(device);
}

void deliver_all_results(Device& device) { deliver_everywhere(device, 0, {}); }

void forget_results(Device& device) {
    device.objects.for_each(Memory::kType, [](Object& object) {
        auto* memory = static_cast<Memory*>(Ref<>(&object).pin());
        if (memory == nullptr || !memory->state.host) return;
        HostView& view = *memory->state.host;
        view.undelivered.clear();
        view.early_look.reset();
        view.delivered.update({.span = {0, memory->size}}, [](DeviceResult& result) {
            result.happens = false;
            return Fate::Keep;
        });
    });
}

void invalidate_memory(Check& check, Memory& memory, ByteRange bytes) {
    bytes = bytes.clipped_to(memory.state.mapped);
    if (memory.state.mapping == nullptr || bytes.empty()) return;
    note_early_look(check, memory, bytes);
    Device& device = check.device();
    HostView& view = host_view_of(memory);
    const Region range{.span = bytes};
    const auto any = [](const DeviceResult&) { return true; };
    const auto is_over = [&](const DeviceResult& each) { return !device.schedule.is_pending(each.origin.at); };
    const bool has_delivered = view.delivered.find(range, any, 1) != nullptr;
    // A whole ring may be invalidated for each result, and most often the first will do.
    const auto has_finished = [&] {
        return view.delivered.find(range, is_over, 1) != nullptr || view.delivered.find(range, is_over) != nullptr;
    };
    if (!memory.coherent && (!has_delivered || has_finished())) view.ever_invalidated.add(bytes);
    if (has_delivered) return;
    const DeviceResult* result = view.undelivered.find(range, [&](const DeviceResult& each) {
        return can_accuse(device, each) && (each.exact || bytes.contains(each.region.span));
    });
    if (result == nullptr || may_hold_unknown_result(device, memory, bytes)) return;
    rules::report_undelivered(check, *result, ReadEvidence::Invalidated);
    view.undelivered.update(range, [&](const DeviceResult& each) { return is_over(each) ? Fate::Erase : Fate::Keep; });
}

void note_early_look(Check& check, Memory& memory, ByteRange bytes) {
    Device& device = check.device();
    const Schedule& schedule = device.schedule;
    if (bytes.empty() || memory.external || device.accesses_unknown || !schedule.host().covers(device.last_gate) ||
        is_trapped(device, memory))
        return;
    memory.state.used.find({.span = ByteRange::of(bytes.begin, 1)}, [&](const Placement& each) {
        Resource* buffer = each.resource.pin();
        if (buffer == nullptr || buffer->type != Buffer::kType || !each.region.span.contains(bytes)) return false;
        const Region looked_at{.span = in_buffer(*buffer, bytes)};
        const Region first_byte{.span = ByteRange::of(looked_at.span.begin, 1)};
        const AccessRecord* write = buffer->history->accesses.find(first_byte, [&](const AccessRecord& record) {
            return record.writes() && record.grade.is_exact() && !record.atomic && !writes_marker(record.call) &&
                   record.region.contains(looked_at) && schedule.is_pending(record.at());
        });
        if (write == nullptr) return false;
        host_view_of(memory).early_look = {buffer, origin_at(schedule, write->at(), write->call), check.here()};
        return true;
    });
}

void judge_results_at_unmap(Check& check, Memory& memory) {
    if (!memory.state.host) return;
    const std::optional<EarlyLook> look = std::exchange(memory.state.host->early_look, std::nullopt);
    if (look && check.schedule().is_pending(look->write.at)) rules::report_early_look(check, *look);
    judge_read_backs(check, memory, memory.state.mapped, ReadEvidence::Unmapped);
}

void judge_results_at_destruction(Check& check, Resource& resource) {
    Memory* memory = resource.type == Buffer::kType && resource.history ? resource.memory() : nullptr;
    if (memory == nullptr || !memory->state.host) return;
    if (static_cast<Buffer&>(resource).only_receives && !resource.history->aliased)
        judge_read_backs(check, *memory, resource.bytes_in_memory(), ReadEvidence::Destroyed);
    memory->state.host->undelivered.update({.span = resource.bytes_in_memory()}, [&](const DeviceResult& each) {
        return each.buffer.object == &resource ? Fate::Erase : Fate::Keep;
    });
}

}  // namespace fencepost::engine
