#include "platform/tripwire.h"

#include <gtest/gtest.h>

#include <numeric>

namespace fencepost {
namespace {

struct Received {
    size_t wire = 0;
    std::vector<double> arguments;
} received;

template <typename... Arguments>
VkResult command(const void*, Arguments... arguments) {
    received.arguments = {static_cast<double>(arguments)...};
    return VK_ERROR_DEVICE_LOST;
}

constexpr auto kCommand = command<uint32_t, float, int64_t, int32_t, float, uint8_t, uint64_t, int32_t, uint32_t,
                                  uint64_t, uint32_t, uint32_t, uint32_t, int32_t, uint32_t, uint64_t, float>;

PFN_vkVoidFunction on_trip(const void*, size_t wire) {
    received.wire = wire;
    return reinterpret_cast<PFN_vkVoidFunction>(kCommand);
}

TEST(Tripwire, PassesOnArgumentsAndTheResult) {
    const auto stand_in = reinterpret_cast<std::remove_const_t<decltype(kCommand)>>(tripwire(on_trip, kTripwires - 1));
    EXPECT_EQ(stand_in(&received, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17), VK_ERROR_DEVICE_LOST);
    std::vector<double> expected(17);
    std::iota(expected.begin(), expected.end(), 1);
    EXPECT_EQ(received.arguments, expected);
    EXPECT_EQ(received.wire, kTripwires - 1);
}

}  // namespace
}  // namespace fencepost
