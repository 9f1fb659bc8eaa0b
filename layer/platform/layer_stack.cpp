#include "platform/layer_stack.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "platform/compiler.h"
#include "platform/stack_crossing.h"

namespace fencepost::stack_switch {

constinit thread_local Room room FENCEPOST_FAST_TLS;

namespace {

constexpr size_t kPromisedBytes = size_t{1} << 20;
constexpr size_t kKeptStacks = 64;

struct alignas(64) LayerStack {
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
constinit thread_local ThreadState state FENCEPOST_FAST_TLS;

// Not inlined: a fiber may come back on another thread, and compilers reuse the address of a thread_local.
FENCEPOST_NOINLINE void now_on(LayerStack* stack) {
    state.current = stack;
    room = stack != nullptr ? Room{stack->own.bottom, kStackBytes} : state.own_room;
}

// A thread with a large stack stays on it: garbage collectors that stop threads by signal expect to find them there.
void measure_own_stack() {
    state.measured = true;
    const Extent own = stack_of_thread(state.current != nullptr ? state.current->caller : Extent{});
    // With no limit on its size, the main thread's stack is said to reach down to the heap, which may grow into it.
    const size_t trusted = std::min(own.top - own.bottom, kStackBytes);
    if (trusted <= kPromisedBytes) return;
    state.own_room = {own.top - trusted + kPromisedBytes, trusted - kPromisedBytes};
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
        if (spare_.own.bottom != 0) unmap_stack(spare_.own);
    }

    void run(Job job) {
        LayerStack& stack = *stack_;
        if (stack.own.bottom == 0) stack.own = map_stack();
        if (stack.own.bottom == 0) return job.run(job.work);
        now_on(&stack);
        cross(job, Towards::Layer, stack.own.top, stack.caller_left_at, stack.caller, stack.own);
    }

  private:
    LayerStack spare_;
    LayerStack* stack_;
};

}  // namespace

std::exception_ptr Job::run_and_catch() const noexcept try {
    run(work);
    return nullptr;
} catch (...) {
    return std::current_exception();
}

void to_layer_stack(Job job) {
    if (state.measured) return Borrowed().run(job);
    auto measure = [] { measure_own_stack(); };
    Borrowed().run(Job(&measure));
    on_layer_stack([&] { job.run(job.work); });
}

void look_for_inner_fiber() {
    if (state.current != nullptr || (state.measured && state.own_room.size == 0) || !unwinds_like_a_fiber()) return;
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
    cross(job, Towards::Caller, stack->caller_left_at, left_at, stack->own, stack->caller);
}

}  // namespace fencepost::stack_switch
