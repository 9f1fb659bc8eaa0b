#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "platform/compiler.h"

namespace fencepost {

// Bounds that keep the layer's cost down, and past which a finding can be lost.
enum class Cap : uint8_t {
    ExcusedBatches,
    RecordsMetByInexact,
    StripeRounds,
    BoundSets,
    PushedDescriptors,
    DynamicOffsets,
    VertexInputs,
    PushConstants,
    Attachments,
    SwapchainImages,
    EventCommands,
    HangProbes,
    Count,
};

// The caps that one device has reached. For any thread, under any lock.
class Caps {
  public:
    // While it lasts, code on this thread that knows of no device reaches these. It may be nested.
    class InUse {
      public:
        explicit InUse(Caps& caps) : outer_(std::exchange(in_use_, &caps)) {}
        InUse(const InUse&) = delete;
        InUse& operator=(const InUse&) = delete;
        ~InUse() { in_use_ = outer_; }

      private:
        Caps* outer_;
    };

    static constexpr uint32_t bit_of(Cap cap) { return 1U << static_cast<uint32_t>(cap); }
    static Caps* in_use() { return in_use_; }

    // The note follows at the next submit, or when the device ends.
    FENCEPOST_COLD void reach(Cap cap) {
        if ((reached() & bit_of(cap)) == 0) reached_.fetch_or(bit_of(cap), std::memory_order_relaxed);
    }
    uint32_t reached() const { return reached_.load(std::memory_order_relaxed); }

    // The lesser of the two.
    template <typename Count>
    Count limit(Count count, uint64_t most, Cap cap) {
        if (count <= most) [[likely]] {
            return count;
        }
        reach(cap);
        return static_cast<Count>(most);
    }

  private:
    static inline thread_local Caps* in_use_ FENCEPOST_FAST_TLS = nullptr;

    std::atomic<uint32_t> reached_{0};
};

// For the device that this thread is working on. A recorded command sets none, and must name its device's caps.
FENCEPOST_COLD inline void reach(Cap cap) {
    if (Caps* caps = Caps::in_use()) caps->reach(cap);
}

}  // namespace fencepost
