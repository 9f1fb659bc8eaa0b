// Built with optimization, so that frames come in all shapes.

#include <array>

#include "stack_prober.h"

namespace fencepost {
namespace {

void keep(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

template <size_t kBytes>
[[gnu::noinline]] void with_array(Prober& probe, unsigned route) {
    std::array<char, kBytes> array;
    descend(probe, route);
    keep(&array);
}

[[gnu::noinline]] void with_alloca(Prober& probe, unsigned route) {
    const void* memory = __builtin_alloca(16 + route % 7 * 16);
    descend(probe, route);
    keep(memory);
}

[[gnu::noinline]] void realigned(Prober& probe, unsigned route) {
    alignas(64) std::array<char, 64> array;
    const void* memory = __builtin_alloca(16 + route % 3 * 16);
    descend(probe, route);
    keep(&array);
    keep(memory);
}

}  // namespace

[[gnu::noinline]] void descend(Prober& probe, unsigned route) {
    static constexpr std::array kShapes{with_array<24>, with_array<25>, with_array<9000>, with_alloca, realigned};
    route == 0 ? probe() : kShapes[route % kShapes.size()](probe, route / kShapes.size());
    keep(&probe);
}

namespace {

TEST(StackCache, AgreesWithTheRuntimesUnwinderAndWalksEachStackOnce) {
    Prober probe;
    std::vector<int64_t> walks_left;
    const volatile int rounds = 2;  // so that the loop is not unrolled
    for (int round = 0; round < rounds; ++round) {
        for (unsigned route = 0; route < 3000 && !HasFailure(); ++route) descend(probe, route);
        walks_left.push_back(probe.walks_left);
    }
    EXPECT_EQ(walks_left[0], walks_left[1]);
}

TEST(StackCache, StaysRightAfterItHasFilledUp) {
    Prober probe;
    for (unsigned route = 0; route < 18'000 && !HasFailure(); ++route) descend(probe, route);
    for (unsigned route = 0; route < 100; ++route) descend(probe, route);
}

TEST(StackCache, WalksNothingWithoutABudget) {
    Prober probe{.walks_left = 0, .compares = false};
    descend(probe, 7);
    EXPECT_TRUE(probe.found.empty());
}

// As some fiber libraries leave at the bottom of a stack.
[[gnu::noinline, gnu::no_sanitize_address]] void under_a_wild_return_address(Prober& probe, uintptr_t wild) {
    // Its place in the frame differs between systems.
    auto* slot = static_cast<volatile uintptr_t*>(__builtin_frame_address(0));
    while (*slot != reinterpret_cast<uintptr_t>(__builtin_return_address(0))) ++slot;
    const uintptr_t real = *slot;
    *slot = wild;
    descend(probe, 0);
    *slot = real;
}

TEST(StackCache, StopsAtAWildReturnAddress) {
    Prober probe{.compares = false};
    for (const uintptr_t wild : {0xdeaddeaddeaddeadULL, 0x10000ULL, 0ULL}) {
        under_a_wild_return_address(probe, wild);
        EXPECT_TRUE(probe.found.size() == 2 || probe.found.size() == 3) << probe.found.size();
    }
}

}  // namespace
}  // namespace fencepost
