#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

// Stand-ins for Vulkan commands whose signatures are unknown. Each asks `OnCall` for the real command, and passes on
// its own arguments. The 64-bit Linux calling conventions allow that: integers and floating-point numbers fill their
// registers in order, the rest take one stack word each, and a callee ignores those that it does not have.
namespace fencepost {

constexpr size_t kTripwires = 128;

using OnTrip = PFN_vkVoidFunction (*)(const void* dispatchable, size_t wire);

template <OnTrip OnCall, size_t Wire, typename... Arguments>
uint64_t stand_in(const void* dispatchable, Arguments... arguments) {
    return reinterpret_cast<uint64_t (*)(const void*, Arguments...)>(OnCall(dispatchable, Wire))(dispatchable,
                                                                                                 arguments...);
}

template <OnTrip OnCall, size_t... Wires>
PFN_vkVoidFunction tripwire(size_t wire, std::index_sequence<Wires...>) {
    // More words than the longest command takes, which is 15, and as many numbers as there are registers.
    using W = uintptr_t;
    using F = double;
    static constexpr std::array kAll{
        &stand_in<OnCall, Wires, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, F, F, F, F, F, F, F, F>...};
    return reinterpret_cast<PFN_vkVoidFunction>(kAll[wire]);
}

template <OnTrip OnCall>
PFN_vkVoidFunction tripwire(size_t wire) {
    static_assert(sizeof(void*) == 8);
    return tripwire<OnCall>(wire, std::make_index_sequence<kTripwires>());
}

}  // namespace fencepost
