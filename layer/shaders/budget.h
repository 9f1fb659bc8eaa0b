#pragma once

#include <cstddef>
#include <cstdint>

namespace fencepost::shaders {

// Thrown when a shader is malformed, or needs too much work.
struct Unreadable {};

inline void require(bool condition) {
    if (!condition) throw Unreadable{};
}

// Bounds the time, memory and stack spent on one shader. It counts work, so the outcome is the same on every machine.
class Budget {
  public:
    // One level of recursion, for as long as it lives.
    class Level {
      public:
        explicit Level(Budget& budget) : budget_(budget) {
            budget.spend(1);
            require(budget.depth_ < kDeepest);
            ++budget.depth_;
        }
        Level(const Level&) = delete;
        Level& operator=(const Level&) = delete;
        ~Level() { --budget_.depth_; }

      private:
        Budget& budget_;
    };

    // A unit is about the work of following one instruction.
    void spend(size_t units) {
        require(units <= left_);
        left_ -= units;
    }

  private:
    static constexpr uint32_t kDeepest = 200;

    size_t left_ = 2'000'000;
    uint32_t depth_ = 0;
};

}  // namespace fencepost::shaders
