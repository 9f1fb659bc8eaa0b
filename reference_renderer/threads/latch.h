// As std::latch, which loses wake-ups in MinGW's library.
#pragma once

#include <atomic>
#include <cstdint>

#include "platform/system.h"

namespace renderer {

class Latch {
  public:
    explicit Latch(uint32_t count) : count_(count) {}

    void count_down() {
        if (count_.fetch_sub(1) == 1) wake_sleepers(count_);
    }

    bool try_wait() const { return count_ == 0; }

    void wait() const {
        for (uint32_t count = count_; count != 0; count = count_) sleep_while_equal(count_, count);
    }

  private:
    std::atomic<uint32_t> count_;
};

}  // namespace renderer
