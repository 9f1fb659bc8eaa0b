#pragma once

#include <atomic>

#include "api/api.h"

namespace fencepost {

// Which recordings have bound a descriptor set. Most sets that are freed or rewritten often have been bound by just
// one, and once that is reset, changing the set concerns no other thread. Thread-safe.
class BoundBy {
  public:
    // A recording is known by its state word, which is never freed and whose upper half changes with each reset.
    using RecordingState = std::atomic<uint64_t>;

    void clear() { recording_.store(0, std::memory_order_relaxed); }
    void add(const RecordingState& state) {
        const uint64_t ours = Handle(&state).value | version_of(state) << kAddressBits;
        uint64_t known = recording_.load(std::memory_order_relaxed);
        if (known == ours || known == kSeveral) [[likely]] {
            return;
        }
        if (!is_gone(known) || !recording_.compare_exchange_strong(known, ours)) recording_ = kSeveral;
    }
    bool are_all_reset() const { return is_gone(recording_.load()); }

  private:
    static constexpr int kAddressBits = 48;
    static constexpr uint64_t kSeveral = 1;

    static uint64_t version_of(const RecordingState& state) {
        return static_cast<uint16_t>(state.load(std::memory_order_acquire) >> 32);
    }
    static bool is_gone(uint64_t recording) {
        if (recording <= kSeveral) return recording == 0;
        const auto* state = Handle(recording & ((uint64_t{1} << kAddressBits) - 1)).as<const RecordingState*>();
        return version_of(*state) != recording >> kAddressBits;
    }

    std::atomic<uint64_t> recording_{0};  // the address of its state, and the low bits of its version
};

}  // namespace fencepost
