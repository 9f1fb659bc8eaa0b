#include "html/rule_shapes.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "findings/rule_table.h"
#include "findings/strings.h"

namespace fencepost::cli {
namespace {

struct RuleWords {
    std::string_view rule;
    std::string_view words;
};

// Roles from earliest to latest, for rules that do not list their sides that way.
constexpr std::array kRolesInCallOrder{
    RuleWords{"event.cross-queue-wait", "set,ignored,wait"},
    RuleWords{"event.stale-wait", "earlier,set,wait"},
    RuleWords{"event.wait-never-set", "created,reset,wait"},
    RuleWords{"hang.deadlock", "wait,signal"},
    RuleWords{"hang.device-lost", "in flight,noticed"},
    RuleWords{"memory.host-read-in-flight", "write,load,access,noticed"},
    RuleWords{"memory.host-write-in-flight", "read,write,store,noticed"},
    RuleWords{"semaphore.double-signal", "first,wait,second"},
    RuleWords{"semaphore.wait-without-signal", "held,signal,taken,wait"},
    RuleWords{"transfer.acquire-without-release", "owner,acquire"},
    RuleWords{"transfer.missing", "write,release,read"},
};

// For a finding that does not say what is missing, where a wait on the queue would not help.
constexpr std::array kMissingLabels{
    RuleWords{"command-buffer.resubmit-in-use", "missing: host wait"},
    RuleWords{"event.cross-queue-wait", "missing: set on this queue"},
    RuleWords{"event.host-set-late", "missing: set before submit"},
    RuleWords{"event.reset-race", "missing: barrier"},
    RuleWords{"event.stale-wait", "missing: reset before the set"},
    RuleWords{"fence.submit-in-use", "missing: host wait"},
    RuleWords{"transfer.missing", "missing: ownership transfer"},
};

template <typename Table>
std::string_view words_for(const Table& table, std::string_view rule) {
    const auto row =
        std::find_if(table.begin(), table.end(), [rule](const RuleWords& each) { return each.rule == rule; });
    return row == table.end() ? std::string_view() : row->words;
}

}  // namespace

Shape shape_of(std::string_view rule, const Finding& finding) {
    if (finding.sides.size() < 2) return Shape::Sequence;
    if (rule == rule_info(Rule::ThreadRace).id) return Shape::Overlap;
    // A deadlock between queues starts at one of their waits; any other hang starts at a stuck thread.
    if (rule == rule_info(Rule::HangDeadlock).id) return finding.sides.front().submit ? Shape::Cycle : Shape::Chain;
    return rule == rule_info(Rule::HangStall).id ? Shape::Chain : Shape::Sequence;
}

std::vector<size_t> call_order(std::string_view rule, const Finding& finding) {
    std::vector<size_t> order(finding.sides.size());
    std::iota(order.begin(), order.end(), size_t{0});
    if (shape_of(rule, finding) == Shape::Chain) return {order.rbegin(), order.rend()};

    const std::vector<std::string_view> roles = split(words_for(kRolesInCallOrder, rule), ",");
    std::vector<size_t> ranks;
    ranks.reserve(order.size());
    for (const Side& side : finding.sides)
        ranks.push_back(std::find(roles.begin(), roles.end(), side.role) - roles.begin());
    for (size_t step = 0; step < finding.stage_steps.size(); ++step) {
        if (const auto side = finding.stage_steps[step].side; side && *side < ranks.size()) ranks[*side] = step;
    }
    std::sort(order.begin(), order.end(), [&ranks](size_t first, size_t second) {
        return std::pair(ranks[first], first) < std::pair(ranks[second], second);
    });
    return order;
}

std::string missing_label(std::string_view rule, const Finding& finding, bool is_linked) {
    const auto& missing = finding.ordering.missing;
    if (!missing) return {};
    const std::string what = missing->what.empty() ? "wait" : printable(missing->what, kNameLimit);
    if (const std::string_view label = words_for(kMissingLabels, rule); missing->what.empty() && !label.empty()) {
        return std::string(label);
    }
    if (what == "wait" && missing->to < finding.sides.size() && !finding.sides[missing->to].submit) {
        return "missing: host wait";
    }
    const auto& steps = finding.stage_steps;
    const bool has_barrier =
        std::any_of(steps.begin(), steps.end(), [](const StageStep& step) { return step.is_barrier; });
    const bool has_one_that_fails = (what == "wait" && is_linked) || (what == "barrier" && has_barrier);
    return "missing: " + what + (has_one_that_fails ? " that covers both" : "");
}

}  // namespace fencepost::cli
