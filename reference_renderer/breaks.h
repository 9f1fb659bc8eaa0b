// Bugs that --break plants. Each touches the correct code only where a line is marked BREAK.
// To copy the renderer, read every planted(...) as false.
#pragma once

#include <cstdint>
#include <string>

namespace renderer {

class Device;

enum class Break : uint8_t {
    kSharedCommandPool,
    kUnlockedSubmit,
    kEventLeftSet,
    kResetThenSet,
    kEventNeverSet,
    kEventAcrossQueues,
    kWaitMismatch,
    kHostReset,
    kNoFenceWait,
    kEarlyFree,
    kWrongFrameSets,
    kFenceNotReset,
    kTimelinePerSlot,
    kNoRelease,
    kNoOwnershipTransfer,
    kWaitUnderLock,
    kSingleBuffered,
    kStaleCullWait,
};

void list_breaks();

// Call before any thread starts. Throws if the name is unknown, or the bug cannot show or is unsafe on this device.
void plant_break(const std::string& name, const Device& device, uint32_t threads);

bool planted(Break bug);

}  // namespace renderer
