#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "findings/finding.h"

namespace fencepost::platform {

// Turns return addresses into frames, innermost first, with one frame for each inlined call. Leading frames in the
// loader or in a Vulkan layer are dropped. Thread-safe; reads local files only, and nothing before the first call.
std::vector<StackFrame> resolve_stack(std::span<const uintptr_t> return_addresses);

}  // namespace fencepost::platform
