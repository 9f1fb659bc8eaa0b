#include "shaders/guards.h"

#include <algorithm>
#include <utility>

namespace fencepost::shaders {
namespace {

constexpr size_t kMostComparisons = 16;
constexpr int kMostParts = 64;

}  // namespace

Guards::Guards(const Trace& trace, Expressions& nodes, Budget& budget)
    : trace_(trace), nodes_(nodes), budget_(budget), by_path_(trace.paths.size()) {
    by_path_[0] = &*distinct_.emplace().first;
}

const Guard& Guards::of_path(uint32_t path) {
    std::vector<uint32_t> missing;
    for (uint32_t at = path; by_path_[at] == nullptr; at = trace_.paths[at].parent) missing.push_back(at);
    for (auto at = missing.rbegin(); at != missing.rend(); ++at) {
        Guard guard = *by_path_[trace_.paths[*at].parent];
        add(guard, trace_.paths[*at].condition);
        by_path_[*at] = &*distinct_.insert(std::move(guard)).first;
    }
    return *by_path_[path];
}

Guard Guards::to_repeat(const Loop& loop) {
    Guard guard;
    uint32_t at = loop.repeat_path;
    for (; at > loop.entry_path; at = trace_.paths[at].parent) add(guard, trace_.paths[at].condition);
    require(at == loop.entry_path);
    return guard;
}

void Guards::add(Guard& guard, Value condition) {
    budget_.spend(4);
    parts_left_ = kMostParts;
    assume(guard, condition, true, kTrue);
}

void Guards::assume(Guard& guard, Value condition, bool holds, Value when) {
    if (when == kFalse) return;
    budget_.spend(1);
    const Node node = nodes_[condition];

    if (nodes_.is_uniform(condition)) {
        const Value fails = nodes_.both(when, holds ? nodes_.negation(condition) : condition);
        if (is_needed_) {
            guard.enabled = nodes_.both(guard.enabled, nodes_.negation(fails));
        } else {
            guard.has_unknown = nodes_.either(guard.has_unknown, fails);
        }
        return;
    }
    switch (--parts_left_ > 0 && node.width == 1 ? node.op : Op::Unknown) {
        case Op::Not:
            return assume(guard, node.a, !holds, when);
        case Op::And:
        case Op::Or:
            if ((node.op == Op::And) == holds) {
                assume(guard, node.a, holds, when);
                return assume(guard, node.b, holds, when);
            }
            return assume_either(guard, node.a, node.b, holds, when);
        case Op::Select:
            if (!nodes_.is_uniform(node.a)) break;
            assume(guard, node.b, holds, nodes_.both(when, node.a));
            return assume(guard, node.c, holds, nodes_.both(when, nodes_.negation(node.a)));
        case Op::Equal:
        case Op::UnsignedLess:
        case Op::SignedLess:
            return assume_comparison(guard, {node.op, node.a, node.b, holds, when, is_needed_});
        default:
            break;
    }
    guard.has_unknown = nodes_.either(guard.has_unknown, when);
}

void Guards::assume_either(Guard& guard, Value a, Value b, bool holds, Value when) {
    if (nodes_.is_uniform(b) || (nodes_[a].traits & Node::kUnknown) != 0) std::swap(a, b);
    if (nodes_.is_uniform(a)) return assume(guard, b, holds, nodes_.both(when, holds ? nodes_.negation(a) : a));
    const bool was_needed = std::exchange(is_needed_, false);
    assume(guard, a, holds, when);
    is_needed_ = was_needed;
}

void Guards::assume_comparison(Guard& guard, const Comparison& comparison) {
    const Node lesser = nodes_[comparison.holds ? comparison.left : comparison.right];
    const Node greater = nodes_[comparison.holds ? comparison.right : comparison.left];
    const bool orders = comparison.op != Op::Equal;
    const Op min = comparison.op == Op::SignedLess ? Op::SignedMin : Op::UnsignedMin;
    if (orders && greater.op == min && greater.traits != 0) {
        for (const Value bound : {greater.a, greater.b}) {
            const Value part = comparison.holds ? nodes_.make(comparison.op, 1, comparison.left, bound)
                                                : nodes_.make(comparison.op, 1, bound, comparison.right);
            assume(guard, part, comparison.holds, comparison.when);
        }
    } else if (orders && is_needed_ && lesser.traits == Node::kVarying &&
               greater.traits == (Node::kUnknown | Node::kLoaded)) {
        guard.has_loaded_bound = nodes_.either(guard.has_loaded_bound, comparison.when);
    } else if (((lesser.traits | greater.traits) & Node::kUnknown) != 0 || lesser.width <= 1 ||
               guard.comparisons.size() == kMostComparisons) {
        guard.has_unknown = nodes_.either(guard.has_unknown, comparison.when);
    } else if (std::ranges::find(guard.comparisons, comparison) == guard.comparisons.end()) {
        guard.comparisons.push_back(comparison);
    }
}

}  // namespace fencepost::shaders
