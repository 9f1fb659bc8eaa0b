#include "platform/tripwire.h"

#include <atomic>
#include <cstdint>

#include "platform/windows/assembly.h"

namespace fencepost {
namespace {

constinit std::atomic<OnTrip> ask{nullptr};

}  // namespace

extern "C" PFN_vkVoidFunction fencepost_trip(const void* dispatchable, size_t wire) {
    return ask.load()(dispatchable, wire);
}

PFN_vkVoidFunction tripwire(OnTrip on_trip, size_t wire) {
    constexpr size_t kBytesOfAWire = 16;
    static_assert(kTripwires == 128);
    ask = on_trip;
    return reinterpret_cast<PFN_vkVoidFunction>(reinterpret_cast<uintptr_t>(&fencepost_tripwires) +
                                                wire * kBytesOfAWire);
}

}  // namespace fencepost
