#include "shaders/planner.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace fencepost::shaders {
namespace {

const Linear kNotLinear{.known = false};
// An index is out of bounds wherever its signed and unsigned readings differ, so both will do.
constexpr Window kIndexWindow{std::numeric_limits<int32_t>::min(), std::numeric_limits<uint32_t>::max()};
constexpr Window kAnyIndex{0, std::numeric_limits<uint32_t>::max()};

std::vector<uint32_t> united(const std::vector<uint32_t>& a, const std::vector<uint32_t>& b) {
    std::vector<uint32_t> both;
    std::ranges::set_union(a, b, std::back_inserter(both));
    return both;
}

}  // namespace

Planner::Planner(const Trace& trace, Expressions& nodes, Budget& budget, Guards& guards, const Guard& guard,
                 uint32_t loop)
    : trace_(trace), nodes_(nodes), budget_(budget), guards_(guards), guard_(guard), loop_(loop) {
    // Guards on one id or iteration go first, so that what is derived from it has the narrower range.
    std::vector<Comparison> later;
    for (const Comparison& comparison : guard.comparisons) {
        Linear total = difference(comparison);
        if (comparison.is_needed && total.terms.size() == 1 && !variables_[total.terms[0].variable].is_derived) {
            add_guard(comparison, std::move(total));
        } else {
            later.push_back(comparison);
        }
    }
    for (const Comparison& comparison : later) {
        if (comparison.is_needed && nodes_.is_uniform(comparison.right)) name_sum(comparison.left);
        if (comparison.is_needed && nodes_.is_uniform(comparison.left)) name_sum(comparison.right);
        add_guard(comparison, difference(comparison));
    }
}

Linear Planner::linear(Value value) {
    if (nodes_.is_uniform(value)) return uniform(value);
    if (const auto found = definitions_.find(value); found != definitions_.end()) return found->second;
    if (const auto found = known_.find(value); found != known_.end()) return found->second;
    const Budget::Level level(budget_);
    Linear result = nodes_.width(value) > 1 ? compute(value) : kNotLinear;
    budget_.spend(8 + result.checks.size());
    if (result.terms.size() > Plan::kMostTerms) result = kNotLinear;
    return known_[value] = std::move(result);
}

Linear Planner::define(Step step, bool is_bounded) {
    Variable variable{is_bounded, step.kind >= StepKind::Sum};
    for (const Linear::Term& term : step.sum.terms) {
        variable.last_loop = std::max(variable.last_loop, variables_[term.variable].last_loop);
    }
    step.variable = variables_.size();
    variables_.push_back(variable);
    steps_.push_back(std::move(step));
    return {.terms = {{steps_.back().variable}}};
}

Linear Planner::free_variable(Window window, Value bound, bool is_bounded) {
    return define({.kind = StepKind::Free, .operand = bound, .window = window}, is_bounded);
}

bool Planner::is_bounded(const Linear& linear) const {
    return linear.known &&
           std::ranges::all_of(linear.terms, [&](const auto& term) { return variables_[term.variable].is_bounded; });
}

bool Planner::is_guarded_by(const Comparison& comparison) const {
    return std::ranges::find(guard_.comparisons, comparison) != guard_.comparisons.end();
}

Linear Planner::uniform(Value value) {
    const Node node = nodes_[value];
    if (const auto number = nodes_.constant_of(value)) return {.literal = static_cast<uint64_t>(*number)};
    if (const auto number = node.op == Op::Add ? nodes_.constant_of(node.b) : std::nullopt) {
        return {.base = nodes_.resized(node.a, 64, true), .literal = static_cast<uint64_t>(*number)};
    }
    return {.base = nodes_.resized(value, 64, true)};
}

