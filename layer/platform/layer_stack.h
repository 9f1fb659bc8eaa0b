#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <type_traits>

#include "platform/compiler.h"

// Applications call Vulkan on fibers with 16 KB of stack, and reading debug information takes ten times that.
namespace fencepost {
namespace stack_switch {

// The stack addresses at which the calling thread is known to have room for deep work.
struct Room {
    uintptr_t lowest = 0;
    uintptr_t size = 0;
};
extern constinit thread_local Room room FENCEPOST_FAST_TLS;

struct Job {
    template <typename Work>
    explicit Job(Work* its_work)
        : run([](void* erased) { (*static_cast<Work*>(erased))(); }),
          work(const_cast<std::remove_const_t<Work>*>(its_work)) {}

    std::exception_ptr run_and_catch() const noexcept;

    void (*run)(void*);
    void* work;
};

void to_layer_stack(Job job);
void to_caller_stack(Job job);
void look_for_inner_fiber();

}  // namespace stack_switch

// Runs `work` with at least 1 MB of stack: in place if the thread's own stack has that much left, otherwise on one that
// is borrowed for the call. It may be nested. Exceptions pass through, and unwinding reaches the caller's frames.
template <typename Work>
void on_layer_stack(Work&& work) {
    const auto here = reinterpret_cast<uintptr_t>(FENCEPOST_STACK_ADDRESS());
    if (here - stack_switch::room.lowest < stack_switch::room.size) [[likely]] {
        work();
    } else {
        stack_switch::to_layer_stack(stack_switch::Job(std::addressof(work)));
    }
}

// For work that needs far more than a few kilobytes. A fiber whose stack is a local array lies within its thread's
// stack, and only unwinding tells the two apart, which takes microseconds.
template <typename Work>
void on_deep_layer_stack(Work&& work) {
    stack_switch::look_for_inner_fiber();
    on_layer_stack(work);
}

// Runs `work` on the stack that the application called with. This is for the application's own code, such as a
// messenger, which may switch fibers or check where its stack is.
template <typename Work>
void on_caller_stack(Work&& work) {
    stack_switch::to_caller_stack(stack_switch::Job(std::addressof(work)));
}

}  // namespace fencepost
