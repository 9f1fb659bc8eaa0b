#pragma once

#include "device/device.h"

namespace fencepost::rules {

// Adds how exactly a device's draws and dispatches were judged, and why not more so. Needs the device lock.
void add_coverage(const Device& device, Activity& total);

}  // namespace fencepost::rules
