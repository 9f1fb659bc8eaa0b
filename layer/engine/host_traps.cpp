#include "engine/host_traps.h"

#include <unordered_map>
#include <unordered_set>

#include "engine/mapped_memory.h"
#include "engine/trapped_memory.h"
#include "memory/buffer_accesses.h"

namespace fencepost {

struct Traps {
    explicit Traps(const Scope& scope) : catches{scope} {}
    Traps(const Traps&) = delete;
    Traps& operator=(const Traps&) = delete;
    ~Traps() {
        const engine::TrapsLocked locked;
        memories.clear();
    }

    engine::TrappedMemory& of(Memory& memory) { return memories.try_emplace(&memory, memory, catches).first->second; }

    engine::Catches catches;
    std::unordered_map<const Memory*, engine::TrappedMemory> memories;  // changed under both locks
};

namespace engine {
namespace {

using rules::Check;
using rules::Watch;

Traps& traps_of(Device& device) {
    if (!device.mapped.traps) device.mapped.traps = std::make_shared<Traps>(device);
    return *device.mapped.traps;
}

TrappedMemory* find_trapped(Device& device, const Memory& memory) {
    if (!device.mapped.traps) return nullptr;
    const auto found = device.mapped.traps->memories.find(&memory);
    return found != device.mapped.traps->memories.end() ? &found->second : nullptr;
}

void report_catches(Check& check) {
    Catches& catches = traps_of(check.device()).catches;
    std::vector<rules::TrappedAccess> caught;
    {
        const TrapsLocked locked;
        caught.assign(catches.list.begin(), catches.list.begin() + static_cast<ptrdiff_t>(catches.count));
        catches.count = 0;
    }
    for (const rules::TrappedAccess& each : caught) {
        rules::report_trapped(check, each);
        if (each.is_store) drop_snapshots_of(check.device(), each.watch.buffer);
    }
}

// Leaves alone a memory that has no earliest point with `may_end`.
template <typename Filter, typename Condition>
void end_watches(Device& device, Filter may_end, Condition has_ended) {
    if (!device.mapped.traps) return;
    const TrapsLocked locked;
    for (auto& [memory, trapped] : device.mapped.traps->memories) {
        if (std::ranges::none_of(trapped.earliest(), may_end)) continue;
        trapped.end_watches(has_ended);
        trapped.protect();
    }
}

}  // namespace

void* trap_mapping(Check& check, Memory& memory, void* mapping, bool is_placed) {
    Device& device = check.device();
    if (memory.external) return mapping;
    Traps& traps = traps_of(device);
    uintptr_t address = 0;
    // A driver that runs on the processor works through the address that it has given.
    if (!device.runs_on_host || !is_placed) {
        const TrapsLocked locked;
        address = traps.of(memory).map(reinterpret_cast<uintptr_t>(mapping), memory.state.mapped, device.runs_on_host);
    }
    if (address != 0) return reinterpret_cast<void*>(address);
    check.note_limit("traps", "Some mapped memory cannot be trapped, and is sampled instead.",
                     "That takes an x86-64 processor and an allocation that starts a page. A driver that runs on the "
                     "processor must also keep it in shared memory, which old versions of lavapipe do not.");
    return mapping;
}

void untrap_mapping(Check& check, Memory& memory) {
    TrappedMemory* trapped = find_trapped(check.device(), memory);
    if (trapped == nullptr) return;
    report_catches(check);
    const TrapsLocked locked;
    trapped->unmap();
}

void forget_traps(Device& device, Memory& memory) {
    if (!device.mapped.traps) return;
    const TrapsLocked locked;
    device.mapped.traps->memories.erase(&memory);
}

bool is_trapped(Device& device, Memory& memory) {
    const TrappedMemory* trapped = find_trapped(device, memory);
    return trapped != nullptr && trapped->is_mapped();
}

// Memory that is not mapped is watched too, since it may be before the work has finished.
void set_traps(Check& check, const Batch& batch) {
    Device& device = check.device();
    report_catches(check);
    if (batch.executions.empty() || !knows_what_is_running(device, &batch)) return;
    std::vector<std::pair<Memory*, Watch>> watches;
    const auto list = [&](const BufferAccess& access) {
        // The host may poll a word that shaders update atomically.
        if (access.atomic || writes_marker(access.call) || access.memory.external) return;
        Watch watch{access.in_memory(), &access.buffer,   access.call,
                    access.at,          access.certainty, is_write(access.type)};
        watch.bytes.span = watch.bytes.span.clipped_to({0, access.memory.size});
        if (!watch.bytes.empty()) watches.emplace_back(&access.memory, watch);
    };
    for (const Execution& execution : std::span(batch.executions).subspan(batch.finished))
        for_each_buffer_access(device, batch, execution, {}, list);

    std::unordered_set<TrappedMemory*> changed;
    const TrapsLocked locked;
    for (const auto& [memory, watch] : watches) {
        TrappedMemory& trapped = device.mapped.traps->of(*memory);
        trapped.add(watch);
        changed.insert(&trapped);
    }
    for (TrappedMemory* each : changed) each->protect();
}

void settle_traps(Check& check) {
    const Schedule& schedule = check.schedule();
    const auto is_over = [&](Point at) { return !schedule.is_pending(at); };
    end_watches(check.device(), is_over, [&](const Watch& watch) { return is_over(watch.at); });
    report_catches(check);
}

void lift_traps(Device& device, const Batch* batch) {
    const auto any = [](Point) { return true; };
    end_watches(device, any, [&](const Watch& watch) {
        return batch == nullptr ||
               (watch.at.lane == batch->lane() && watch.at.tick >= batch->start().tick && watch.at.tick <= batch->end);
    });
}

}  // namespace engine
}  // namespace fencepost
