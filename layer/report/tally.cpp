#include "report/tally.h"

#include <algorithm>
#include <utility>

#include "findings/identity.h"

namespace fencepost::report {
namespace {

// A program may make a new object every frame. Forgetting a verdict only costs building that finding again.
constexpr size_t kVerdictsRemembered = 4096;

// Between this many causes and twice as many are kept. Forgetting one only costs a second finding about it.
constexpr size_t kCausesRemembered = 8192;

}  // namespace

Tally::Tally(const std::vector<Suppression>& suppressions, uint64_t first_id) : next_id_(first_id) {
    for (const Suppression& suppression : suppressions) {
        summary_.suppressions.push_back({suppression.text, suppression.line, 0});
        if (!suppression.objects.empty()) suppressed_by_object_ |= suppression.rules;
        if (suppression.needs_stacks()) suppressed_by_stack_ |= suppression.rules;
    }
}

// An occurrence that lacks a stack may be any that has one.
std::optional<size_t> Tally::repeated_by(const Group& group, const Variant& variant, Severity severity) {
    for (const Reported& known : group.reported) {
        if ((variant.first_stack == 0 || variant.first_stack == known.variant.first_stack) &&
            (variant.second_stack == 0 || variant.second_stack == known.variant.second_stack))
            return known.finding;
    }
    const bool is_full = group.reported.size() >= (severity == Severity::Note ? 1 : kMostFindingsOfAGroup);
    return is_full ? std::optional(group.reported.front().finding) : std::nullopt;
}

void Tally::count(Verdict verdict, uint64_t occurrences) {
    (verdict.suppressed ? summary_.suppressions[verdict.index].count : summary_.findings[verdict.index].count) +=
        occurrences;
}

std::optional<uint64_t> Tally::admit(const FindingKey& key) {
    Group& group = groups_[{key.rule, key.severity, key.first_site, key.second_site}];
    const auto rule = static_cast<size_t>(key.rule);
    const Variant variant{key.first_stack, key.second_stack, suppressed_by_object_[rule] ? key.object : 0};
    const bool may_be_suppressed = suppressed_by_object_[rule] || suppressed_by_stack_[rule];
    if (const auto known = group.verdicts.find(variant); known != group.verdicts.end()) {
        count(known->second, 1);
    } else if (const auto repeated = may_be_suppressed ? std::nullopt : repeated_by(group, variant, key.severity)) {
        count({false, *repeated}, 1);
    } else if (const auto building = group.being_built.find(variant); building != group.being_built.end()) {
        ++unsettled_[building->second].count;
    } else if (!may_be_suppressed && group.being_built.size() >= kMostFindingsOfAGroup) {
        ++unsettled_[group.being_built.begin()->second].count;
    } else {
        group.being_built[variant] = next_id_;
        unsettled_[next_id_] = {&group, variant};
        return next_id_++;
    }
    return std::nullopt;
}

Tally::Verdict Tally::judge(Finding& finding, const Unsettled& entry, bool& is_new) {
    Group& group = *entry.group;
    if (const auto repeated = repeated_by(group, entry.variant, finding.severity)) return {false, *repeated};
    // A compiler makes several calls of one line, as when it unrolls a loop.
    std::string stacks = stacks_of(finding, finding.rule == Rule::ThreadRace);
    if (const auto same = std::ranges::find(group.reported, stacks, &Reported::stacks); same != group.reported.end())
        return {false, same->finding};
    if (const auto explanation = explanation_of(finding)) {
        group.reported.push_back({entry.variant, std::move(stacks), *explanation});
        return {false, *explanation};
    }
    const size_t index = summary_.findings.size();
    summary_.findings.push_back({finding.id, std::string(rule_info(finding.rule).id), 0});
    summary_.count(finding.severity);
    group.reported.push_back({entry.variant, std::move(stacks), index});
    if (group.first_id == 0) group.first_id = finding.id;
    finding.group = group.first_id;
    remember_causes(finding, index);
    is_new = true;
    return {false, index};
}

bool Tally::settle(Finding& finding, std::optional<size_t> suppression) {
    Group lone_group;
    Unsettled entry{&lone_group};
    if (const auto admitted = unsettled_.extract(finding.id)) {
        entry = admitted.mapped();
    } else {
        finding.id = next_id_++;
    }
    Group& group = *entry.group;
    group.being_built.erase(entry.variant);

    bool is_new = false;
    const Verdict verdict = suppression ? Verdict{true, *suppression} : judge(finding, entry, is_new);
    count(verdict, entry.count);
    if (group.verdicts.size() >= kVerdictsRemembered) group.verdicts.clear();
    group.verdicts[entry.variant] = verdict;
    return is_new;
}

// A warning explains no error, or the run would pass.
std::optional<size_t> Tally::explanation_of(const Finding& finding) const {
    for (const uint64_t cause : finding.causes) {
        for (const Causes* known : {&recent_causes_, &older_causes_}) {
            const auto found = known->find(cause);
            if (found != known->end() && found->second.severity >= finding.severity) return found->second.finding;
        }
    }
    return std::nullopt;
}

void Tally::remember_causes(const Finding& finding, size_t index) {
    for (const uint64_t cause : finding.causes) {
        if (recent_causes_.size() >= kCausesRemembered) older_causes_ = std::exchange(recent_causes_, {});
        recent_causes_[cause] = {index, finding.severity};
    }
}

RunSummary Tally::summary() const { return summary_; }

}  // namespace fencepost::report
