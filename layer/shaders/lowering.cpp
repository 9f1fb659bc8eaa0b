#include "shaders/lowering.h"

#include <algorithm>
#include <utility>

namespace fencepost::shaders {
namespace {

struct TooLarge {};

uint8_t below(size_t limit, size_t number) {
    if (number >= limit) throw TooLarge{};
    return static_cast<uint8_t>(number);
}

class Lowering {
  public:
    Lowering(Plan& plan, const Planner& planner, const Trace& trace, Expressions& nodes)
        : plan_(plan), planner_(planner), trace_(trace), nodes_(nodes), numbers_(planner.variable_count(), kUnused) {}

    void run(const Target& target) {
        number_variables(target);
        // Unused operands name register 0.
        want(kZero, plan_.level);
        plan_.terms.reserve(kMostEntries);
        plan_.checks.reserve(kMostEntries);
        plan_.steps.reserve(planner_.steps().size());
        for (const Planner::Step& step : planner_.steps()) {
            if (numbers_[step.variable] != kUnused) add_step(step);
        }
        want(planner_.guard().enabled, plan_.enabled);
        want(planner_.guard().has_unknown, plan_.has_unknown);
        want(planner_.guard().has_loaded_bound, plan_.has_loaded_bound);
        want(target.level, plan_.level);
        want(target.anchor, plan_.anchor);
        add_target(target);
        find_complete_guards();
        assign_registers();
        plan_.terms.shrink_to_fit();
        plan_.checks.shrink_to_fit();
        plan_.steps.shrink_to_fit();
    }

  private:
    static constexpr uint8_t kUnused = 0xFF;
    static constexpr size_t kMostEntries = 96;  // of terms, and of checks

    struct Variable {
        uint32_t roots = 0;
        uint32_t sources = 0;  // a bit for each variable that it is derived from, however indirectly
        size_t definition = 0;
        IdKind id = IdKind::None;
    };

    void number_variables(const Target& target) {
        std::vector<bool> used(numbers_.size());
        bool grew = true;
        const auto use = [&](uint32_t variable) {
            grew |= !used[variable];
            used[variable] = true;
        };
        const auto use_sum = [&](const Linear& sum) {
            for (const Linear::Term& term : sum.terms) use(term.variable);
            for (const uint32_t check : sum.checks) {
                for (const Linear::Term& term : planner_.checks()[check].sum.terms) use(term.variable);
            }
        };
        use_sum(target.element);
        for (const Linear& coordinate : target.place) use_sum(coordinate);
        for (size_t round = 0; std::exchange(grew, false); ++round) {
            below(Plan::kMostVariables, round);
            for (auto step = planner_.steps().rbegin(); step != planner_.steps().rend(); ++step) {
                if (guards(step->kind)) use(step->variable);
                if (used[step->variable]) use_sum(step->sum);
            }
        }
        for (size_t i = 0, next = 0; i < used.size(); ++i) {
            if (used[i]) numbers_[i] = below(Plan::kMostVariables, next++);
        }
    }

    // The field must stay where it is until the registers are assigned.
    void want(Value value, Plan::Register& field) { wanted_.emplace_back(value, &field); }

    void add_sum(const Linear& linear, Plan::Sum& sum) {
        sum.terms.begin = plan_.terms.size();
        for (const Linear::Term& term : linear.terms) {
            below(kMostEntries, plan_.terms.size());
            const uint8_t variable = numbers_[term.variable];
            want(term.factor, plan_.terms.emplace_back(Plan::Term{variable}).factor);
            sum.independent &= (sum.roots & variables_[variable].roots) == 0;
            sum.roots |= variables_[variable].roots;
        }
        sum.terms.end = plan_.terms.size();
        sum.literal = static_cast<int32_t>(linear.literal);
        want(nodes_.add(linear.base, nodes_.constant(linear.literal - sum.literal)), sum.base);
    }

