#include "engine/submission.h"

#include "engine/executor.h"
#include "engine/mapped_memory.h"
#include "engine/progress.h"
#include "memory/pending_uses.h"
#include "rules/caps.h"
#include "rules/command_buffer.h"
#include "rules/event.h"
#include "rules/fence.h"
#include "rules/hang.h"
#include "rules/semaphore.h"
#include "rules/timeline.h"

namespace fencepost::engine {

using namespace rules;
namespace {

// Visits the batches of this call that have not been dropped, the last first.
template <typename Visit>
void for_each_submitted_batch(Check& check, Visit visit) {
    const auto& batches = check.schedule().lane(check.thread.submitting_lane).batches;
    for (auto each = batches.rbegin(); each != batches.rend() && (*each)->origin.submit >= check.submit; ++each) {
        if ((*each)->origin.submit == check.submit) visit(**each);
    }
}

}  // namespace

Submission::Submission(Check& check, Queue* queue, LaneKind kind) : check_(check), locked_(check.device().lock) {
    Device& device = check.device();
    if (device.unordered || (queue == nullptr && kind != LaneKind::Acquire)) return;
    Lane& lane = device.schedule.lane_for(queue, kind);
    bound_history(check, lane);
    if (device.unordered) return;
    lane_ = &lane;
    const uint64_t last = device.last_submit.load(std::memory_order_relaxed);
    check.submit = kind > LaneKind::Sparse ? last + 1 : (submits_until(last) + 1) * kTurnsOfASubmit;
    device.last_submit.store(check.submit, std::memory_order_release);

    Thread& thread = check.thread;
    thread.achievements.add(1);
    thread.drives_devices = thread.drives_devices | device.bit;
    thread.submitting_lane = lane.index;
    thread.submitting_tick = lane.last_tick + 1;
    thread.submitting_call = thread.calls;
}

Batch& Submission::begin_batch() {
    Origin origin = check_.here();
    origin.submit = check_.submit;
    if (lane_->queue != nullptr) origin.labels = lane_->queue->state.labels;
    batch_ = &check_.schedule().open(*lane_, std::move(origin));
    next_tick_ = batch_->start().tick;
    return *batch_;
}

void Submission::add_semaphore(std::vector<SemaphoreUse>& uses, Handle semaphore, uint64_t value, Stages stages) {
    Semaphore* live = check_.scope.objects.pin<Semaphore>(semaphore);
    if (live != nullptr) append(uses, [&] { return SemaphoreUse{live, live->is_timeline ? value : 0, stages}; });
    if (&uses == &batch_->signals)
        batch_->signals_outside |=
            live == nullptr ? static_cast<bool>(semaphore) : live->shared || live->binary.borrowed;
}

void Submission::wait(Handle semaphore, uint64_t value, Stages stages) {
    add_semaphore(batch_->waits, semaphore, value, stages);
}

void Submission::signal(Handle semaphore, uint64_t value, Stages stages) {
    add_semaphore(batch_->signals, semaphore, value, stages);
}

void Submission::execute(Handle command_buffer) {
    if (auto* live = check_.scope.objects.find<CommandBuffer>(command_buffer)) {
        next_tick_ = admit_command_buffer(check_, *batch_, *live, next_tick_);
    }
}

void Submission::signal_fence(Handle fence) {
    if (!fence) return;
    Fence* live = check_.scope.objects.pin<Fence>(fence);
    if (live != nullptr) batch_->fences.emplace_back(live);
    batch_->signals_outside |= live == nullptr || live->opaque();
}

Point Submission::end_batch() {
    Batch& batch = *batch_;
    Schedule& schedule = check_.schedule();
    schedule.close(batch, next_tick_ + 1);
    if (batch.may_time_out) check_.device().last_gate = batch.finish();
    if (!batch.executions.empty()) check_.device().has_unindexed_work = true;
    for (const SemaphoreUse& wait : batch.waits) wait.semaphore.object->last_uses.join(batch.start());
    for (const SemaphoreUse& signal : batch.signals) signal.semaphore.object->last_uses.join(batch.finish());
    if (!batch.waits.empty() || !batch.signals.empty()) admit_binary_semaphores(check_, batch);
    for (const Ref<Fence>& fence : batch.fences) admit_fence(check_, batch, *fence.object);

    // The batch may be gone once it has been released.
    const Point finish = batch.finish();
    advance(check_);
    if (schedule.is_held(finish)) {
        batch.was_held = true;

        hold_timeline_signals(batch);
        hold_event_commands(check_, batch);
        if (schedule.is_held_by_another_api()) drop_snapshots(check_.device());
        if (batch.signals_outside) excuse(check_, finish);
    }
    if (schedule.has_held()) check_for_deadlock(check_);
    note_reached_caps(check_);
    return finish;
}

void close_submission(Check& check) {
    const Locked locked(check.device().lock);
    if (check.submit != 0) for_each_submitted_batch(check, [](Batch& batch) { batch.may_time_out = false; });
    check.schedule().retire(check.device().recordings);
}

void withdraw_submission(Check& check) {
    const Locked locked(check.device().lock);
    if (check.submit == 0 || check.device().unordered) return;
    // Each stays in its lane as an empty place, since later ticks follow from its own.
    for_each_submitted_batch(check, [&](Batch& batch) {
        withdraw_fences(batch);
        withdraw_binary_semaphores(batch);
        withdraw_timeline_signals(batch);
        withdraw_event_commands(check, batch);
        withdraw_accesses(check.device(), batch);
        forget_pending_uses(check.device(), batch);
        withdraw_snapshots(check.device(), batch);
        withdraw_command_buffers(check.device(), batch);
        batch.table_uses.clear();
        batch.waits.clear();
        batch.signals.clear();
        batch.withdrawn = true;
        batch.signals_outside = false;
    });
    advance(check);
}

}  // namespace fencepost::engine
