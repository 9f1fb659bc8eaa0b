#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

// MinGW's std::latch, std::barrier, semaphores and atomic waits lose wake-ups: they test and notify outside their
// mutex.
namespace fencepost::test {

class Latch {
  public:
    void open() {
        const std::lock_guard lock(mutex_);
        is_open_ = true;
        opened_.notify_all();
    }
    void wait() {
        std::unique_lock lock(mutex_);
        opened_.wait(lock, [&] { return is_open_; });
    }

  private:
    std::mutex mutex_;
    std::condition_variable opened_;
    bool is_open_ = false;
};

// Threads meet here again and again. The last to arrive runs `between_rounds` before any goes on.
class Meeting {
  public:
    explicit Meeting(
        int threads, std::function<void()> between_rounds = [] {})
        : threads_(threads), between_rounds_(std::move(between_rounds)) {}

    void arrive_and_wait() {
        std::unique_lock lock(mutex_);
        const int round = arrivals_++ / threads_;
        if (arrivals_ % threads_ != 0) return complete_.wait(lock, [&] { return arrivals_ / threads_ > round; });
        between_rounds_();
        complete_.notify_all();
    }

  private:
    std::mutex mutex_;
    std::condition_variable complete_;
    int threads_;
    int arrivals_ = 0;
    std::function<void()> between_rounds_;
};

}  // namespace fencepost::test
