#include "barrier_oracle/comparison.h"

#include <algorithm>

#include "barrier_oracle/describe.h"
#include "barrier_oracle/fixes.h"
#include "barrier_oracle/validity.h"

namespace fencepost::barrier_oracle {
namespace {

// kRules for any other.
Rule rule_of(const Finding& finding) {
    return static_cast<Rule>(std::find(kRuleNames.begin(), kRuleNames.end(), finding.rule) - kRuleNames.begin());
}

bool is_access(const Side& side) { return side.role != "barrier" && side.role != "wait" && side.role != "signal"; }

// The id in the label of an access: a pass's own for its loads, stores, resolves and transitions.
int label_of(const Program& program, const Node& access) {
    const bool is_of_pass = program.commands[access.command].ends_subpass();
    return program.commands[is_of_pass ? access.pass : access.command].id;
}

bool is_about(const Finding& finding, const Program& program, const Hazard& hazard) {
    const auto names = [&](const Node& access) {
        return std::any_of(finding.sides.begin(), finding.sides.end(),
                           [&](const Side& side) { return is_access(side) && side.id == label_of(program, access); });
    };
    return hazard.rule == rule_of(finding) && names(hazard.earlier) && names(hazard.later);
}

size_t count_hazards(const Finding& finding, const Program& program, const std::vector<Hazard>& hazards) {
    return std::count_if(hazards.begin(), hazards.end(),
                         [&](const Hazard& each) { return is_about(finding, program, each); });
}

bool is_same(const Finding& one, const Finding& other) {
    const auto accesses = [](const Finding& finding) {
        std::vector<std::pair<int, std::string>> sides;
        for (const Side& side : finding.sides) {
            if (is_access(side)) sides.emplace_back(side.id, side.command + side.detail);
        }
        return sides;
    };
    return one.rule == other.rule && one.objects == other.objects && accesses(one) == accesses(other);
}

std::string commands_of(const Finding& finding) {
    std::string text;
    for (const Side& side : finding.sides)
        text += (text.empty() ? " (" : ", ") + (is_access(side) ? side.command : side.role);
    return text + ")";
}

// The fix must be valid, end the hazard for the oracle and end the finding for the layer.
std::string try_fix(Runner& runner, const Case& expected, const Finding& finding) {
    const size_t before = count_hazards(finding, expected.program, expected.hazards);
    const char* const kFailures[] = {"unreadable fix", "invalid fix", "useless fix", "finding outlives its fix"};
    int furthest = 0;
    for (Program& fixed : apply_fix(expected.program, finding)) {
        furthest = std::max(furthest, 1);
        fixed.mirror_edit(expected.program);
        if (!settle(fixed)) continue;
        furthest = std::max(furthest, 2);
        if (count_hazards(finding, fixed, find_hazards(fixed, Reading::Lenient)) >= before) continue;
        furthest = 3;
        const std::vector<Finding> left = runner.run(fixed);
        if (std::none_of(left.begin(), left.end(), [&](const Finding& each) { return is_same(each, finding); }))
            return "";
    }
    return std::string(kFailures[furthest]) + " for " + finding.rule + commands_of(finding);
}

}  // namespace

Outcome compare(Runner& runner, const Case& expected) {
    Outcome outcome{.findings = runner.run(expected.program)};
    const Finding* first = nullptr;
    for (const Finding& finding : outcome.findings) {
        if (finding.is_note) continue;
        const Rule rule = rule_of(finding);
        if (rule != kRules) outcome.reported.set(rule);
        if (!first) first = &finding;
        if (!outcome.problem.empty() || count_hazards(finding, expected.program, expected.hazards) > 0) continue;
        const bool has_rule = rule != kRules && rules_of(expected.hazards)[rule];
        const char* fault = expected.hazards.empty() ? "false alarm " : has_rule ? "wrong sides of " : "wrong rule ";
        outcome.problem = fault + finding.rule + commands_of(finding);
    }
    if (!first && !expected.hazards.empty()) {
        const Hazard& hazard = expected.hazards.front();
        outcome.problem = "missed " + std::string(kRuleNames[hazard.rule]) + " (" +
                          std::string(name_of(hazard.earlier.role)) + ", " + std::string(name_of(hazard.later.role)) +
                          ")";
    }
    if (first && outcome.problem.empty() && rule_of(*first) != CrossQueueRace) {
        outcome.was_fix_tried = true;
        outcome.problem = try_fix(runner, expected, *first);
    }
    return outcome;
}

std::string explain(const Case& expected, const Outcome& outcome) {
    std::string text =
        describe(expected.program) + "  The oracle finds:" + (expected.hazards.empty() ? " nothing\n" : "\n");
    for (const Hazard& hazard : expected.hazards) text += "    " + describe(expected.program, hazard) + '\n';
    text += outcome.findings.empty() ? "  The layer reports: nothing\n" : "  The layer reports:\n";
    for (const Finding& finding : outcome.findings) {
        text += "    " + finding.rule + (finding.is_note ? " (note): " : ": ") + finding.message + '\n';
        for (const Side& side : finding.sides) {
            text += "      " + side.role + ": " + (side.id == kNone ? "" : '#' + std::to_string(side.id) + ' ') +
                    side.command + ": " + side.detail + '\n';
        }
        text += "      why: " + finding.why + "\n      fix: " + finding.fix + '\n';
    }
    return text;
}

}  // namespace fencepost::barrier_oracle
