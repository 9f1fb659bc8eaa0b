// Built with optimization, so that frames come in all shapes.

#include <alloca.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unwind.h>

#include <algorithm>
#include <array>

#include "platform/stack_cache.h"

namespace fencepost {
namespace {

using Frames = std::vector<uintptr_t>;

// Stands for a hook.
struct Prober {
    [[gnu::noinline]] void operator()() {
        const auto site = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
        const CallStack* stack = cache.find(site, {}, StackCache::Depth::Whole, walks_left).stack;
        found = stack != nullptr ? Frames(stack->frames, stack->frames + stack->depth) : Frames();
        if (!compares) return;
        Frames expected;
        _Unwind_Backtrace(
            [](_Unwind_Context* frame, void* frames) {
                if (_Unwind_GetIP(frame) != 0) static_cast<Frames*>(frames)->push_back(_Unwind_GetIP(frame));
                return _URC_NO_REASON;
            },
            &expected);
        expected.erase(expected.begin(), std::ranges::find(expected, site));
        expected.resize(std::min(expected.size(), platform::kMostFrames));
        EXPECT_EQ(found, expected);
    }

    StackCache cache;
    int64_t walks_left = 1'000'000;
    bool compares = true;
    Frames found;
};

void keep(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

// Each digit of `route`, in base 5, chooses the next frame.
void descend(Prober& probe, unsigned route);

template <size_t kBytes>
[[gnu::noinline]] void with_array(Prober& probe, unsigned route) {
    std::array<char, kBytes> array;
    descend(probe, route);
    keep(&array);
}

[[gnu::noinline]] void with_alloca(Prober& probe, unsigned route) {
    const void* memory = alloca(16 + route % 7 * 16);
    descend(probe, route);
    keep(memory);
}

[[gnu::noinline]] void realigned(Prober& probe, unsigned route) {
    alignas(64) std::array<char, 64> array;
    const void* memory = alloca(16 + route % 3 * 16);
    descend(probe, route);
    keep(&array);
    keep(memory);
}

[[gnu::noinline]] void descend(Prober& probe, unsigned route) {
    static constexpr std::array kShapes{with_array<24>, with_array<25>, with_array<9000>, with_alloca, realigned};
    route == 0 ? probe() : kShapes[route % kShapes.size()](probe, route / kShapes.size());
    keep(&probe);
}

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
[[gnu::noinline]] void under_a_wild_return_address(Prober& probe, uintptr_t wild) {
    volatile uintptr_t& slot = static_cast<uintptr_t*>(__builtin_frame_address(0))[1];
    const uintptr_t real = slot;
    slot = wild;
    descend(probe, 0);
    slot = real;
}

TEST(StackCache, StopsAtAWildReturnAddress) {
    Prober probe{.compares = false};
    for (const uintptr_t wild : {0xdeaddeaddeaddeadUL, 0x10000UL, 0UL}) {
        under_a_wild_return_address(probe, wild);
        EXPECT_TRUE(probe.found.size() == 2 || probe.found.size() == 3) << probe.found.size();
    }
}

#if defined(__x86_64__)
// Two ways in which fibers start. The tables of one lead back to the old stack, and those of the other to a return
// address just above the new one.
using FiberBody = void (*)(void*);
extern "C" void start_with_a_link(void* argument, FiberBody body, char* top);
extern "C" void start_without_a_link(void* argument, FiberBody body, char* top);
asm(R"(
    .pushsection .text
    .macro fiber_start name, has_link
\name:
    .cfi_startproc
    push %rbp
    mov %rsp, %rbp
    .if \has_link
    .cfi_def_cfa %rbp, 16
    .cfi_offset %rbp, -16
    .endif
    mov %rdx, %rsp
    call *%rsi
    leave
    ret
    .cfi_endproc
    .endm
    fiber_start start_with_a_link, 1
    fiber_start start_without_a_link, 0
    .popsection
)");

TEST(StackCache, OutlastsTheMemoryAroundAFiber) {
    constexpr size_t kStack = 1 << 20;
    struct Job {
        decltype(&start_with_a_link) start;
        char* top;
        Prober probe{.compares = false};
    };
    static constexpr FiberBody kOnFiber = [](void* erased) {
        Job& job = *static_cast<Job*>(erased);
        const volatile int rounds = 2;  // so that the loop is not unrolled
        for (int round = 0; round < rounds; ++round) {
            mprotect(job.top, 3 * kStack, round == 0 ? PROT_READ : PROT_NONE);
            descend(job.probe, 0);
        }
        mprotect(job.top, 3 * kStack, PROT_READ | PROT_WRITE);
    };
    static constexpr FiberBody kOnParent = [](void* job) {
        static_cast<Job*>(job)->start(job, kOnFiber, static_cast<Job*>(job)->top);
    };
    void* memory = mmap(nullptr, 4 * kStack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (const auto start : {start_with_a_link, start_without_a_link}) {
        Job job{start, static_cast<char*>(memory) + kStack};
        const int64_t walks_left = job.probe.walks_left;
        start_with_a_link(&job, kOnParent, job.top + 3 * kStack);
        EXPECT_EQ(job.probe.found.size(), 3U);
        EXPECT_EQ(job.probe.walks_left, walks_left - 1);
    }
    munmap(memory, 4 * kStack);
}
#endif

}  // namespace
}  // namespace fencepost
