#include <algorithm>

#include "findings/rule_table.h"
#include "findings/strings.h"

namespace fencepost {

const RuleInfo& rule_info(Rule rule) { return all_rules()[static_cast<size_t>(rule)]; }

const RuleInfo* find_rule(std::string_view id) {
    const auto rules = all_rules();
    const auto found = std::find_if(rules.begin(), rules.end(), [id](const RuleInfo& info) { return info.id == id; });
    return found == rules.end() ? nullptr : &*found;
}

std::string_view family_of(std::string_view id) { return id.substr(0, id.find('.')); }

std::vector<std::string_view> rule_families() {
    std::vector<std::string_view> families;
    for (const RuleInfo& info : all_rules()) {
        if (families.empty() || families.back() != family_of(info.id)) families.push_back(family_of(info.id));
    }
    return families;
}

std::vector<std::string> vuids_of(const RuleInfo& info) {
    std::vector<std::string> vuids;
    for (const std::string_view vuid : split(info.vuids, " ")) vuids.push_back("VUID-" + std::string(vuid));
    return vuids;
}

RuleSet rules_matching(std::string_view pattern) {
    std::string wanted = lower_case(pattern);
    std::replace(wanted.begin(), wanted.end(), '_', '-');
    RuleSet rules;
    for (const RuleInfo& info : all_rules()) {
        rules[static_cast<size_t>(info.rule)] = family_of(info.id) == wanted || wildcard_match(wanted, info.id);
    }
    return rules;
}

std::string_view severity_name(Severity severity) {
    if (severity == Severity::Error) return "error";
    return severity == Severity::Warning ? "warning" : "note";
}

}  // namespace fencepost
