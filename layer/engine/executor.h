#pragma once

#include "rules/check.h"

// Everything here needs the device lock.
namespace fencepost::engine {

// Runs a released batch against the model: its semaphores, and each step of its command buffers in submission order.
// Every access meets the rules, and then enters its resource's history.
void execute(rules::Check& check, Batch& batch);

// The driver has refused a batch that was executed.
void withdraw_accesses(Device& device, const Batch& batch);

}  // namespace fencepost::engine
