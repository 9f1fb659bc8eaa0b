#include "platform/layer_stack.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>
#include <thread>
#include <vector>

#include "harness/fiber.h"
#include "stack_prober.h"

namespace fencepost {
namespace {

using test::Fiber;

[[gnu::noinline]] int use_half_a_megabyte() {
    std::array<volatile char, 512 << 10> bytes;
    for (size_t i = bytes.size(); i > 0; i -= 1024) bytes[i - 1] = 1;
    return bytes.back();
}

TEST(LayerStack, GivesAFiberRoomAndNests) {
    int done = 0;
    Fiber([&] {
        on_layer_stack([&] {
            const uintptr_t outer = stack_address();
            done += use_half_a_megabyte();
            on_layer_stack([&] { done += outer - stack_address() < 4096 ? use_half_a_megabyte() : 0; });
        });
    }).resume();
    EXPECT_EQ(done, 2);
}

TEST(LayerStack, ThreadWithRoomStaysOnItsStack) {
    std::thread([] {
        const uintptr_t outside = stack_address();
        for (int call = 0; call < 2; ++call) on_deep_layer_stack([&] { EXPECT_LT(outside - stack_address(), 4096U); });
    }).join();
}

TEST(LayerStack, ExceptionsPassThroughBothWays) {
    int caught = 0;
    Fiber([&] {
        for (int call = 0; call < 2; ++call) {
            try {
                on_layer_stack([] { on_caller_stack([] { throw std::range_error("thrown"); }); });
            } catch (const std::range_error&) {
                on_layer_stack([&] { caught += use_half_a_megabyte(); });
            }
        }
    }).resume();
    EXPECT_EQ(caught, 2);
}

[[gnu::noinline]] bool unwinding_reaches_caller() {
    const auto site = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
    std::vector<uintptr_t> frames;
    on_layer_stack([&] { frames = unwind_by_the_runtime(); });
    return std::ranges::count(frames, site) == 1;
}

TEST(LayerStack, UnwindingReachesTheCaller) {
    bool reached = false;
    Fiber([&] { reached = unwinding_reaches_caller(); }).resume();
    EXPECT_TRUE(reached);
}

TEST(LayerStack, CallerCodeMayMoveItsFiberToAnotherThread) {
    std::vector<bool> on_fiber;
    Fiber fiber([&] {
        on_layer_stack([&] {
            on_caller_stack([&] {
                on_fiber.push_back(fiber.is_current());
                fiber.yield();
                on_layer_stack([&] { on_fiber.push_back(fiber.is_current()); });
            });
            on_fiber.push_back(fiber.is_current());
            on_caller_stack([&] { on_fiber.push_back(fiber.is_current()); });
        });
    });
    fiber.resume();
    std::thread([&] { fiber.resume(); }).join();
    EXPECT_EQ(on_fiber, (std::vector{true, false, false, true}));
}

TEST(LayerStack, ThreadsShareStacks) {
    std::set<uintptr_t> stacks;
    for (int thread = 0; thread < 200; ++thread) {
        std::thread([&] { Fiber([&] { on_layer_stack([&] { stacks.insert(stack_address()); }); }).resume(); }).join();
    }
    EXPECT_EQ(stacks.size(), 1U);
}

TEST(LayerStack, MoreCallsAtOnceThanKeptStacks) {
    constexpr int kCalls = 100;
    int done = 0;
    std::function<void(int)> call = [&](int depth) {
        if (depth == kCalls) return;
        Fiber([&] {
            on_layer_stack([&] {
                on_caller_stack([&] { call(depth + 1); });
                done += use_half_a_megabyte();
            });
        }).resume();
    };
    call(0);
    EXPECT_EQ(done, kCalls);
}

}  // namespace
}  // namespace fencepost
