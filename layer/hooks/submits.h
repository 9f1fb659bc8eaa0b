#pragma once

#include "hooks/call.h"

namespace fencepost::hooks {

// Ends the frame if the chain has a VkFrameBoundaryEXT that says so. Needs the device lock.
void follow_frame_boundary(Call& call, const void* chain);

// Takes the call's submission back if `result` says that the driver did.
void withdraw_if_refused(Call& call, VkResult result);

}  // namespace fencepost::hooks
