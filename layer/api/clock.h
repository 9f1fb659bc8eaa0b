#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace fencepost {

// A position in one lane's submission order. Every batch, command buffer and recorded command has its own.
using Tick = uint64_t;

// With tick 0, a point that precedes everything.
struct Point {
    uint32_t lane = 0;
    Tick tick = 0;

    explicit operator bool() const { return tick != 0; }
    bool operator==(const Point&) const = default;
};

// A vector clock: for each lane, the tick up to which all its work has finished.
class Clock {
  public:
    Tick operator[](uint32_t lane) const { return lane < ticks_.size() ? ticks_[lane] : 0; }
    bool covers(Point point) const { return (*this)[point.lane] >= point.tick; }

    bool covers(const Clock& other) const {
        for (uint32_t lane = 0; lane < other.ticks_.size(); ++lane) {
            if ((*this)[lane] < other.ticks_[lane]) return false;
        }
        return true;
    }

    void join(Point point) {
        if (point.lane >= ticks_.size()) ticks_.resize(point.lane + 1);
        ticks_[point.lane] = std::max(ticks_[point.lane], point.tick);
    }
    void join(const Clock& other) {
        if (other.ticks_.size() > ticks_.size()) ticks_.resize(other.ticks_.size());
        for (size_t lane = 0; lane < other.ticks_.size(); ++lane) {
            ticks_[lane] = std::max(ticks_[lane], other.ticks_[lane]);
        }
    }
    void clear() { std::ranges::fill(ticks_, 0); }

  private:
    std::vector<Tick> ticks_;
};

}  // namespace fencepost
