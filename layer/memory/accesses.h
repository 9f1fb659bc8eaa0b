#pragma once

#include "device/device.h"

namespace fencepost {

// What a held recording reads and writes, to at least the given depth. Needs the device lock.
// Asking for more depth than before moves the list.
const Accesses& accesses_of(Device& device, Recording& recording, Accesses::Depth depth);

// The resources that a held recording's draws could reach. Far cheaper to find than what they do reach.
const std::vector<Ref<Resource>>& drawn_resources(Device& device, Recording& recording);

// Takes a recording's accesses to full depth if its draws could reach a resource that `matters`. Says if it did.
template <typename Condition>
bool include_draws_if(Device& device, Recording& recording, Condition matters) {
    if (recording.accesses.depth == Accesses::Depth::Full) return false;
    const bool wanted = std::ranges::any_of(drawn_resources(device, recording), [&](const Ref<Resource>& each) {
        const Resource* resource = each.pin();
        return resource != nullptr && matters(*resource);
    });
    if (wanted) accesses_of(device, recording, Accesses::Depth::Full);
    return wanted;
}

// Whether something that the layer cannot see, such as another API, may order a released batch after other work.
inline bool order_is_hidden(const Device& device, const Batch& batch) {
    return batch.start().tick <= device.schedule.lane(batch.lane()).forced_until ||
           !device.schedule.host().covers(device.mapped.last_gate);
}

// Visits the accesses of a batch's unfinished executions in submission order, as (execution, access).
template <typename Visit>
void for_each_access(Device& device, const Batch& batch, Accesses::Depth depth, Visit visit) {
    // A primary's accesses are interleaved with those of its secondaries, which follow it in the list.
    size_t next = batch.finished;
    const auto through = [&](const auto& self) -> void {
        const Execution& execution = batch.executions[next++];
        const auto run_secondaries_before = [&](Tick tick) {
            while (next < batch.executions.size() && !batch.executions[next].primary &&
                   batch.executions[next].base < tick) {
                self(self);
            }
        };
        for (const Access& access : accesses_of(device, *execution.recording, depth).all) {
            run_secondaries_before(execution.base + access.place.position);
            visit(execution, access);
        }
        run_secondaries_before(execution.base + execution.recording->facts.span + 1);
    };
    while (next < batch.executions.size()) through(through);
}

}  // namespace fencepost
