#pragma once

#include <bitset>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "findings/rule.h"

namespace fencepost {

struct RuleInfo {
    Rule rule;
    std::string_view id;
    Severity severity;  // the usual one; a finding that proves less is reported lower
    std::string_view title;
    std::string_view explanation;
    std::string_view fix;
    std::string_view vuids;  // separated by spaces, without "VUID-"
    std::string_view wrong;  // empty where the rule reports no fault of the application
    std::string_view right;
};

using RuleSet = std::bitset<static_cast<size_t>(Rule::Count)>;

std::span<const RuleInfo> all_rules();
const RuleInfo& rule_info(Rule rule);
const RuleInfo* find_rule(std::string_view id);
std::string_view family_of(std::string_view id);
std::vector<std::string_view> rule_families();
std::vector<std::string> vuids_of(const RuleInfo& info);

// The rules that an id, a family or a wildcard pattern names, in any letter case.
RuleSet rules_matching(std::string_view pattern);

std::string_view severity_name(Severity severity);

}  // namespace fencepost
