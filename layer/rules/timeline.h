#pragma once

#include "rules/check.h"

// Timeline semaphores. Everything here needs the device lock, and a pinned semaphore.
namespace fencepost::rules {

void hold_timeline_signals(const Batch& batch);
void release_timeline_signal(Check& check, Batch& batch, Semaphore& semaphore, const SemaphoreUse& signal);
void withdraw_timeline_signals(const Batch& batch);
void check_host_signal(Check& check, Semaphore& semaphore, uint64_t value);

// The driver refused a host signal. What it released stays released, but its value may be signaled again.
void withdraw_host_signal(Semaphore& semaphore, uint64_t value);

}  // namespace fencepost::rules
