#include "platform/layer_stack.h"

#include <execinfo.h>
#include <gtest/gtest.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>
#include <thread>
#include <vector>

#include "../harness/fiber.h"

namespace fencepost {
namespace {

using test::Fiber;

[[gnu::noinline]] uintptr_t stack_address() { return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)); }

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
    const uintptr_t outside = stack_address();
    for (int call = 0; call < 2; ++call) on_layer_stack([&] { EXPECT_LT(outside - stack_address(), 4096U); });
}

TEST(LayerStack, DeepWorkStaysOnAThreadButLeavesAFiberInsideItsStack) {
    static uintptr_t worked_at = 0;
    static constexpr auto kWork = [] { on_deep_layer_stack([] { worked_at = stack_address(); }); };
    std::thread([] {
        constexpr size_t kArrayBytes = 128 << 10;
        const uintptr_t outside = stack_address();
        kWork();
        EXPECT_LT(outside - worked_at, 4096U);

        std::array<char, kArrayBytes> stack{};
        ucontext_t thread;
        ucontext_t fiber;
        getcontext(&fiber);
        fiber.uc_stack = {.ss_sp = stack.data(), .ss_size = stack.size()};
        fiber.uc_link = &thread;
        makecontext(&fiber, kWork, 0);
        swapcontext(&thread, &fiber);
        EXPECT_GT(worked_at - reinterpret_cast<uintptr_t>(stack.data()), kArrayBytes);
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
    void* const site = __builtin_return_address(0);
    std::array<void*, 64> frames{};
    on_layer_stack([&] { backtrace(frames.data(), frames.size()); });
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
