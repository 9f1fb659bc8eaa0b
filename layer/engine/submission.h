#pragma once

#include "rules/check.h"

namespace fencepost::engine {

// One call that hands work to the device. It is published before the driver is called, because another thread may see
// the work finish before that call returns. Holds the device lock.
//
// For each batch: begin_batch, then its waits, command buffers, signals and fences, then end_batch.
class Submission {
  public:
    // `queue` is null for an acquire.
    Submission(rules::Check& check, Queue* queue, LaneKind kind);

    // False if ordering is no longer tracked; nothing else may then be called.
    explicit operator bool() const { return lane_ != nullptr; }

    Batch& begin_batch();
    void wait(Handle semaphore, uint64_t value, Stages stages);
    void execute(Handle command_buffer);
    void signal(Handle semaphore, uint64_t value, Stages stages);
    void signal_fence(Handle fence);
    // The other holder is never seen, so these are like a wait on, and a signal of, a shared semaphore. An acquire must
    // be followed by `close_submission`.
    void acquire_keyed_mutex() { batch_->may_time_out = true; }
    void release_keyed_mutex() { batch_->signals_outside = true; }

    // Gives the point at which the batch finishes.
    Point end_batch();

  private:
    void add_semaphore(std::vector<SemaphoreUse>& uses, Handle semaphore, uint64_t value, Stages stages);

    rules::Check& check_;
    Locked locked_;
    Lane* lane_ = nullptr;
    Batch* batch_ = nullptr;
    Tick next_tick_ = 0;
};

// The driver has answered, so nothing of this call will be withdrawn any more.
void close_submission(rules::Check& check);
// The driver refused this call's submission, which leaves everything as it was.
void withdraw_submission(rules::Check& check);

}  // namespace fencepost::engine
