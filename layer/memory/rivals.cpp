#include "memory/rivals.h"

#include "memory/accesses.h"

namespace fencepost {
namespace {

// Stamps show only the last batch to use a resource, so this many of its queue's latest are rivals too.
constexpr size_t kMostRivals = 32;

// Visits what a batch may use, as (resource, whether it writes it).
template <typename Visit>
void for_each_use(Device& device, const Batch& batch, Visit visit) {
    for (size_t i = batch.finished; i < batch.executions.size(); ++i) {
        Recording& recording = *batch.executions[i].recording;
        if (!recording.facts.has_accesses) continue;
        const Accesses& accesses = accesses_of(device, recording, Accesses::Depth::AllWrites);
        for (const Access& access : accesses.all) {
            Resource* resource = access.grade != Grade::Possible ? access.resource.pin() : nullptr;
            if (resource != nullptr) visit(*resource, access.writes());
        }
        if (accesses.depth == Accesses::Depth::Full) continue;
        for (const Ref<Resource>& drawn : drawn_resources(device, recording)) {
            if (Resource* resource = drawn.pin()) visit(*resource, false);
        }
    }
}

// One buffer's stamps say nothing of another over the same bytes.
bool may_be_aliased(Resource& resource) {
    Memory* memory = resource.type == Buffer::kType ? resource.memory() : nullptr;
    if (memory == nullptr) return false;
    Memory::State& state = memory->state;
    if (state.has_aliases || std::exchange(resource.stamps.is_tenant, true)) return state.has_aliases;
    const ByteRange bytes = resource.bytes_in_memory();
    auto next = state.tenants.lower_bound(bytes.end);
    while (next != state.tenants.begin() && std::prev(next)->second.end > bytes.begin) {
        state.has_aliases |= std::prev(next)->second.buffer.alive();
        next = state.tenants.erase(std::prev(next));
    }
    state.tenants.emplace_hint(next, bytes.begin, Memory::Tenant{&resource, bytes.end});
    return state.has_aliases;
}

void leave_stamps(Device& device, Lane& lane) {
    for (size_t i = lane.released; i > 0 && lane.batches[i - 1]->end > lane.stamped_until; --i) {
        const Point finish = lane.batches[i - 1]->finish();
        for_each_use(device, *lane.batches[i - 1], [&](Resource& resource, bool writes) {
            may_be_aliased(resource);
            resource.stamps.used.join(finish);
            if (writes) resource.stamps.written.join(finish);
        });
    }
    lane.stamped_until = lane.batches[lane.released - 1]->end;
}

void add_rivals_in(Device& device, const Lane& lane, const Batch& batch, std::vector<const Batch*>& rivals) {
    const Tick ordered = batch.clock[lane.index];
    const size_t first_latest = lane.released - std::min(lane.released, kMostRivals);
    const size_t room = rivals.size() + kMostRivals;
    bool any = false;
    for_each_use(device, batch, [&](Resource& resource, bool writes) {
        const Tick last = (writes ? resource.stamps.used : resource.stamps.written)[lane.index];
        any |= may_be_aliased(resource) || last > ordered;
        if (last <= ordered || last >= lane.batches[first_latest]->end || rivals.size() == room) return;
        const Batch* older = device.schedule.find({lane.index, last});
        if (older != nullptr && std::ranges::find(rivals, older) == rivals.end()) rivals.push_back(older);
    });
    for (size_t i = lane.released; any && i > first_latest && lane.batches[i - 1]->end > ordered; --i)
        rivals.push_back(lane.batches[i - 1].get());
}

}  // namespace

std::vector<const Batch*> find_rivals(Device& device, const Batch& batch) {
    std::vector<const Batch*> rivals;
    for (const auto& lane : device.schedule.lanes()) {
        if (lane->kind != LaneKind::Commands || lane->index == batch.lane() || lane->released == 0) continue;
        if (batch.clock.covers(lane->batches[lane->released - 1]->finish())) continue;
        leave_stamps(device, *lane);
        add_rivals_in(device, *lane, batch, rivals);
    }
    return rivals;
}

}  // namespace fencepost
