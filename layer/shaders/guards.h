#pragma once

#include <set>
#include <tuple>
#include <vector>

#include "shaders/trace.h"

namespace fencepost::shaders {

// A comparison that depends on invocation ids or iterations.
struct Comparison {
    bool operator==(const Comparison&) const = default;
    bool operator<(const Comparison& other) const {
        return std::tie(op, left, right, holds, when, is_needed) <
               std::tie(other.op, other.left, other.right, other.holds, other.when, other.is_needed);
    }

    Op op = Op::Equal;
    Value left = 0;
    Value right = 0;
    bool holds = true;
    Value when = kTrue;     // uniform; if false, the comparison does not matter
    bool is_needed = true;  // otherwise it is one side of an `||`, and invocations that fail it may pass too
};

// What must hold for an invocation to get somewhere. The three values are uniform.
struct Guard {
    bool operator<(const Guard& other) const {
        return std::tie(enabled, has_unknown, has_loaded_bound, comparisons) <
               std::tie(other.enabled, other.has_unknown, other.has_loaded_bound, other.comparisons);
    }

    Value enabled = kTrue;
    Value has_unknown = kFalse;       // some further condition cannot be evaluated
    Value has_loaded_bound = kFalse;  // some further condition is `id < n`, with n in memory
    std::vector<Comparison> comparisons;
};

// Turns paths into guards. Paths that differ only in what is unknown share one.
class Guards {
  public:
    Guards(const Trace& trace, Expressions& nodes, Budget& budget);

    const Guard& of_path(uint32_t path);
    // What must hold in an iteration for there to be another.
    Guard to_repeat(const Loop& loop);

  private:
    void add(Guard& guard, Value condition);
    void assume(Guard& guard, Value condition, bool holds, Value when);
    void assume_either(Guard& guard, Value a, Value b, bool holds, Value when);
    void assume_comparison(Guard& guard, const Comparison& comparison);

    const Trace& trace_;
    Expressions& nodes_;
    Budget& budget_;
    std::set<Guard> distinct_;
    std::vector<const Guard*> by_path_;
    // Of the condition at hand.
    int parts_left_ = 0;
    bool is_needed_ = true;
};

}  // namespace fencepost::shaders
