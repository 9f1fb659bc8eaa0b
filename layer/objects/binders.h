#pragma once

#include "record/recording.h"

namespace fencepost {

// Which recordings have bound a descriptor set. Most sets that are freed or rewritten often have been bound by just
// one, and once that is reset, changing the set concerns no other thread. Thread-safe.
class Binders {
  public:
    void clear() { binder_.store(0, std::memory_order_relaxed); }

    void add(const Recording& recording) {
        const uint64_t ours = Handle(&recording).value | uint64_t{recording.version()} << kAddressBits;
        uint64_t known = binder_.load(std::memory_order_relaxed);
        if (known == ours || known == kSeveral) [[likely]] {
            return;
        }
        if (!is_gone(known) || !binder_.compare_exchange_strong(known, ours)) binder_ = kSeveral;
    }

    bool are_all_reset() const { return is_gone(binder_.load()); }

  private:
    static constexpr int kAddressBits = 48;
    static constexpr uint64_t kSeveral = 1;

    static bool is_gone(uint64_t binder) {
        if (binder <= kSeveral) return binder == 0;
        const auto* recording = Handle(binder & ((uint64_t{1} << kAddressBits) - 1)).as<const Recording*>();
        return static_cast<uint16_t>(recording->version()) != binder >> kAddressBits;
    }

    std::atomic<uint64_t> binder_{0};  // a recording's address, and the low bits of its version
};

}  // namespace fencepost
