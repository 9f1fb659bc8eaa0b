#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "shaders/guards.h"
#include "shaders/plan.h"

namespace fencepost::shaders {

// base + literal + the sum of factor * variable, in true integers. It equals the value that it stands for, modulo that
// value's width, provided that its checks pass. The base and the factors are uniform, and of 64 bits.
struct Linear {
    struct Term {
        bool operator==(const Term&) const = default;

        uint32_t variable = 0;
        Value factor = kOne;
    };

    bool differs_only_in_literal(const Linear& other) const {
        return known == other.known && base == other.base && terms == other.terms;
    }

    bool known = true;
    bool reaches_back = false;  // it stands for lower values too
    Value base = kZero;
    uint64_t literal = 0;
    std::vector<Term> terms;       // by variable
    std::vector<uint32_t> checks;  // in order
};

// Writes the values at one place in a shader as sums of variables, and lists the steps that find the variables' ranges.
class Planner {
  public:
    struct Check {
        Linear sum;
        Window window;
    };
    // As in Plan.
    struct Step {
        StepKind kind{};
        uint32_t variable = 0;
        Linear sum;
        Value operand = kZero;
        Value when = kTrue;
        Window window;
        IdKind id{};
        uint32_t axis = 0;
        bool is_complete = false;
        bool is_needed = true;
    };

    Planner(const Trace& trace, Expressions& nodes, Budget& budget, Guards& guards, const Guard& guard, uint32_t loop);

    Linear linear(Value value);

    const Guard& guard() const { return guard_; }
    const std::vector<Step>& steps() const { return steps_; }
    const std::vector<Check>& checks() const { return checks_; }
    size_t variable_count() const { return variables_.size(); }

  private:
    struct Variable {
        bool is_bounded = true;
        bool is_derived = false;
        uint32_t last_loop = 0;  // the innermost whose iteration it depends on
    };

    Linear define(Step step, bool is_bounded);
    Linear free_variable(Window window, Value bound, bool is_bounded);
    Linear uniform(Value value);
    Linear compute(Value value);
    Linear sum(const Linear& a, const Linear& b);
    Linear scaled(Linear linear, Value factor);
    Linear chosen(Value condition, const Linear& a, const Linear& b);
    Linear checked(Linear linear, Window window);
    Linear extended(Value value, bool is_signed);
    Linear index(const Node& node);
    Linear derived(Value value);
    std::optional<Linear> divided_evenly(const Linear& dividend, Value divisor, unsigned width);
    Linear iteration(uint32_t loop);
    bool end_loop(uint32_t loop, uint32_t variable, const Comparison& comparison, bool& is_exact);
    Linear difference(const Comparison& comparison);
    void name_sum(Value value);
    void add_guard(const Comparison& comparison, Linear difference);
    bool is_bounded(const Linear& linear) const;
    bool is_guarded_by(const Comparison& comparison) const;

    const Trace& trace_;
    Expressions& nodes_;
    Budget& budget_;
    Guards& guards_;
    Guard guard_;
    const uint32_t loop_;

    std::vector<Variable> variables_;
    std::vector<Step> steps_;
    std::vector<Check> checks_;
    std::unordered_map<Value, Linear> definitions_;  // of the values that have a variable of their own
    std::unordered_map<Value, Linear> known_;
};

}  // namespace fencepost::shaders
