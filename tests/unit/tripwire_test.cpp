#include "platform/tripwire.h"

#include <gtest/gtest.h>

#include <numeric>
#include <tuple>

namespace fencepost {
namespace {

struct Received {
    PFN_vkVoidFunction command = nullptr;
    size_t wire = 0;
    std::vector<double> arguments;
} received;

template <typename... Arguments>
VkResult command(const void*, Arguments... arguments) {
    received.arguments = {static_cast<double>(arguments)...};
    return VK_ERROR_DEVICE_LOST;
}

PFN_vkVoidFunction on_trip(const void*, size_t wire) {
    received.wire = wire;
    // Uses the registers that arguments come in.
    command(nullptr, -1.0, -1.0, -1.0, -1.0, -1.0, -1.0, -1.0, -1.0);
    command(nullptr, -1, -1, -1, -1, -1);
    return received.command;
}

// The arguments are 1, 2, 3 and so on.
template <typename... Arguments>
void expect_passed_on(size_t wire) {
    received.command = reinterpret_cast<PFN_vkVoidFunction>(&command<Arguments...>);
    const auto stand_in = reinterpret_cast<decltype(&command<Arguments...>)>(tripwire(on_trip, wire));
    std::vector<double> expected(sizeof...(Arguments));
    std::iota(expected.begin(), expected.end(), 1);
    auto next = expected.begin();
    const std::tuple<const void*, Arguments...> arguments{&received, static_cast<Arguments>(*next++)...};
    EXPECT_EQ(std::apply(stand_in, arguments), VK_ERROR_DEVICE_LOST);
    EXPECT_EQ(received.arguments, expected);
    EXPECT_EQ(received.wire, wire);
}

template <typename Odd, typename Usual, size_t... kPlaces>
void expect_odd_one_passed_on_anywhere(std::index_sequence<kPlaces...>) {
    const auto expect_at = []<size_t kPlace>(std::integral_constant<size_t, kPlace>) {
        expect_passed_on<std::conditional_t<kPlaces == kPlace, Odd, Usual>...>(kPlace);
    };
    (expect_at(std::integral_constant<size_t, kPlaces>()), ...);
}

TEST(Tripwire, PassesOnArgumentsAndTheResult) {
    expect_passed_on<uint32_t, float, int64_t, int32_t, float, uint8_t, uint64_t, int32_t, uint32_t, uint64_t, uint32_t,
                     uint32_t, uint32_t, int32_t, uint32_t, uint64_t, float>(kTripwires - 1);
}

// Windows chooses a register by the argument's position, and has four.
TEST(Tripwire, PassesOnFloatsAndDoublesInEveryPosition) {
    expect_odd_one_passed_on_anywhere<float, uint64_t>(std::make_index_sequence<6>());
    expect_odd_one_passed_on_anywhere<double, uint32_t>(std::make_index_sequence<6>());
    expect_odd_one_passed_on_anywhere<uint64_t, float>(std::make_index_sequence<6>());
    expect_passed_on<double, float, double, float, double, float, double, float>(0);
}

}  // namespace
}  // namespace fencepost
