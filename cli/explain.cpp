#include "explain.h"

#include <fmt/format.h>

#include <stdexcept>

#include "findings/rule_table.h"
#include "findings/strings.h"

namespace fencepost::cli {
namespace {

std::string wrapped(std::string_view text, size_t width, std::string_view indent) {
    std::string lines;
    std::string line;
    for (const std::string_view word : split(text, " ")) {
        if (!line.empty() && indent.size() + line.size() + 1 + word.size() > width) {
            lines += fmt::format("{}{}\n", indent, line);
            line.clear();
        }
        line += fmt::format("{}{}", line.empty() ? "" : " ", word);
    }
    return lines + fmt::format("{}{}\n", indent, line);
}

std::string indented(std::string_view code) {
    std::string text = "  ";
    for (const char letter : code) text += letter == '\n' ? std::string("\n  ") : std::string(1, letter);
    return text + '\n';
}

std::string in_full(const RuleInfo& info) {
    constexpr size_t kWidth = 80;
    std::string text = fmt::format("{} ({})\n{}.\n\n{}", info.id, severity_name(info.severity), info.title,
                                   wrapped(info.explanation, kWidth, ""));
    if (!info.wrong.empty()) text += fmt::format("\nWrong\n{}\nRight\n{}", indented(info.wrong), indented(info.right));
    text += "\nFix\n" + wrapped(info.fix, kWidth, "  ");
    if (!info.vuids.empty()) text += "\nSpec\n" + indented(join(vuids_of(info), "\n"));
    return text;
}

// `vuid` is in lower case: whole, without "vuid-", or only its number.
RuleSet rules_citing(const std::string& vuid) {
    RuleSet rules;
    for (const RuleInfo& info : all_rules()) {
        for (const std::string& cited : vuids_of(info)) {
            if (('-' + lower_case(cited)).ends_with('-' + vuid)) rules.set(static_cast<size_t>(info.rule));
        }
    }
    return rules;
}

}  // namespace

std::string explain(std::string_view name) {
    const std::string wanted = lower_case(trim(name));
    if (const RuleInfo* info = find_rule(wanted)) return in_full(*info);
    RuleSet rules = rules_matching(wanted);
    if (rules.none()) rules = rules_matching('*' + wanted + '*');
    if (rules.none()) rules = rules_citing(wanted);
    if (rules.none() && wanted.starts_with("vuid-")) {
        throw std::runtime_error(
            fmt::format("no rule lists {}. `fencepost explain` lists the rules.", in_quotes(name)));
    }
    if (rules.none()) {
        throw std::runtime_error(fmt::format("unknown rule {}. `fencepost explain` lists them; the families are {}.",
                                             in_quotes(name), join(rule_families(), ", ")));
    }
    std::string list;
    for (const RuleInfo& info : all_rules()) {
        if (!rules[static_cast<size_t>(info.rule)]) continue;
        if (rules.count() == 1) return in_full(info);
        list += fmt::format("{:33} {:8} {}\n", info.id, severity_name(info.severity), info.title);
    }
    return list;
}

std::string rules_as_markdown() {
    constexpr size_t kWidth = 120;
    std::string text =
        "# Rules\n\n"
        "<!-- Made from layer/findings/rule_table.cpp by `fencepost explain --markdown > docs/rules.md`. -->\n\n"
        "`fencepost explain RULE` prints each entry. The part of an id before the dot is its family.\n"
        "[Reading a report](reading-a-report.md) says what the severities mean.\n\n"
        "| Rule | Severity | Reports |\n|---|---|---|\n";
    for (const RuleInfo& info : all_rules()) {
        std::string anchor(info.id);
        std::erase(anchor, '.');
        text += fmt::format("| [`{}`](#{}) | {} | {} |\n", info.id, anchor, severity_name(info.severity), info.title);
    }
    for (const RuleInfo& info : all_rules()) {
        text += fmt::format("\n## {}\n\n{}", info.id, wrapped(info.explanation, kWidth, ""));
        if (!info.wrong.empty())
            text += fmt::format("\n```\n// Wrong\n{}\n\n// Right\n{}\n```\n", info.wrong, info.right);
        text += '\n' + wrapped(fmt::format("**Fix.** {}", info.fix), kWidth, "");
        if (!info.vuids.empty()) text += '\n' + wrapped("**Spec.** " + join(vuids_of(info), ", "), kWidth, "");
    }
    return text;
}

}  // namespace fencepost::cli
