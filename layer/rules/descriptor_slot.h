#pragma once

#include "rules/device_access.h"

namespace fencepost::rules {

// "The shader has it at set 0, binding 2." Empty if the resource has a name, or the command at that point reaches it in
// another way. It replays a recording, and needs the device lock.
std::string describe_slot(const Check& check, Point at, Resource& resource, const Region& region, AccessType type);

inline std::string describe_slot(const Check& check, const DeviceAccess& access) {
    return describe_slot(check, access.at, access.resource, access.region, access.type);
}

}  // namespace fencepost::rules
