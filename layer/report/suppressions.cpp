#include "report/suppressions.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "findings/strings.h"

namespace fencepost {
namespace {

struct Condition {
    std::string kind;
    std::string pattern;
};

// The length of a leading "kind:" or "kind =", or 0. The "::" of a C++ name is not one.
size_t kind_length(std::string_view text) {
    const size_t word_end = text.find_first_of(" \t:=");
    const size_t mark = text.find_first_not_of(" \t", word_end);
    if (mark == std::string_view::npos || (text[mark] != ':' && text[mark] != '=')) return 0;
    if (word_end == 0 || text.substr(mark).starts_with("::")) return 0;
    return mark + 1;
}

// Patterns may hold spaces, so one runs to the next "kind:" outside quotes.
std::vector<Condition> split_conditions(std::string_view line) {
    std::vector<Condition> conditions;
    while (const size_t length = kind_length(line)) {
        const std::string_view kind = trim(line.substr(0, length - 1));
        line = trim(line.substr(length));
        size_t end = line.starts_with('"') ? std::min(line.find('"', 1), line.size()) : 0;
        while (end < line.size()) {
            const bool starts_word = end > 0 && (line[end - 1] == ' ' || line[end - 1] == '\t');
            if (starts_word && kind_length(line.substr(end)) > 0) break;
            ++end;
        }
        std::string_view pattern = trim(line.substr(0, end));
        if (pattern.ends_with(',') || pattern.ends_with(';')) pattern = trim(pattern.substr(0, pattern.size() - 1));
        conditions.push_back({lower_case(kind), std::string(unquote(pattern))});
        line = line.substr(end);
    }
    return conditions;
}

// Gives what is wrong with the line, or nothing.
std::string add_conditions(Suppression& suppression) {
    constexpr std::string_view kExpected =
        "expected rule:, object:, function:, first:, second: or module:, each with a pattern";
    const std::vector<Condition> conditions = split_conditions(suppression.text);
    if (conditions.empty()) return fmt::format("cannot read {}; {}", in_quotes(suppression.text), kExpected);
    for (const auto& [kind, pattern] : conditions) {
        if (pattern.empty()) return fmt::format("{} has no pattern", in_quotes(kind));
        if (kind == "rule") {
            suppression.rules &= rules_matching(pattern);
            if (suppression.rules.none()) {
                return fmt::format("no rule matches {}; `fencepost explain` lists them", in_quotes(pattern));
            }
        } else if (kind == "object") {
            suppression.objects.push_back(pattern);
        } else if (kind == "function") {
            suppression.functions.push_back(pattern);
        } else if (kind == "first" || kind == "second") {
            suppression.functions_by_side[kind == "first" ? 0 : 1].push_back(pattern);
        } else if (kind == "module") {
            suppression.modules.push_back(pattern);
        } else {
            return fmt::format("unknown kind {}; {}", in_quotes(kind), kExpected);
        }
    }
    return {};
}

bool names_object(const Finding& finding, const std::string& pattern) {
    return std::any_of(finding.objects.begin(), finding.objects.end(), [&](const NamedObject& object) {
        return !object.name.empty() && wildcard_match(pattern, object.name);
    });
}

// Namespaces and directories may be left out, so the pattern also matches whatever follows a `separator`.
bool matches_end(const std::string& pattern, const char* separator, std::string_view name) {
    return wildcard_match(pattern, name) || wildcard_match(fmt::format("*{}{}", separator, pattern), name);
}

bool is_in_function(const StackFrame& frame, const std::string& pattern) {
    return matches_end(pattern, "::", frame.function);
}

// Windows paths are typed in any case, and with either separator. A program is also known without its ".exe".
bool is_in_module(const StackFrame& frame, const std::string& pattern) {
    const std::string module = lower_case(frame.module);
    if (!module.ends_with(".dll") && !module.ends_with(".exe")) return matches_end(pattern, "/", frame.module);
    std::string wanted = lower_case(pattern);
    std::replace(wanted.begin(), wanted.end(), '\\', '/');
    return matches_end(wanted, "/", module) || matches_end(wanted + ".exe", "/", module);
}

bool in_a_stack(std::span<const Side> sides, bool (*matches)(const StackFrame&, const std::string&),
                const std::string& pattern) {
    for (const Side& side : sides) {
        for (const StackFrame& frame : side.stack) {
            if (matches(frame, pattern)) return true;
        }
    }
    return false;
}

}  // namespace

bool Suppression::matches(const Finding& finding) const {
    const auto all = [](const auto& patterns, const auto& test) {
        return std::all_of(patterns.begin(), patterns.end(), test);
    };
    const auto on_side = [&](size_t index) {
        return all(functions_by_side[index], [&](const auto& name) {
            return index < finding.sides.size() && in_a_stack({&finding.sides[index], 1}, is_in_function, name);
        });
    };
    return rules[static_cast<size_t>(finding.rule)] && on_side(0) && on_side(1) &&
           all(objects, [&](const auto& name) { return names_object(finding, name); }) &&
           all(functions, [&](const auto& name) { return in_a_stack(finding.sides, is_in_function, name); }) &&
           all(modules, [&](const auto& name) { return in_a_stack(finding.sides, is_in_module, name); });
}

std::vector<Suppression> parse_suppressions(const ConfigFile& file, const std::string& path,
                                            std::vector<std::string>& problems) {
    if (!file.problem.empty()) {
        problems.push_back(fmt::format("cannot read the suppressions file {}: {}", path, file.problem));
    }
    std::vector<Suppression> suppressions;
    for (const ConfigLine& line : file.lines) {
        Suppression suppression{line.text, line.number, RuleSet().set()};
        if (const std::string problem = add_conditions(suppression); !problem.empty()) {
            problems.push_back(fmt::format("{}:{}: {}. The line is ignored.", path, line.number, problem));
        } else {
            suppressions.push_back(std::move(suppression));
        }
    }
    return suppressions;
}

}  // namespace fencepost
