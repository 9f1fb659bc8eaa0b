#pragma once

#include <atomic>
#include <cstdint>

namespace fencepost {

// Dates the changes that can invalidate a recording, and the recorded commands between them. The value is odd from a
// change until it is next observed, so a run of changes, or of observations, writes to it only once.
class Epoch {
  public:
    static constexpr uint64_t kNever = ~uint64_t{0};

    uint64_t current() const { return value_.load(); }

    // Every later change has a greater value.
    uint64_t observe() {
        uint64_t value = current();
        while ((value & 1) != 0 && !value_.compare_exchange_weak(value, value + 1)) {
        }
        return value + (value & 1);
    }

    uint64_t change() {
        const uint64_t value = current();
        return ((value & 1) != 0 ? value : value_.fetch_or(1)) | 1;
    }

  private:
    alignas(64) std::atomic<uint64_t> value_{0};
};

}  // namespace fencepost
