#pragma once

#include <algorithm>
#include <array>

#include "platform/lock.h"

namespace fencepost::rules {

// A call after which another thread has used the same object.
struct Suspect {
    Relaxed<uint64_t> key;
    Relaxed<uint64_t> partners;   // one bit for each call site that has come next
    Relaxed<Nanoseconds> gap;     // until the other thread came
    Relaxed<Nanoseconds> effort;  // spent on it so far; those with the least go first
    Relaxed<Nanoseconds> not_before;
    Relaxed<uint32_t> tries;
};

// A cache with no lock: a lost or mixed-up entry costs a try, never a verdict.
class SuspectTable {
  public:
    Suspect* find(uint64_t key) {
        Suspect* ways = ways_of(key);
        Suspect* found = std::find_if(ways, ways + kWays, [&](const Suspect& each) { return each.key == key; });
        return found != ways + kWays ? found : nullptr;
    }

    Suspect& find_or_add(uint64_t key) {
        if (Suspect* known = find(key)) return *known;
        Suspect* ways = ways_of(key);
        Suspect* stalest = std::min_element(ways, ways + kWays, [](const Suspect& a, const Suspect& b) {
            return a.not_before.get() < b.not_before.get();
        });
        return *stalest = {.key = key};
    }

    Nanoseconds effort_on(uint64_t key) {
        const Suspect* suspect = find(key);
        return suspect != nullptr ? suspect->effort.get() : Nanoseconds{};
    }

  private:
    static constexpr size_t kSlots = 8192;
    static constexpr size_t kWays = 4;

    Suspect* ways_of(uint64_t key) { return &slots_[(key >> 32) % (kSlots / kWays) * kWays]; }

    std::array<Suspect, kSlots> slots_{};
};

}  // namespace fencepost::rules
