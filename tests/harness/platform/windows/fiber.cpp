#include "harness/fiber.h"

#include <malloc.h>
#include <windows.h>

namespace fencepost::test {

const size_t Fiber::kSmall = 16 << 10;

struct Fiber::Contexts {
    // The system gives a fiber more than it asks for, so the body starts where only that much is left.
    static void WINAPI start(void* fiber) {
        Fiber& self = *static_cast<Fiber*>(fiber);
        self.bottom_ = static_cast<char*>(reinterpret_cast<const NT_TIB*>(NtCurrentTeb())->StackLimit);
        const char* here = static_cast<char*>(__builtin_frame_address(0));
        [[maybe_unused]] void* volatile spent = _alloca(here - (self.bottom_ + self.size_));
        self.body_();
        self.yield();
    }

    void* inside = nullptr;
    void* outside = nullptr;
};

Fiber::Fiber(std::function<void()> body, size_t size)
    : body_(std::move(body)), size_(size), contexts_(std::make_unique<Contexts>()) {
    // All of it is committed, so that it cannot grow.
    constexpr size_t kGrain = 1 << 20;
    const size_t whole = (size / kGrain + 1) * kGrain;
    contexts_->inside = CreateFiberEx(whole, whole, FIBER_FLAG_FLOAT_SWITCH, Contexts::start, this);
}

Fiber::~Fiber() { DeleteFiber(contexts_->inside); }

void Fiber::resume() {
    const bool was_fiber = IsThreadAFiber() != 0;
    contexts_->outside = was_fiber ? GetCurrentFiber() : ConvertThreadToFiberEx(nullptr, FIBER_FLAG_FLOAT_SWITCH);
    SwitchToFiber(contexts_->inside);
    if (!was_fiber) ConvertFiberToThread();
}

void Fiber::yield() { SwitchToFiber(contexts_->outside); }

}  // namespace fencepost::test
