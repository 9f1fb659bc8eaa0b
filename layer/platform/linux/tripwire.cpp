#include "platform/tripwire.h"

#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

// The 64-bit calling conventions allow a stand-in in C++: integers and floating-point numbers fill their registers in
// order, the rest take one stack word each, and a callee ignores those that it does not have.
namespace fencepost {
namespace {

constinit std::atomic<OnTrip> ask{nullptr};

template <size_t Wire, typename... Arguments>
uint64_t stand_in(const void* dispatchable, Arguments... arguments) {
    const auto command = reinterpret_cast<uint64_t (*)(const void*, Arguments...)>(ask.load()(dispatchable, Wire));
    return command(dispatchable, arguments...);
}

template <size_t... Wires>
PFN_vkVoidFunction stand_in_at(size_t wire, std::index_sequence<Wires...>) {
    // More words than the longest command takes, which is 15, and as many numbers as there are registers.
    using W = uintptr_t;
    using F = double;
    static constexpr std::array kAll{
        &stand_in<Wires, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, W, F, F, F, F, F, F, F, F>...};
    return reinterpret_cast<PFN_vkVoidFunction>(kAll[wire]);
}

}  // namespace

PFN_vkVoidFunction tripwire(OnTrip on_trip, size_t wire) {
    static_assert(sizeof(void*) == 8);
    ask = on_trip;
    return stand_in_at(wire, std::make_index_sequence<kTripwires>());
}

}  // namespace fencepost
