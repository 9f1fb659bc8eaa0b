#pragma once

#include <sys/mman.h>
#include <ucontext.h>

#include <functional>
#include <utility>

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

// Runs a function on a small stack with a guard below it, as job systems do. Any thread may resume it.
class Fiber {
  public:
    // Instrumented code has far larger frames.
    static inline const size_t kSmall =
        __sanitizer_start_switch_fiber != nullptr || __tsan_create_fiber != nullptr ? 128 << 10 : 16 << 10;

    explicit Fiber(std::function<void()> body, size_t size = kSmall)
        : body_(std::move(body)),
          size_(size),
          memory_(static_cast<char*>(mmap(nullptr, kGuard + size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
        mprotect(memory_ + kGuard, size_, PROT_READ | PROT_WRITE);
        getcontext(&inside_);
        inside_.uc_stack = {.ss_sp = memory_ + kGuard, .ss_size = size_};
        makecontext(&inside_, start, 0);
    }
    Fiber(const Fiber&) = delete;
    Fiber& operator=(const Fiber&) = delete;
    ~Fiber() {
        if (tsan_inside_ != nullptr) __tsan_destroy_fiber(tsan_inside_);
        if (__asan_unpoison_memory_region != nullptr) __asan_unpoison_memory_region(memory_ + kGuard, size_);
        munmap(memory_, kGuard + size_);
    }

    // Returns when the body ends or yields. One that has ended must not be resumed.
    void resume() {
        starting_ = this;
        void* frames = nullptr;
        if (announces()) __sanitizer_start_switch_fiber(&frames, memory_ + kGuard, size_);
        if (tsan_inside_ != nullptr) {
            tsan_outside_ = __tsan_get_current_fiber();
            __tsan_switch_to_fiber(tsan_inside_, 0);
        }
        swapcontext(&outside_, &inside_);
        if (announces()) __sanitizer_finish_switch_fiber(frames, nullptr, nullptr);
    }

    void yield() {
        void* frames = nullptr;
        if (announces()) __sanitizer_start_switch_fiber(&frames, outside_bottom_, outside_size_);
        if (tsan_inside_ != nullptr) __tsan_switch_to_fiber(tsan_outside_, 0);
        swapcontext(&inside_, &outside_);
        if (announces()) __sanitizer_finish_switch_fiber(frames, &outside_bottom_, &outside_size_);
    }

    bool is_current() const {
        const auto* here = static_cast<const char*>(__builtin_frame_address(0));
        return here >= memory_ && here < memory_ + kGuard + size_;
    }

    // The most that it has needed so far.
    [[gnu::no_sanitize_address]] size_t bytes_used() const {
        size_t untouched = 0;
        while (untouched < size_ && memory_[kGuard + untouched] == 0) ++untouched;
        return size_ - untouched;
    }

  private:
    static constexpr size_t kGuard = 1 << 20;

    static bool announces() { return __sanitizer_start_switch_fiber != nullptr; }
    static void start() {
        Fiber& self = *starting_;
        if (announces()) __sanitizer_finish_switch_fiber(nullptr, &self.outside_bottom_, &self.outside_size_);
        self.body_();
        self.yield();
    }

    static inline thread_local Fiber* starting_ = nullptr;
    std::function<void()> body_;
    size_t size_;
    char* memory_;
    ucontext_t inside_{};
    ucontext_t outside_{};
    const void* outside_bottom_ = nullptr;
    size_t outside_size_ = 0;
    void* tsan_inside_ = __tsan_create_fiber != nullptr ? __tsan_create_fiber(0) : nullptr;
    void* tsan_outside_ = nullptr;
};

}  // namespace fencepost::test
