#include "platform/stack_crossing.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unwind.h>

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
namespace {

void start_switch(Extent& from, const Extent& to) {
    __sanitizer_start_switch_fiber(reinterpret_cast<void**>(&from.note), reinterpret_cast<void*>(to.bottom),
                                   to.top - to.bottom);
}

}  // namespace

Extent map_stack() {
    void* memory = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) return {};
    mprotect(memory, kGuardBytes, PROT_NONE);
    madvise(memory, kStackBytes, MADV_NOHUGEPAGE);
    const auto bottom = reinterpret_cast<uintptr_t>(memory);
    return {bottom, bottom + kStackBytes};
}

void unmap_stack(const Extent& stack) { munmap(reinterpret_cast<void*>(stack.bottom), kStackBytes); }

Extent stack_of_thread(const Extent&) {
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
    void* bottom = nullptr;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    return {reinterpret_cast<uintptr_t>(bottom), reinterpret_cast<uintptr_t>(bottom) + size};
}

// A thread's own stack unwinds to a null address, or stops in code that a runtime has generated. A fiber's stops in the
// library that started it.
bool unwinds_like_a_fiber() {
    uintptr_t outermost = 0;
    _Unwind_Backtrace(
        [](_Unwind_Context* frame, void* address) {
            *static_cast<uintptr_t*>(address) = _Unwind_GetIP(frame);
            return _URC_NO_REASON;
        },
        &outermost);
    dl_find_object unused;
    return outermost != 0 && _dl_find_object(reinterpret_cast<void*>(outermost), &unused) == 0;
}

void cross(Job job, Towards, uintptr_t top, uintptr_t& left_at, Extent& from, Extent& to) {
    if (__sanitizer_start_switch_fiber == nullptr) return call_on_stack(job.work, job.run, top, &left_at);
    // AddressSanitizer clears one stack for each throw, so an exception is thrown again on the other side.
    std::exception_ptr thrown;
    auto announced = [&] {
        const void* bottom = nullptr;
        size_t size = 0;
        __sanitizer_finish_switch_fiber(reinterpret_cast<void*>(to.note), &bottom, &size);
        from.bottom = reinterpret_cast<uintptr_t>(bottom);
        from.top = from.bottom + size;
        thrown = job.run_and_catch();
        start_switch(to, from);
    };
    const Job outer(&announced);
    start_switch(from, to);
    call_on_stack(outer.work, outer.run, top, &left_at);
    __sanitizer_finish_switch_fiber(reinterpret_cast<void*>(from.note), nullptr, nullptr);
    if (thrown) std::rethrow_exception(thrown);
}

}  // namespace fencepost::stack_switch
