#pragma once

#include <array>
#include <utility>

#include "api/api.h"

namespace fencepost {

// Says whether a hash has come by lately. It forgets, so it can only thin out repeats.
class RepeatFilter {
  public:
    bool is_new(uint64_t hash) { return std::exchange(seen_[hash >> (64 - kBits)], hash) != hash; }

    // Hashing with a fresh seed makes it forget everything, at no cost.
    uint64_t fresh_seed() { return mix(scramble(++seeds_), 0); }

  private:
    static constexpr int kBits = 11;

    std::array<uint64_t, 1 << kBits> seen_{};
    uint64_t seeds_ = 0;
};

}  // namespace fencepost
