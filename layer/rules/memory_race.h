#pragma once

#include "rules/check.h"

namespace fencepost::rules {

// Compares a released batch with the work on other queues that nothing orders it after. Needs the device lock.
void judge_cross_queue_accesses(Check& check, Batch& batch);

}  // namespace fencepost::rules
