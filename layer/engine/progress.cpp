#include "engine/progress.h"

#include "engine/executor.h"
#include "engine/host_traps.h"
#include "engine/mapped_memory.h"
#include "rules/event.h"
#include "rules/semaphore.h"
#include "rules/timeline.h"

namespace fencepost::engine {

using namespace rules;
namespace {

constexpr size_t kMostReleasedBatches = 32768;
constexpr size_t kMostHeldBatches = 262144;
constexpr size_t kMostExcusedBatches = 1024;

void judge(Check& check, Batch& batch) {
    if (batch.withdrawn || check.device().unordered) return;
    for (const SemaphoreUse& signal : batch.signals) {
        Semaphore* semaphore = signal.semaphore.pin();
        if (semaphore == nullptr) continue;
        if (semaphore->is_timeline) {
            release_timeline_signal(check, batch, *semaphore, signal);
        } else {
            release_binary_signal(check, batch, *semaphore);
        }
    }
    execute(check, batch);
    check.schedule().lane(batch.lane()).judged_until = batch.end;
    if (check.scope.settings.host_access == HostAccess::Trap) set_traps(check, batch);
    if (!batch.executions.empty() && check.device().mapped.users > 0) watch_mapped_reads(check, batch);
}

// Does what follows from the host's clock having moved.
void settle(Check& check) {
    Device& device = check.device();
    if (!device.starved_waits.empty()) settle_starved_waits(check);
    if (device.mapped.traps) settle_traps(check);
    if (device.mapped.live_snapshots > 0) compare_finished_snapshots(check);
    device.schedule.retire(device.recordings);
}

// `point` must have been released.
void join_on_trust(Check& check, Point point) {
    Schedule& schedule = check.schedule();
    if (schedule.host().covers(point)) return;
    const Clock before = schedule.host();
    schedule.join_host(point);
    for (const auto& lane : schedule.lanes()) {
        const Tick seen = schedule.host()[lane->index];
        if (lane->kind == LaneKind::Commands && seen != before[lane->index]) lane->assumed_until = seen;
    }
    settle(check);
}

void release_up_to(Check& check, Point point) {
    if (!check.schedule().is_held(point)) return;
    check.schedule().force(point);
    advance(check);
}

}  // namespace

void advance(Check& check) {
    while (Batch* batch = check.schedule().release_next()) {
        judge(check, *batch);
        if (batch->signals_outside) join_on_trust(check, batch->finish());
    }
}

void observe(Check& check, Point point, const Ref<>& proof, uint64_t value) {
    if (!point) return;
    Schedule& schedule = check.schedule();
    release_up_to(check, point);
    Lane& lane = schedule.lane(point.lane);
    if (point.tick >= lane.assumed_until) lane.assumed_until = 0;
    if (schedule.host().covers(point)) return;
    if (const Batch* batch = proof ? schedule.find(point) : nullptr)
        check.device().last_proof = {proof, value, batch->origin.submit};
    check.thread.achievements.add(1);
    schedule.join_host(point);
    settle(check);
}

void assume(Check& check, Point point) {
    if (check.schedule().host().covers(point)) return;
    release_up_to(check, point);
    check.thread.achievements.add(1);
    join_on_trust(check, point);
}

void excuse(Check& check, Point point) {
    Schedule& schedule = check.schedule();
    for (std::vector<Point> points{point}; !points.empty();) {
        const Point next = points.back();
        points.pop_back();
        if (!next || !schedule.is_held(next)) {
            assume(check, next);
            continue;
        }
        // A held batch has no clock yet, so what precedes it is looked up.
        Lane& lane = schedule.lane(next.lane);
        schedule.find(next)->signals_outside = true;
        points.push_back({lane.index, lane.first_held().start().tick - 1});
        for (size_t i = lane.batches.size(); i > lane.released && lane.batches[i - 1]->end > lane.excused_until; --i) {
            for (SemaphoreUse& wait : lane.batches[i - 1]->waits) {
                schedule.is_met(wait);
                if (lane.batches[i - 1]->start().tick <= next.tick) points.push_back(wait.source);
            }
        }
        schedule.excuse(next);
    }
}

void observe_idle(Check& check, Queue& queue) {
    for (const auto index : queue.state.lanes) {
        if (!index) continue;
        const Lane& lane = check.schedule().lane(*index);
        // Other threads may have submitted to such a queue since the wait began.
        const bool may_be_newer = queue.internally_synchronized && lane.has_held();
        observe(check, may_be_newer ? Point{lane.index, lane.first_held().start().tick - 1} : lane.end());
    }
}

void bound_history(Check& check, Lane& lane) {
    if (lane.batches.size() < kMostExcusedBatches) return;
    const size_t held = lane.batches.size() - lane.released;
    if (held >= kMostExcusedBatches && lane.first_held().end <= lane.excused_until) {
        reach(Cap::ExcusedBatches);
        assume(check, lane.first_held().finish());  // another API drives this queue
    } else if (held >= kMostHeldBatches) {
        check.note_limit(
            "held", "Only thread rules are checked on this device from here on.",
            text(kMostHeldBatches, " batches on one queue wait for a timeline signal that has not been submitted."));
        stop_ordering(check);
    } else if (lane.released >= kMostReleasedBatches) {
        if (lane.kind <= LaneKind::Sparse) {
            check.note_limit(
                "released", "The oldest submits are now taken to have finished, so hazards against them go unreported.",
                text("The application has not waited for any of the last ", kMostReleasedBatches,
                     " batches on one queue."));
        }
        assume(check, lane.batches[lane.released - kMostReleasedBatches]->finish());
    }
}

void stop_ordering(Check& check) {
    Device& device = check.device();
    device.unordered = true;
    device.starved_waits.clear();
    device.has_unjudged_waits = false;
    drop_snapshots(device);
    for (const auto& lane : device.schedule.lanes()) observe(check, lane->end());
}

}  // namespace fencepost::engine
