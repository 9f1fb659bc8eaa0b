#pragma once

#include <optional>

#include "device/device.h"

// Which objects recorded and pending work depends on. Everything here needs the device lock.
namespace fencepost {

// The recording must be held.
const Dependencies& dependencies_of(Device& device, Recording& recording);

struct PendingUse {
    Batch* batch = nullptr;
    Execution* execution = nullptr;
    Place place;
    Ref<> through_set;  // empty if a command names the object
};

enum class UseKind : uint8_t {
    Any,
    ByShaders,  // a descriptor set that is bound when a draw or dispatch runs
};

// The last pending use of a pinned object in some lane, leaving out executions that have been reported.
std::optional<PendingUse> find_pending_use(Device& device, Object& object, UseKind kind);

}  // namespace fencepost
