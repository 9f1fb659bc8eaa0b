#pragma once

#include "memory/tracker.h"
#include "rules/device_access.h"

namespace fencepost::rules {

// Reports two accesses that lack a dependency: a barrier hazard, or a race if nothing at all orders their queues.
// Needs the device lock.
void report_conflict(Check& check, const DeviceAccess& later, const Conflict& conflict);

}  // namespace fencepost::rules
