// host_access = trap on stacks that are hard to walk.

#include "harness/fiber.h"
#include "robustness/trapping.h"

namespace {

// As some fiber libraries leave at the bottom of a stack.
[[gnu::noinline, gnu::no_sanitize_address]] void store_under_a_wild_return_address(void* address) {
    // Its place in the frame differs between systems.
    auto* slot = static_cast<volatile uintptr_t*>(__builtin_frame_address(0));
    while (*slot != reinterpret_cast<uintptr_t>(__builtin_return_address(0))) ++slot;
    const uintptr_t real = *slot;
    *slot = 0xdeaddeaddead;
    store(address);
    *slot = real;
}

}  // namespace

SCENARIO(TrappedStack, AStoreOnASmallFiber, TRAPPING) {
    const ChildResult child = in_child([&] {
        uint32_t* words = start_reading(*this);
        Fiber([&] {
            store(words + 8);
            store(words);
        }).resume();
    });
    EXPECT_EQ(child.status, 0) << child.output;
    EXPECT_GT(expect_error(kRule).sides.at(0).stack.size(), 1U);
}

SCENARIO(TrappedStack, AStoreUnderAWildReturnAddress, TRAPPING) {
    const ChildResult child = in_child([&] { store_under_a_wild_return_address(start_reading(*this)); });
    EXPECT_EQ(child.status, 0) << child.output;
    EXPECT_EQ(expect_error(kRule).sides.at(0).role, "store");
}