Linear Planner::compute(Value value) {
    const Node node = nodes_[value];
    switch (node.op) {
        case Op::InvocationId:
            return definitions_[value] = define({.kind = StepKind::Id,
                                                 .operand = nodes_.constant(trace_.group_size[node.b]),
                                                 .id = static_cast<IdKind>(node.a),
                                                 .axis = node.b},
                                                true);
        case Op::Iteration:
            return iteration(node.a);
        case Op::Add:
        case Op::Subtract: {
            const Linear left = linear(node.a);
            return sum(left, scaled(linear(node.b), node.op == Op::Add ? kOne : nodes_.constant(~uint64_t{0})));
        }
        case Op::Multiply:
            if (nodes_.is_uniform(node.b)) return scaled(linear(node.a), nodes_.resized(node.b, 64, true));
            if (nodes_.is_uniform(node.a)) return scaled(linear(node.b), nodes_.resized(node.a, 64, true));
            return kNotLinear;
        case Op::ShiftLeft:
            if (!nodes_.is_uniform(node.b)) return kNotLinear;
            return scaled(
                linear(node.a),
                nodes_.resized(nodes_.make(node.op, node.width, nodes_.constant(1, node.width), node.b), 64, true));
        case Op::Select: {
            if (!nodes_.is_uniform(node.a)) return kNotLinear;
            const Linear first = linear(node.b);
            return chosen(node.a, first, linear(node.c));
        }
        case Op::Resize:
            return node.width <= nodes_.width(node.a) ? linear(node.a) : extended(node.a, true);
        case Op::ZeroExtend:
            return extended(node.a, false);
        case Op::Index:
        case Op::PointerStep:
            return index(node);
        default:
            return derived(value);
    }
}

Linear Planner::sum(const Linear& a, const Linear& b) {
    if (!a.known || !b.known) return kNotLinear;
    Linear result{true,    a.reaches_back || b.reaches_back, nodes_.add(a.base, b.base), a.literal + b.literal,
                  a.terms, united(a.checks, b.checks)};
    for (const Linear::Term& term : b.terms) {
        const auto at = std::ranges::lower_bound(result.terms, term.variable, {}, &Linear::Term::variable);
        if (at == result.terms.end() || at->variable != term.variable) {
            result.terms.insert(at, term);
        } else {
            at->factor = nodes_.add(at->factor, term.factor);
            if (at->factor == kZero) result.terms.erase(at);
        }
    }
    return result;
}

Linear Planner::scaled(Linear linear, Value factor) {
    if (!linear.known || factor == kOne) return linear;
    if (const auto number = nodes_.constant_of(factor)) {
        linear.literal *= static_cast<uint64_t>(*number);
    } else {
        linear.base = nodes_.add(linear.base, nodes_.constant(std::exchange(linear.literal, 0)));
    }
    linear.base = nodes_.multiply(linear.base, factor);
    for (Linear::Term& term : linear.terms) term.factor = nodes_.multiply(term.factor, factor);
    return linear;
}

Linear Planner::chosen(Value condition, const Linear& a, const Linear& b) {
    return sum(scaled(a, nodes_.make(Op::Select, 64, condition, kOne, kZero)),
               scaled(b, nodes_.make(Op::Select, 64, condition, kZero, kOne)));
}

Linear Planner::checked(Linear linear, Window window) {
    const bool is_plain_id = linear.terms.size() == 1 && linear.terms[0].factor == kOne && linear.base == kZero &&
                             linear.literal == 0 && window.most >= std::numeric_limits<int32_t>::max() &&
                             std::ranges::any_of(steps_, [&](const Step& step) {
                                 return step.kind == StepKind::Id && step.variable == linear.terms[0].variable;
                             });
    budget_.spend(steps_.size() / 16);
    if (!linear.known || is_plain_id) return linear;
    checks_.push_back({{.base = linear.base, .literal = linear.literal, .terms = linear.terms}, window});
    linear.checks.push_back(checks_.size() - 1);
    return linear;
}

// The value itself, not just modulo its width.
Linear Planner::extended(Value value, bool is_signed) {
    const unsigned width = nodes_.width(value);
    const Window window = Window::of(width, is_signed);
    if (nodes_.is_uniform(value)) {
        const Value wide = nodes_.resized(value, 64, is_signed);
        return width == 64 && !is_signed ? checked(uniform(wide), window) : uniform(wide);
    }
    Linear inner = linear(value);
    if (inner.known && !inner.reaches_back) return checked(std::move(inner), window);
    if (width > 32) return kNotLinear;
    return free_variable(window, kZero, width < 32);
}

Linear Planner::index(const Node& node) {
    Linear inner = linear(node.a);
    const unsigned width = nodes_.width(node.a);
    if (is_bounded(inner) && !inner.reaches_back) {
        return checked(std::move(inner), width == 32 ? kIndexWindow : Window::of(width, true));
    }
    if (node.op == Op::Index) return free_variable(kAnyIndex, node.b, node.b != kZero);
    Linear step = free_variable(kAnyIndex, kZero, false);
    step.reaches_back = node.b == kTrue;
    return step;
}

