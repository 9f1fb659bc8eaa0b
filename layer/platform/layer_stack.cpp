#include "platform/layer_stack.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <exception>

extern "C" {
// Stores the stack pointer in `left_at`, and calls `run(argument)` with it set to `top`. gdb takes a jump between
// stacks for corruption and ends the backtrace, except in a function of this name.
[[gnu::visibility("hidden")]] void call_on_stack(void* argument, void (*run)(void*), uintptr_t top,
                                                 uintptr_t* left_at) asm("__morestack");

// NOLINTBEGIN(bugprone-reserved-identifier)
[[gnu::weak, gnu::visibility("default")]] void __sanitizer_start_switch_fiber(void**, const void*, size_t);
[[gnu::weak, gnu::visibility("default")]] void __sanitizer_finish_switch_fiber(void*, const void**, size_t*);
// NOLINTEND(bugprone-reserved-identifier)
}

// The frame pointer stays on the old stack, so unwinders cross over. Boost.Context and swapcontext end the chain.
asm(R"(
    .pushsection .text
    .balign 16
    .type __morestack, %function
__morestack:
    .cfi_startproc
)"
#if defined(__x86_64__)
    R"(
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rsp, (%rcx)
    mov %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa %rsp, 8
    ret
)"
#elif defined(__aarch64__)
    R"(
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    str x29, [x3]
    mov sp, x2
    blr x1
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
)"
#else
#error "Switching stacks is written for x86-64 and AArch64"
#endif
    R"(
    .cfi_endproc
    .size __morestack, . - __morestack
    .popsection
)");

namespace fencepost::stack_switch {

constinit thread_local Room room [[gnu::tls_model("initial-exec")]];

namespace {

constexpr size_t kPromisedBytes = size_t{1} << 20;
constexpr size_t kStackBytes = size_t{8} << 20;
constexpr size_t kGuardBytes = size_t{256} << 10;
constexpr size_t kKeptStacks = 64;

// What AddressSanitizer must be told about a stack.
struct Extent {
    const void* bottom = nullptr;
    size_t size = 0;
    void* fake_frames = nullptr;
};

struct alignas(64) LayerStack {
    bool map() {
        void* memory = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        if (memory == MAP_FAILED) return false;
        mprotect(memory, kGuardBytes, PROT_NONE);
        madvise(memory, kStackBytes, MADV_NOHUGEPAGE);
        own = {memory, kStackBytes};
        return true;
    }
    uintptr_t bottom() const { return reinterpret_cast<uintptr_t>(own.bottom); }
    bool take() { return !taken.load(std::memory_order_relaxed) && !taken.exchange(true, std::memory_order_acquire); }

    std::atomic<bool> taken{false};
    Extent own;
    Extent caller;
    uintptr_t caller_left_at = 0;
};

// Stacks belong to calls, so their number follows how many calls are under way and not how many threads there are.
constinit std::array<LayerStack, kKeptStacks> kept_stacks;

struct ThreadState {
    LayerStack* current = nullptr;  // null on the application's stack
    LayerStack* last_kept = nullptr;
    Room own_room;
    bool measured = false;
};
constinit thread_local ThreadState state [[gnu::tls_model("initial-exec")]];

// Not inlined: a fiber may come back on another thread, and compilers reuse the address of a thread_local.
[[gnu::noinline]] void now_on(LayerStack* stack) {
    state.current = stack;
    room = stack != nullptr ? Room{stack->bottom(), kStackBytes} : state.own_room;
}

// A thread with a large stack stays on it: garbage collectors that stop threads by signal expect to find them there.
void measure_own_stack() {
    state.measured = true;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
    void* bottom = nullptr;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    // With no limit on its size, the main thread's stack is said to reach down to the heap, which may grow into it.
    const size_t trusted = std::min(size, kStackBytes);
    if (trusted <= kPromisedBytes) return;
    state.own_room = {reinterpret_cast<uintptr_t>(bottom) + size - trusted + kPromisedBytes, trusted - kPromisedBytes};
}

void cross(Job job, uintptr_t top, uintptr_t& left_at, Extent& from, Extent& to) {
    if (__sanitizer_start_switch_fiber == nullptr) return call_on_stack(job.work, job.run, top, &left_at);
    // AddressSanitizer clears one stack for each throw, so an exception is thrown again on the other side.
    std::exception_ptr thrown;
    auto announced = [&] {
        __sanitizer_finish_switch_fiber(to.fake_frames, &from.bottom, &from.size);
        try {
            job.run(job.work);
        } catch (...) {
            thrown = std::current_exception();
        }
        __sanitizer_start_switch_fiber(&to.fake_frames, from.bottom, from.size);
    };
    const Job outer(&announced);
    __sanitizer_start_switch_fiber(&from.fake_frames, to.bottom, to.size);
    call_on_stack(outer.work, outer.run, top, &left_at);
    __sanitizer_finish_switch_fiber(from.fake_frames, nullptr, nullptr);
    if (thrown) std::rethrow_exception(thrown);
}

// Waiting for a kept stack could deadlock, so a call that finds none maps one for itself.
class Borrowed {
  public:
    Borrowed() : stack_(state.last_kept) {
        if (stack_ != nullptr && stack_->take()) return;
        auto* const found = std::ranges::find_if(kept_stacks, &LayerStack::take);
        stack_ = found != kept_stacks.end() ? state.last_kept = found : &spare_;
    }
    Borrowed(const Borrowed&) = delete;
    Borrowed& operator=(const Borrowed&) = delete;
    ~Borrowed() {
        now_on(nullptr);
        stack_->taken.store(false, std::memory_order_release);
        if (spare_.own.bottom != nullptr) munmap(const_cast<void*>(spare_.own.bottom), kStackBytes);
    }

    void run(Job job) {
        LayerStack& stack = *stack_;
        if (stack.own.bottom == nullptr && !stack.map()) return job.run(job.work);
        now_on(&stack);
        cross(job, stack.bottom() + kStackBytes, stack.caller_left_at, stack.caller, stack.own);
    }

  private:
    LayerStack spare_;
    LayerStack* stack_;
};

}  // namespace

void to_layer_stack(Job job) {
    if (state.measured) return Borrowed().run(job);
    auto measure = [] { measure_own_stack(); };
    Borrowed().run(Job(&measure));
    on_layer_stack([&] { job.run(job.work); });
}

// A thread's own stack unwinds to a null address, or stops in code that a runtime has generated. A fiber's stops in the
// library that started it.
void look_for_inner_fiber() {
    if (state.current != nullptr || (state.measured && state.own_room.size == 0)) return;
    uintptr_t outermost = 0;
    _Unwind_Backtrace(
        [](_Unwind_Context* frame, void* address) {
            *static_cast<uintptr_t*>(address) = _Unwind_GetIP(frame);
            return _URC_NO_REASON;
        },
        &outermost);
    if (dl_find_object unused; outermost == 0 || _dl_find_object(reinterpret_cast<void*>(outermost), &unused) != 0)
        return;
    state.measured = true;
    room = state.own_room = {};
}

void to_caller_stack(Job job) {
    struct Return {
        ~Return() { now_on(stack); }
        LayerStack* stack;
    };
    LayerStack* const stack = state.current;
    if (stack == nullptr) return job.run(job.work);
    const Return afterwards{stack};
    now_on(nullptr);
    uintptr_t left_at = 0;
    cross(job, stack->caller_left_at, left_at, stack->own, stack->caller);
}

}  // namespace fencepost::stack_switch
