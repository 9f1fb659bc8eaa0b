#pragma once

#include <ostream>

#include "barrier_oracle/generator.h"

namespace fencepost::barrier_oracle {

// What the programs of a run contained. Agreement means little if the generator has drifted to a few kinds.
class Mix {
  public:
    Mix();
    void add(const Case& one, const Rules& reported);
    void print(std::ostream& output) const;
    // Every feature in legal and in buggy programs, every rule on both sides, and a third or more of each verdict.
    bool is_healthy() const;

  private:
    struct Count {
        uint64_t legal = 0;
        uint64_t buggy = 0;
    };

    Count programs_;
    uint64_t commands_ = 0;
    std::vector<Count> features_;
    std::array<uint64_t, kRules> found_{};
    std::array<uint64_t, kRules> reported_{};
};

}  // namespace fencepost::barrier_oracle