// Operations that keep a range within known bounds.
Linear Planner::derived(Value value) {
    const Node node = nodes_[value];
    if (operand_count(node.op) != 2 || node.width > 32) return kNotLinear;
    Value varying = node.a;
    Value fixed = node.b;
    if (node.op >= Op::And && nodes_.is_uniform(varying)) std::swap(varying, fixed);
    if (!nodes_.is_uniform(fixed)) return kNotLinear;
    const bool is_signed = node.op == Op::SignedDivide || node.op == Op::SignedRemainder ||
                           node.op == Op::SignedModulo || node.op == Op::SignedShiftRight || node.op == Op::SignedMin ||
                           node.op == Op::SignedMax;
    Step step{.operand = nodes_.resized(fixed, 64, is_signed), .window = Window::of(node.width, is_signed)};
    switch (node.op) {
        case Op::UnsignedShiftRight:
        case Op::SignedShiftRight:
            step.operand = nodes_.make(Op::ShiftLeft, 64, kOne, step.operand);
            [[fallthrough]];
        case Op::UnsignedDivide:
        case Op::SignedDivide:
            step.kind = StepKind::Quotient;
            break;
        case Op::UnsignedModulo:
        case Op::SignedRemainder:
        case Op::SignedModulo:
            step.kind = StepKind::Remainder;
            break;
        case Op::And:
            step.kind = StepKind::Mask;
            if (const auto mask = nodes_.constant_of(step.operand); mask && (*mask & (*mask + uint64_t{1})) == 0) {
                step.kind = StepKind::Remainder;
                step.operand = nodes_.add(step.operand, kOne);
            }
            break;
        case Op::UnsignedMin:
        case Op::SignedMin:
            step.kind = StepKind::Min;
            break;
        case Op::UnsignedMax:
        case Op::SignedMax:
            step.kind = StepKind::Max;
            break;
        default:
            return kNotLinear;
    }
    step.sum = linear(varying);
    if (!step.sum.known || step.sum.reaches_back) step.sum = free_variable(step.window, kZero, false);
    const bool was_bounded = is_bounded(step.sum);
    if (step.kind == StepKind::Quotient && was_bounded) {
        if (auto even = divided_evenly(step.sum, step.operand, node.width)) return *std::move(even);
    }
    const bool bounds = step.kind != StepKind::Quotient && step.kind != StepKind::Max;
    return definitions_[value] = define(std::move(step), was_bounded || bounds);
}

// (4 * id + b) / 4 is id + b / 4. HLSL's byte addresses become indices in this way.
std::optional<Linear> Planner::divided_evenly(const Linear& dividend, Value divisor, unsigned width) {
    const int64_t number = nodes_.constant_of(divisor).value_or(0);
    const auto is_multiple = [&](const Linear::Term& term) {
        return nodes_.constant_of(term.factor).value_or(1) % number == 0;
    };
    if (number <= 1 || !std::has_single_bit(static_cast<uint64_t>(number))) return std::nullopt;
    if (!std::ranges::all_of(dividend.terms, is_multiple)) return std::nullopt;
    // Where signed and unsigned division agree.
    Linear result = checked(dividend, Window::of(width - 1, false));
    const int shift = std::countr_zero(static_cast<uint64_t>(number));
    const auto divide = [&](Value part) { return nodes_.make(Op::SignedShiftRight, 64, part, nodes_.constant(shift)); };
    result.base = divide(nodes_.add(result.base, nodes_.constant(result.literal & (number - 1))));
    result.literal = static_cast<int64_t>(result.literal) >> shift;
    for (Linear::Term& term : result.terms) term.factor = divide(term.factor);
    return result;
}

