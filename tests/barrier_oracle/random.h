#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <random>

namespace fencepost::barrier_oracle {

// The standard's distributions differ between libraries, and a seed should mean one program everywhere.
class Random {
  public:
    explicit Random(uint64_t seed) : engine_(seed) {}

    int below(size_t limit) { return static_cast<int>(engine_() % limit); }
    int between(int least, int most) { return least + below(most - least + 1); }
    bool percent(int chance) { return below(100) < chance; }

    template <typename Items>
    auto& among(Items& items) {
        return items[below(std::size(items))];
    }
    template <typename Item>
    Item one_of(std::initializer_list<Item> items) {
        return items.begin()[below(items.size())];
    }
    // 0 if there is none.
    uint64_t bit_of(uint64_t bits) {
        if (bits == 0) return 0;
        for (int skipped = below(std::popcount(bits)); skipped > 0; --skipped) bits &= bits - 1;
        return bits & -bits;
    }

  private:
    std::mt19937_64 engine_;
};

}  // namespace fencepost::barrier_oracle
