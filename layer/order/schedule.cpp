#include "order/schedule.h"

#include <algorithm>

namespace fencepost {
namespace {

constexpr size_t kMostSpareBatches = 1024;

// The signal that a timeline wait is held for, where the model knows of one.
Point held_source(const SemaphoreUse& wait) {
    if (wait.paired) return wait.source;
    const Semaphore* semaphore = wait.semaphore.pin();
    const auto& held = semaphore->timeline.held;
    if (!semaphore->shared) {
        const auto lowest = held.lower_bound(wait.value);
        if (lowest != held.end()) return lowest->second;
    }
    // Someone else supplied the value. A timeline only rises, so our lower signals came first.
    const auto higher = held.upper_bound(wait.value);
    return higher != held.begin() ? std::prev(higher)->second : Point{};
}

}  // namespace

Lane& Schedule::lane_for(Queue* queue, LaneKind kind) {
    auto& index = queue != nullptr ? queue->state.lanes[static_cast<size_t>(kind)] : acquire_lane_;
    if (!index) {
        const auto next = static_cast<uint32_t>(lanes_.size());
        lanes_.push_back(std::make_unique<Lane>(Lane{.index = next, .kind = kind, .queue = queue}));
        lanes_.back()->order.lane = next;
        index = next;
    }
    return lane(*index);
}

Batch& Schedule::open(Lane& lane, Origin&& origin) {
    if (lane.spare.empty()) lane.spare.push_back(std::make_unique<Batch>());
    Batch& batch = *lane.batches.emplace_back(std::move(lane.spare.back()));
    lane.spare.pop_back();
    ++held_;
    newest_ = &lane;
    batch.origin = std::move(origin);
    batch.origin.at = {lane.index, lane.last_tick + 1};
    batch.end = Tick{lane.last_tick + 2};
    batch.waits.clear();
    batch.signals.clear();
    batch.executions.clear();
    batch.fences.clear();
    batch.images.clear();
    batch.table_uses.clear();
    batch.signaled.clear();
    batch.follows = {};
    batch.finished = 0;
    batch.released = batch.was_held = batch.withdrawn = batch.signals_outside = batch.has_assumed_edge = false;
    batch.may_time_out = false;
    return batch;
}

void Schedule::close(Batch& batch, Tick end) {
    Lane& own = lane(batch.lane());
    own.last_tick = batch.end = end;
    if (own.kind > LaneKind::Sparse || (batch.signals.empty() && batch.fences.empty())) return;
    own.last_signal = end;
    // Submits and sparse binds on one queue are ordered only in that their signals are.
    const auto sibling = own.queue->state.lanes[own.kind == LaneKind::Commands ? 1 : 0];
    if (sibling) batch.follows = {*sibling, lane(*sibling).last_signal};
}

bool Schedule::is_met(SemaphoreUse& wait) const {
    if (!wait.paired) {
        const Semaphore* semaphore = wait.semaphore.pin();
        if (semaphore != nullptr && wait.value > semaphore->timeline.reached) {
            const TimelineSignal* signal = semaphore->timeline.first_at_least(wait.value);
            if (signal == nullptr) return false;
            wait.source = signal->at;
            wait.source_stages = signal->stages;
        }
        wait.paired = true;
    }
    return !wait.source || !is_held(wait.source);
}

bool Schedule::is_held_by_another_api() const {
    const auto is_owed = [&](SemaphoreUse& wait) {
        return !is_met(wait) && wait.semaphore.pin() != nullptr && wait.semaphore.object->shared;
    };
    return has_held() && std::ranges::any_of(lanes_, [&](const auto& lane) {
               return lane->has_held() && std::ranges::any_of(lane->first_held().waits, is_owed);
           });
}

bool Schedule::is_ready(Batch& batch) const {
    if (batch.follows && is_held(batch.follows)) return false;
    return std::ranges::all_of(batch.waits, [&](SemaphoreUse& wait) { return is_met(wait); });
}

Batch* Schedule::release_next() {
    // Most batches are released as soon as they are submitted, with no need to look at other lanes.
    if (held_ == 1 && newest_->has_held() && is_ready(newest_->first_held())) return release_first_held(*newest_);
    while (held_ > 0) {
        Lane* forced = nullptr;
        bool forced_more = false;
        for (const auto& each : lanes_) {
            if (!each->has_held()) continue;
            Batch& head = each->first_held();
            if (is_ready(head)) return release_first_held(*each);
            if (head.start().tick > each->forced_until) continue;
            forced_more |= force_upstream(head);
            // Best is a batch that waits for nothing that the model knows of.
            const bool waits_for_held = std::ranges::any_of(
                head.waits, [&](SemaphoreUse& wait) { return !is_met(wait) && static_cast<bool>(held_source(wait)); });
            if (forced == nullptr || !waits_for_held) forced = each.get();
        }
        if (!forced_more) return forced != nullptr ? release_first_held(*forced) : nullptr;
    }
    return nullptr;
}

bool Schedule::force_upstream(Batch& batch) {
    bool forced_more = false;
    const auto force_source = [&](Point source) {
        forced_more |= source.tick > lane(source.lane).forced_until;
        force(source);
    };
    force_source(batch.follows);
    for (SemaphoreUse& wait : batch.waits) {
        if (!is_met(wait)) force_source(held_source(wait));
    }
    return forced_more;
}

void Schedule::force(Point point) {
    Tick& forced_until = lane(point.lane).forced_until;
    forced_until = std::max(forced_until, point.tick);
}

Batch* Schedule::release_first_held(Lane& own) {
    Batch& batch = own.first_held();
    // Whatever let the batch go happened just now, and so carries all that the host has seen.
    batch.clock = host_;
    if (own.released > 0) batch.clock.join(own.batches[own.released - 1]->clock);
    if (batch.follows && !is_held(batch.follows)) join(batch.clock, batch.follows);
    for (SemaphoreUse& wait : batch.waits) {
        if (!is_met(wait)) {
            const Semaphore* semaphore = wait.paired ? nullptr : wait.semaphore.pin();
            const bool follows_lower = semaphore != nullptr && semaphore->timeline.has_released();
            wait.source = follows_lower ? semaphore->timeline.signals.back().at : Point{};
            wait.paired = true;
        }
        if (wait.source) join(batch.clock, wait.source);
    }
    batch.released = true;
    ++own.released;
    --held_;
    return &batch;
}

void Schedule::join(Clock& clock, Point point) const {
    if (const Batch* batch = find(point)) clock.join(batch->clock);
    clock.join(point);
}

void Schedule::retire(RecordingStore& recordings) {
    for (const auto& each : lanes_) {
        Lane& own = *each;
        const Tick seen = host_[own.index];
        while (own.released > 0 && !own.batches.front()->may_time_out) {
            Batch& batch = *own.batches.front();
            for (; batch.finished < batch.executions.size(); ++batch.finished) {
                const Execution& execution = batch.executions[batch.finished];
                if (execution.end > seen) break;
                recordings.release(*execution.recording);
            }
            if (batch.end > seen) break;
            const bool ends_its_call = own.batches.size() == 1 || own.batches[1]->origin.submit != batch.origin.submit;
            if (ends_its_call) own.last_finished = batch.origin.submit;
            own.last_finished_frame = batch.origin.frame;
            if (own.spare.size() < kMostSpareBatches) own.spare.push_back(std::move(own.batches.front()));
            own.batches.pop_front();
            --own.released;
        }
    }
}

Batch* Schedule::find(Point point) const {
    if (!point) return nullptr;
    const auto& batches = lane(point.lane).batches;
    if (batches.empty() || point.tick < batches.front()->start().tick) return nullptr;
    if (point.tick >= batches.back()->start().tick) return batches.back().get();
    return std::ranges::lower_bound(batches, point.tick, {}, [](const auto& batch) { return batch->end; })->get();
}

}  // namespace fencepost
