// Not on Windows: a fiber there has to tell the system of its stack.

#include <sys/mman.h>
#include <ucontext.h>

#include <array>
#include <thread>

#include "platform/layer_stack.h"
#include "unit/stack_prober.h"

namespace fencepost {
namespace {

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
