#pragma once

#include <vulkan/vulkan_core.h>

#include <cstddef>

// Stand-ins for Vulkan commands whose signatures are unknown. Each asks for the real command, and passes on its own
// arguments.
namespace fencepost {

constexpr size_t kTripwires = 128;

using OnTrip = PFN_vkVoidFunction (*)(const void* dispatchable, size_t wire);

// All wires call the latest `on_trip`.
PFN_vkVoidFunction tripwire(OnTrip on_trip, size_t wire);

}  // namespace fencepost
