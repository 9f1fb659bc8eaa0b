#pragma once

#include <gtest/gtest.h>
#include <unwind.h>

#include <algorithm>

#include "platform/stack_cache.h"

namespace fencepost {

using Frames = std::vector<uintptr_t>;

[[gnu::noinline]] inline uintptr_t stack_address() { return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)); }

inline Frames unwind_by_the_runtime() {
    Frames all;
    _Unwind_Backtrace(
        [](_Unwind_Context* frame, void* frames) {
            if (_Unwind_GetIP(frame) != 0) static_cast<Frames*>(frames)->push_back(_Unwind_GetIP(frame));
            return _URC_NO_REASON;
        },
        &all);
    return all;
}

// Stands for a hook.
struct Prober {
    [[gnu::noinline]] void operator()() {
        const auto site = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
        const CallStack* stack = cache.find(site, {}, StackCache::Depth::Whole, walks_left).stack;
        found = stack != nullptr ? Frames(stack->frames, stack->frames + stack->depth) : Frames();
        if (!compares) return;
        Frames expected = unwind_by_the_runtime();
        expected.erase(expected.begin(), std::ranges::find(expected, site));
        expected.resize(std::min(expected.size(), platform::kMostFrames));
        EXPECT_EQ(found, expected);
    }

    StackCache cache;
    int64_t walks_left = 1'000'000;
    bool compares = true;
    Frames found;
};

// Each digit of `route`, in base 5, chooses the next frame.
void descend(Prober& probe, unsigned route);

}  // namespace fencepost