Linear Planner::iteration(uint32_t loop) {
    uint32_t enclosing = loop_;
    for (; enclosing > loop; enclosing = trace_.loops[enclosing].parent) budget_.spend(1);
    // After a loop, this is only the iteration in which it ended.
    if (enclosing != loop) return kNotLinear;

    const size_t definition = steps_.size();
    Linear result = define({.kind = StepKind::Iteration}, false);
    const uint32_t variable = result.terms[0].variable;
    variables_[variable].last_loop = loop;
    definitions_[nodes_.leaf(Op::Iteration, 64, loop)] = result;

    const Guard repeat = guards_.to_repeat(trace_.loops[loop]);
    bool is_exact = repeat.enabled == kTrue && repeat.has_unknown == kFalse && repeat.has_loaded_bound == kFalse;
    bool ends = false;
    for (const Comparison& comparison : repeat.comparisons) {
        if (!comparison.is_needed) continue;
        const bool understood = end_loop(loop, variable, comparison, is_exact);
        ends |= understood;
        is_exact &= understood;
    }
    // If the site has such a comparison too, it can be tried here, on every iteration.
    for (const Comparison& comparison : repeat.comparisons) {
        if (comparison.is_needed) continue;
        is_exact &= is_guarded_by(comparison);
        if (is_guarded_by(comparison)) add_guard(comparison, difference(comparison));
    }
    variables_[variable].is_bounded = ends;
    steps_[definition].is_complete = is_exact && ends;
    // What was worked out meanwhile took the iterations as endless.
    known_.clear();
    return result;
}

bool Planner::end_loop(uint32_t loop, uint32_t variable, const Comparison& comparison, bool& is_exact) {
    if (comparison.when != kTrue || (comparison.op == Op::Equal && comparison.holds)) return false;
    Linear room = difference(comparison);
    const auto own = std::ranges::find(room.terms, variable, &Linear::Term::variable);
    if (own == room.terms.end()) return false;
    const Value change = own->factor;
    room.terms.erase(own);
    const auto moves = [&](const Linear::Term& term) { return variables_[term.variable].last_loop >= loop; };
    if (std::ranges::any_of(room.terms, moves)) return false;
    // If the count differs between invocations, only the test itself can tell which iterations each one has.
    is_exact &= room.terms.empty() || is_guarded_by(comparison);
    const auto kind = comparison.op == Op::Equal ? StepKind::RepeatWhileNotZero : StepKind::RepeatWhileNotNegative;
    steps_.push_back({.kind = kind, .variable = variable, .sum = std::move(room), .operand = change});
    return true;
}

// What is zero if the sides are equal, or not negative if an order holds.
Linear Planner::difference(const Comparison& comparison) {
    const bool is_signed = comparison.op != Op::UnsignedLess;
    const auto side = [&](Value value) {
        return nodes_.is_uniform(value) || linear(value).known ? extended(value, is_signed) : kNotLinear;
    };
    const Linear lesser = side(comparison.holds ? comparison.left : comparison.right);
    const Linear greater = side(comparison.holds ? comparison.right : comparison.left);
    Linear result = sum(greater, scaled(lesser, nodes_.constant(~uint64_t{0})));
    if (comparison.op != Op::Equal && comparison.holds) --result.literal;
    return result;
}

// Gives a guarded sum of several variables one of its own, so that a place that uses the sum sees the guard.
void Planner::name_sum(Value value) {
    for (Node node = nodes_[value]; node.op == Op::Add || node.op == Op::Subtract; node = nodes_[value]) {
        if (nodes_.is_uniform(node.b)) {
            value = node.a;
        } else if (nodes_.is_uniform(node.a)) {
            value = node.b;
        } else {
            break;
        }
    }
    Linear total = linear(value);
    if (total.terms.size() < 2 || total.reaches_back) return;
    const std::vector<uint32_t> checks = std::exchange(total.checks, {});
    Linear named = define({.kind = StepKind::Sum, .sum = std::move(total), .window = Window::of(64, true)}, true);
    named.checks = checks;
    definitions_[value] = std::move(named);
    known_.clear();
}

void Planner::add_guard(const Comparison& comparison, Linear difference) {
    if (!difference.known || difference.terms.size() > Plan::kMostTerms) {
        guard_.has_unknown = nodes_.either(guard_.has_unknown, comparison.when);
        return;
    }
    std::vector<Linear::Term> terms = std::exchange(difference.terms, {});
    if (terms.size() != 1) {
        terms = define({.kind = StepKind::Sum, .sum = {.terms = terms}, .window = Window::of(64, true)}, true).terms;
    }
    const auto kind = comparison.op != Op::Equal ? StepKind::NotNegative
                      : comparison.holds         ? StepKind::Zero
                                                 : StepKind::NotZero;
    steps_.push_back({kind, terms[0].variable, std::move(difference), terms[0].factor, comparison.when});
    steps_.back().is_needed = comparison.is_needed;
}

}  // namespace fencepost::shaders
