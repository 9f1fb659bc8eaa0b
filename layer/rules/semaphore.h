#pragma once

#include "rules/check.h"

// Binary semaphores. Waits are paired with signals in call order; whether two signals collide is judged in execution
// order. Everything here needs the device lock, and a pinned semaphore.
namespace fencepost::rules {

void admit_binary_semaphores(Check& check, Batch& batch);
void release_binary_signal(Check& check, Batch& batch, Semaphore& semaphore);
void withdraw_binary_semaphores(const Batch& batch);

// An acquire needs a semaphore that nothing pending uses.
void check_acquire_semaphore(Check& check, Semaphore& semaphore);

// Exporting a sync fd takes the signal as a wait would. Gives its point, if there is one.
Point take_exported_signal(Check& check, Semaphore& semaphore);

}  // namespace fencepost::rules
