#include "harness/fiber.h"

#include <sys/mman.h>
#include <ucontext.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" [[gnu::weak]] void __sanitizer_start_switch_fiber(void**, const void*, size_t);
extern "C" [[gnu::weak]] void __sanitizer_finish_switch_fiber(void*, const void**, size_t*);
extern "C" [[gnu::weak]] void __asan_unpoison_memory_region(const volatile void*, size_t);
extern "C" [[gnu::weak]] void* __tsan_get_current_fiber();
extern "C" [[gnu::weak]] void* __tsan_create_fiber(unsigned);
extern "C" [[gnu::weak]] void __tsan_destroy_fiber(void*);
extern "C" [[gnu::weak]] void __tsan_switch_to_fiber(void*, unsigned);
// NOLINTEND(bugprone-reserved-identifier)

namespace fencepost::test {
namespace {

constexpr size_t kGuard = 1 << 20;

thread_local Fiber* starting_fiber = nullptr;

bool announces() { return __sanitizer_start_switch_fiber != nullptr; }

}  // namespace

const size_t Fiber::kSmall = announces() || __tsan_create_fiber != nullptr ? 128 << 10 : 16 << 10;

struct Fiber::Contexts {
    static void start() {
        Fiber& self = *starting_fiber;
        Contexts& own = *self.contexts_;
        if (announces()) __sanitizer_finish_switch_fiber(nullptr, &own.outside_bottom, &own.outside_size);
        self.body_();
        self.yield();
    }

    ucontext_t inside{};
    ucontext_t outside{};
    const void* outside_bottom = nullptr;
    size_t outside_size = 0;
    void* tsan_inside = __tsan_create_fiber != nullptr ? __tsan_create_fiber(0) : nullptr;
    void* tsan_outside = nullptr;
};

Fiber::Fiber(std::function<void()> body, size_t size)
    : body_(std::move(body)),
      size_(size),
      bottom_(static_cast<char*>(mmap(nullptr, kGuard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) + kGuard),
      contexts_(std::make_unique<Contexts>()) {
    mprotect(bottom_, size_, PROT_READ | PROT_WRITE);
    getcontext(&contexts_->inside);
    contexts_->inside.uc_stack = {.ss_sp = bottom_, .ss_size = size_};
    makecontext(&contexts_->inside, Contexts::start, 0);
}

Fiber::~Fiber() {
    if (contexts_->tsan_inside != nullptr) __tsan_destroy_fiber(contexts_->tsan_inside);
    if (__asan_unpoison_memory_region != nullptr) __asan_unpoison_memory_region(bottom_, size_);
    munmap(bottom_ - kGuard, kGuard + size_);
}

void Fiber::resume() {
    Contexts& own = *contexts_;
    starting_fiber = this;
    void* frames = nullptr;
    if (announces()) __sanitizer_start_switch_fiber(&frames, bottom_, size_);
    if (own.tsan_inside != nullptr) {
        own.tsan_outside = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(own.tsan_inside, 0);
    }
    swapcontext(&own.outside, &own.inside);
    if (announces()) __sanitizer_finish_switch_fiber(frames, nullptr, nullptr);
}

void Fiber::yield() {
    Contexts& own = *contexts_;
    void* frames = nullptr;
    if (announces()) __sanitizer_start_switch_fiber(&frames, own.outside_bottom, own.outside_size);
    if (own.tsan_inside != nullptr) __tsan_switch_to_fiber(own.tsan_outside, 0);
    swapcontext(&own.inside, &own.outside);
    if (announces()) __sanitizer_finish_switch_fiber(frames, &own.outside_bottom, &own.outside_size);
}

}  // namespace fencepost::test