    // Those that differ only in their literal become one.
    Plan::Slice add_checks(const std::vector<uint32_t>& indices, uint32_t& roots) {
        std::vector<Planner::Check> merged;
        for (const uint32_t index : indices) {
            Planner::Check check = planner_.checks()[index];
            const auto literal = static_cast<int64_t>(check.sum.literal);
            if (literal > -Window::kFarthest && literal < Window::kFarthest) {
                check.window = {check.window.least - literal, check.window.most - literal};
                check.sum.literal = 0;
            }
            const auto same = std::ranges::find_if(merged, [&](const Planner::Check& other) {
                return other.sum.differs_only_in_literal(check.sum) && other.sum.literal == check.sum.literal;
            });
            if (same == merged.end()) {
                below(kMostEntries, plan_.checks.size() + merged.size());
                merged.push_back(std::move(check));
            } else {
                same->window = {std::max(same->window.least, check.window.least),
                                std::min(same->window.most, check.window.most)};
            }
        }
        const auto begin = static_cast<uint8_t>(plan_.checks.size());
        for (const Planner::Check& check : merged) {
            add_sum(check.sum, plan_.checks.emplace_back(Plan::Check{.window = check.window}).sum);
            roots |= plan_.checks.back().sum.roots;
        }
        return {begin, static_cast<uint8_t>(plan_.checks.size())};
    }

    // The three ids of an axis depend on each other, so they share two roots.
    static uint32_t id_roots(IdKind id, uint32_t axis) {
        const uint32_t parts = id == IdKind::Global ? 3 : id == IdKind::Local ? 1 : 2;
        return parts << (Plan::kMostVariables + 2 * axis);
    }

    void add_step(const Planner::Step& from) {
        Plan::Step& step = plan_.steps.emplace_back(Plan::Step{.kind = from.kind,
                                                               .variable = numbers_[from.variable],
                                                               .axis = static_cast<uint8_t>(from.axis),
                                                               .is_complete = from.is_complete,
                                                               .is_needed = from.is_needed,
                                                               .window = from.window});
        want(from.operand, step.operand);
        want(from.when, step.when);
        add_sum(from.sum, step.sum);
        step.checks = add_checks(from.sum.checks, step.roots);
        Variable& variable = variables_[step.variable];
        if (defines(step.kind)) {
            variable = {step.sum.roots, 0, plan_.steps.size() - 1, from.id};
            if (variable.roots == 0) variable.roots = 1U << step.variable;
            if (step.kind == StepKind::Id) variable.roots = id_roots(from.id, from.axis);
            for (const Linear::Term& term : from.sum.terms) {
                variable.sources |= 1U << numbers_[term.variable] | variables_[numbers_[term.variable]].sources;
            }
        }
        step.id = variable.id;
        step.roots |= variable.roots;
    }

    void add_target(const Target& target) {
        uint32_t ignored = 0;
        add_sum(target.element, plan_.element);
        plan_.element_checks = add_checks(target.element.checks, ignored);
        uint32_t roots = plan_.element.roots;
        std::vector<uint32_t> checks;
        for (size_t axis = 0; axis < target.place.size(); ++axis) {
            add_sum(target.place[axis], plan_.place[axis]);
            plan_.place_is_independent &= (roots & plan_.place[axis].roots) == 0;
            roots |= plan_.place[axis].roots;
            checks.insert(checks.end(), target.place[axis].checks.begin(), target.place[axis].checks.end());
        }
        plan_.place_checks = add_checks(checks, ignored);
        for (const Plan::Sum& sum : {plan_.element, plan_.place[0], plan_.place[1], plan_.place[2]}) {
            for (size_t i = sum.terms.begin; i < sum.terms.end; ++i) in_target_ |= 1U << plan_.terms[i].variable;
        }
    }

