#pragma once

#include "rules/device_access.h"

// Queue family ownership. Everything here needs the device lock.
namespace fencepost::rules {

// Returns whether it reads contents that another family owns.
bool check_owner(Check& check, const DeviceAccess& read, uint32_t family);

// Judges the second half of a transfer. Gives the release that it completes, if that is waiting.
const ReleaseRecord* check_acquire(Check& check, const DeviceAccess& acquire, const Handover& handover);

}  // namespace fencepost::rules
