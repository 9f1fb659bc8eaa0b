#pragma once

#include <functional>
#include <memory>

namespace fencepost::test {

// Runs a function on a small stack with a guard below it, as job systems do. Any thread may resume it.
class Fiber {
  public:
    // 16 KB, or more for instrumented code, which has far larger frames.
    static const size_t kSmall;

    explicit Fiber(std::function<void()> body, size_t size = kSmall);
    Fiber(const Fiber&) = delete;
    Fiber& operator=(const Fiber&) = delete;
    ~Fiber();

    // Returns when the body ends or yields. One that has ended must not be resumed.
    void resume();
    void yield();

    bool is_current() const {
        const auto* here = static_cast<const char*>(__builtin_frame_address(0));
        return here >= bottom_ && here < bottom_ + size_;
    }

    // The most that it has needed so far.
    [[gnu::no_sanitize_address]] size_t bytes_used() const {
        size_t untouched = 0;
        while (untouched < size_ && bottom_[untouched] == 0) ++untouched;
        return size_ - untouched;
    }

  private:
    struct Contexts;

    std::function<void()> body_;
    size_t size_;
    char* bottom_ = nullptr;
    std::unique_ptr<Contexts> contexts_;
};

}  // namespace fencepost::test