    // Narrowing a variable tells the whole story if every variable that shares a root with it is either one of its own
    // sources, which nothing else looks at, or is derived from it afterwards.
    void find_complete_guards() {
        uint32_t guarded_later = 0;
        for (size_t at = plan_.steps.size(); at-- > 0;) {
            Plan::Step& step = plan_.steps[at];
            if (!guards(step.kind)) continue;
            const Variable& own = variables_[step.variable];
            step.is_complete = (own.sources & (in_target_ | guarded_later)) == 0;
            guarded_later |= 1U << step.variable;
            for (uint32_t i = 0; i < variables_.size(); ++i) {
                const Variable& other = variables_[i];
                if (i == step.variable || (other.roots & own.roots) == 0 || (own.sources >> i & 1) != 0) continue;
                step.is_complete &= (other.sources >> step.variable & 1) != 0 && other.definition > at &&
                                    !bypasses(other, step.variable);
            }
        }
    }

    // Whether `user` takes one of the variable's sources other than through the variable.
    bool bypasses(const Variable& user, uint8_t variable) const {
        const Plan::Slice terms = plan_.steps[user.definition].sum.terms;
        return std::any_of(
            plan_.terms.begin() + terms.begin, plan_.terms.begin() + terms.end,
            [&](const Plan::Term& term) { return (variables_[variable].sources >> term.variable & 1) != 0; });
    }

    // Numbers are kept sign-extended, so some operations do nothing.
    Value essence(Value value) const {
        const Node node = nodes_[value];
        const bool extends = node.op == Op::Resize || node.op == Op::Index || node.op == Op::PointerStep;
        return extends && node.width >= nodes_.width(node.a) ? essence(node.a) : value;
    }

    // Lists operands before their users.
    void collect(Value value) {
        value = essence(value);
        const Node node = nodes_[value];
        // What is too deep to keep has no value.
        if (const auto number = node.traits != 0 ? std::optional(kNoValue) : nodes_.constant_of(value)) {
            if (std::ranges::find(plan_.constants, *number) == plan_.constants.end())
                plan_.constants.push_back(*number);
        } else if (std::ranges::find(computed_, value) == computed_.end()) {
            const Value operands[] = {node.a, node.b, node.c};
            for (const Value operand : std::span(operands, operand_count(node.op))) collect(operand);
            computed_.push_back(value);
        }
        below(Plan::kMostRegisters, plan_.constants.size() + computed_.size());
    }

    Plan::Register register_of(Value value) const {
        value = essence(value);
        if (const auto number = nodes_.is_uniform(value) ? nodes_.constant_of(value) : std::optional(kNoValue)) {
            return std::ranges::find(plan_.constants, *number) - plan_.constants.begin();
        }
        return plan_.constants.size() + (std::ranges::find(computed_, value) - computed_.begin());
    }

    void assign_registers() {
        for (const auto& [value, field] : wanted_) collect(value);
        for (const auto& [value, field] : wanted_) *field = register_of(value);
        plan_.operations.reserve(computed_.size());
        for (const Value value : computed_) {
            const Node node = nodes_[value];
            const int operands = operand_count(node.op);
            Plan::Operation operation{node.op, node.width,
                                      operands > 0 ? register_of(node.a) : static_cast<uint8_t>(node.a)};
            if (operands > 1) operation.b = register_of(node.b);
            if (operands > 2) operation.c = register_of(node.c);
            if (node.op == Op::Size) {
                const UsedBinding& binding = trace_.resources[node.b].binding;
                operation.b = plan_.measured.size();
                operation.c = node.c;
                plan_.measured.emplace_back(binding.set, binding.binding);
            }
            plan_.operations.push_back(operation);
        }
    }

    Plan& plan_;
    const Planner& planner_;
    const Trace& trace_;
    Expressions& nodes_;
    std::vector<uint8_t> numbers_;  // of the planner's variables in the plan
    std::array<Variable, Plan::kMostVariables> variables_;
    uint32_t in_target_ = 0;
    std::vector<std::pair<Value, Plan::Register*>> wanted_;
    std::vector<Value> computed_;
};

}  // namespace

std::optional<Plan> lower(Plan plan, const Target& target, const Planner& planner, const Trace& trace,
                          Expressions& nodes, Budget& budget) {
    budget.spend(64 + planner.steps().size());
    try {
        Lowering(plan, planner, trace, nodes).run(target);
        return plan;
    } catch (const TooLarge&) {
        return std::nullopt;
    }
}

}  // namespace fencepost::shaders
