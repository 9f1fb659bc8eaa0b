#include "html/rule_shapes.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "findings/rule_table.h"
#include "findings/strings.h"
#include "findings/text_format.h"

namespace fencepost::cli {
namespace {

struct RuleWords {
    std::string_view rule;
    std::string_view words;
};

// Roles from earliest to latest, for rules that do not list their sides that way.
constexpr std::array kRolesInCallOrder{
    RuleWords{"advice.barrier-too-wide", "previous,barrier,next"},
    RuleWords{"advice.barrier-unneeded", "previous,barrier,next"},
    RuleWords{"event.cross-queue-wait", "set,ignored,wait"},
    RuleWords{"event.stale-wait", "earlier,set,wait"},
    RuleWords{"event.wait-never-set", "created,reset,wait"},
    RuleWords{"hang.deadlock", "wait,signal"},
    RuleWords{"hang.device-lost", "in flight,noticed"},
    RuleWords{"memory.host-read-in-flight", "write,load,access,noticed"},
    RuleWords{"memory.host-write-in-flight", "read,write,store,noticed"},
    RuleWords{"semaphore.double-signal", "first,wait,second"},
    RuleWords{"semaphore.wait-without-signal", "held,signal,taken,acquire,wait"},
    RuleWords{"transfer.acquire-without-release", "owner,release,write,acquire"},
    RuleWords{"transfer.missing", "write,release,read"},
};

// For rules whose missing edge is not simply a wait on the queue.
constexpr std::array kMissingLabels{
    RuleWords{"barrier.unproved", "missing, if they meet: dependency"},
    RuleWords{"command-buffer.resubmit-in-use", "missing: host wait"},
    RuleWords{"event.cross-queue-pending", "missing: host wait"},
    RuleWords{"event.cross-queue-wait", "missing: set on this queue"},
    RuleWords{"event.host-set-late", "missing: set before submit"},
    RuleWords{"event.stale-wait", "missing: reset before the set"},
    RuleWords{"fence.submit-in-use", "missing: host wait"},
    RuleWords{"semaphore.present-reuse", "missing: re-acquire or present fence"},
    RuleWords{"transfer.missing", "missing: ownership transfer"},
};

// For findings whose log has no missing edge. The first row whose roles the finding has applies.
struct RuleGap {
    std::string_view rule;
    std::string_view from;  // empty if what is missing is a call of its own
    std::string_view to;
    std::string_view label;
};
constexpr std::array kGaps{
    RuleGap{"barrier.host-read", "write", "noticed", "missing: barrier to HOST"},
    RuleGap{"command-buffer.invalidated", "", "execute", "missing: valid recording"},
    RuleGap{"command-buffer.invalidated", "", "submit", "missing: valid recording"},
    RuleGap{"event.wait-mismatch", "set", "wait", "these do not match"},
    RuleGap{"event.wait-never-set", "", "wait", "missing: set"},
    RuleGap{"fence.submit-signaled", "", "again", "missing: reset"},
    RuleGap{"image.layout-mismatch", "", "use", "missing: transition"},
    RuleGap{"image.undefined-read", "", "read", "missing: write"},
    RuleGap{"memory.host-write-in-flight", "read", "noticed", "missing: host wait before the write"},
    RuleGap{"memory.unflushed", "", "read", "missing: flush"},
    RuleGap{"semaphore.double-signal", "first", "second", "missing: wait on the semaphore"},
    RuleGap{"semaphore.wait-without-signal", "", "held", "missing: signal"},
    RuleGap{"semaphore.wait-without-signal", "", "wait", "missing: signal"},
    RuleGap{"swapchain.acquire-limit", "held", "acquire", "missing: present"},
    RuleGap{"thread.ownership", "", "second", "missing: pool of its own"},
    RuleGap{"transfer.acquire-without-release", "", "acquire", "missing: release"},
    RuleGap{"transfer.mismatch", "release", "acquire", "these do not match"},
};

template <typename Table>
std::string_view words_for(const Table& table, std::string_view rule) {
    const auto row =
        std::find_if(table.begin(), table.end(), [rule](const RuleWords& each) { return each.rule == rule; });
    return row == table.end() ? std::string_view() : row->words;
}

// Whether a semaphore leads from the first side's submit, or a later one of its queue, towards the second's.
bool semaphores_link(const Ordering& ordering, const Side& first, const Side& second) {
    std::map<uint64_t, std::string> queues;
    for (const Ordering::Submit& submit : ordering.submits) queues[submit.submit] = submit.queue;
    const auto leaves = [&](const Ordering::Edge& edge) {
        return edge.from && edge.to &&
               (edge.from == first.submit ||
                (turn_of_id(*edge.from) > turn_of_id(*first.submit) && queues[*edge.from] == first.queue));
    };
    const auto arrives = [&](const Ordering::Edge& edge) {
        return edge.from && edge.to &&
               (edge.to == second.submit ||
                (turn_of_id(*edge.to) < turn_of_id(*second.submit) && queues[*edge.to] == second.queue));
    };
    const auto& edges = ordering.edges;
    return first.submit && second.submit && std::any_of(edges.begin(), edges.end(), leaves) &&
           std::any_of(edges.begin(), edges.end(), arrives);
}

std::string missing_label(std::string_view rule, const Finding& finding, const Ordering::MissingEdge& missing) {
    if (const std::string_view label = words_for(kMissingLabels, rule); !label.empty()) return std::string(label);
    const Side& to = finding.sides[missing.to];
    const bool is_linked = semaphores_link(finding.ordering, finding.sides[missing.from], to);
    std::string what = printable(missing.what, kNameLimit);
    if (what.empty()) {
        if (!to.submit) return "missing: host wait";
        what = rule == rule_info(Rule::EventResetRace).id ? "barrier" : "wait";
    }
    const bool has_one_that_fails =
        has_dependency_that_fails(finding) || (is_linked && (what == "wait" || what == "barrier"));
    return "missing: " + what + (has_one_that_fails ? " that covers both" : "");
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
    if (shape_of(rule, finding) == Shape::Chain) {
        std::ranges::reverse(order);
        // A signal is consumed before the reset that is the root.
        const auto consumed =
            std::ranges::find(order, "consumed", [&](size_t index) { return finding.sides[index].role; });
        if (consumed != order.end()) std::rotate(order.begin(), consumed, consumed + 1);
        return order;
    }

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

bool is_link_of_chain(const Side& side) { return side.role != "acquire" && side.role != "consumed"; }

bool draws_details(std::string_view rule) { return rule.ends_with("mismatch"); }

std::optional<Gap> gap_of(std::string_view rule, const Finding& finding) {
    const auto& sides = finding.sides;
    if (const auto& missing = finding.ordering.missing) {
        if (std::max(missing->from, missing->to) >= sides.size()) return std::nullopt;
        return Gap{missing->from, missing->to, missing_label(rule, finding, *missing)};
    }
    const auto index_of = [&sides](std::string_view role) -> size_t {
        return std::ranges::find(sides, role, &Side::role) - sides.begin();
    };
    for (const RuleGap& row : kGaps) {
        const Gap gap{index_of(row.from.empty() ? row.to : row.from), index_of(row.to), std::string(row.label)};
        if (row.rule == rule && std::max(gap.from, gap.to) < sides.size()) return gap;
    }
    return std::nullopt;
}

}  // namespace fencepost::cli
