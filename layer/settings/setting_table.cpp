#include "settings/setting_table.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "findings/rule_table.h"
#include "findings/strings.h"
#include "platform/process.h"

namespace fencepost {
namespace {

constexpr std::array kLogLevelChoices{
    SettingChoice{"note", "Every finding."},
    SettingChoice{"warning", "Warnings and errors."},
    SettingChoice{"error", "Errors only."},
};
constexpr std::array kProvokeChoices{
    SettingChoice{"off", "Never delay a call."},
    SettingChoice{"on", "Delays total at most 100 ms plus 2% of the run time, none over 25 ms."},
    SettingChoice{"hard", "Longer and more frequent delays, for CI."},
};
constexpr std::array kOwnershipChoices{
    SettingChoice{"handover", "A command pool may pass between threads."},
    SettingChoice{"strict", "One thread for each command pool, until the pool is reset."},
};
constexpr std::array kHostAccessChoices{
    SettingChoice{"sample", "Compare samples of mapped memory before and after the work that reads it."},
    SettingChoice{"trap", "Catch the load or store itself. Slow, and a system call on such memory can fail."},
};
constexpr std::array kAdviceChoices{
    SettingChoice{"off", "Report only hazards."},
    SettingChoice{"on", "Also name the barriers to remove or narrow, when a device is destroyed. Slower."},
};
constexpr std::array kOnErrorChoices{
    SettingChoice{"log", "Report it and carry on."},
    SettingChoice{"break", "Trap if a debugger is attached."},
    SettingChoice{"abort", "Abort the process."},
    SettingChoice{"exit", "End the process with status 66."},
};
constexpr std::array kFailOnChoices{
    SettingChoice{"error", "Errors only."},
    SettingChoice{"warning", "Warnings and errors."},
};
constexpr std::array kStacksChoices{
    SettingChoice{"auto", "While they cost little, and wherever a finding has been made."},
    SettingChoice{"all", "At every call, whatever it costs."},
};

template <auto Member, const auto& Choices>
std::string store_choice(Settings& settings, std::string_view value) {
    const std::string name = lower_case(value);
    for (size_t index = 0; index < Choices.size(); ++index) {
        if (Choices[index].name != name) continue;
        settings.*Member = static_cast<std::remove_reference_t<decltype(settings.*Member)>>(index);
        return {};
    }
    return std::string(value);
}

// No shell has seen a path that comes from a file.
std::string path_or_keyword(std::string_view value) {
    if (is_path_keyword(value)) return lower_case(value);
    const std::string home = value.starts_with("~/") || value.starts_with("~\\") ? platform::home_directory() : "";
    return home + std::string(value.substr(home.empty() ? 0 : 1));
}

std::string store_log_file(Settings& settings, std::string_view value) {
    settings.log_file = path_or_keyword(value);
    return {};
}

template <auto Member>
std::string store_optional_path(Settings& settings, std::string_view value) {
    settings.*Member = lower_case(value) == "none" ? "" : path_or_keyword(value);
    return {};
}

std::string store_timeout(Settings& settings, std::string_view value) {
    uint32_t milliseconds = 0;
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), milliseconds);
    if (error != std::errc() || end != value.data() + value.size()) return std::string(value);
    settings.hang_timeout_ms = milliseconds;
    return {};
}

std::string store_disabled(Settings& settings, std::string_view value) {
    RuleSet disabled;
    std::vector<std::string_view> unknown;
    for (const std::string_view name : split(value, ",;: \t")) {
        const RuleSet rules = rules_matching(unquote(name));
        if (rules.none() && lower_case(name) != "none") unknown.push_back(name);
        disabled |= rules;
    }
    if (unknown.empty()) settings.disabled = disabled;
    return join(unknown, ", ");
}

std::string store_frame_label(Settings& settings, std::string_view value) {
    settings.frame_label = value;
    return {};
}

constexpr std::array kSettings{
    SettingInfo{"log_file",
                "Text report",
                SettingType::OutputFile,
                "stderr",
                "Where the text report goes: stderr, stdout, none or a path. %p is the process id.",
                {},
                store_log_file},
    SettingInfo{"log_level", "Text report level", SettingType::Choice, "note",
                "The least severity that the text report shows. The summary and the JSON log keep every finding.",
                kLogLevelChoices, store_choice<&Settings::log_level, kLogLevelChoices>},
    SettingInfo{"log_json",
                "JSON log",
                SettingType::OutputFile,
                "",
                "Path of the JSON Lines log. %p is the process id.",
                {},
                store_optional_path<&Settings::log_json>},
    SettingInfo{"hang_timeout_ms",
                "Hang timeout",
                SettingType::Milliseconds,
                "5000",
                "How long a wait may make no progress before it is reported. 0 turns the watchdog off.",
                {},
                store_timeout},
    SettingInfo{"provoke", "Provoke races", SettingType::Choice, "on",
                "Briefly delays calls on objects that pass between threads, so that a missing lock shows.",
                kProvokeChoices, store_choice<&Settings::provoke, kProvokeChoices>},
    SettingInfo{"ownership", "Command pool ownership", SettingType::Choice, "handover",
                "Whether threads may take turns with a command pool.", kOwnershipChoices,
                store_choice<&Settings::ownership, kOwnershipChoices>},
    SettingInfo{"host_access", "Host access to mapped memory", SettingType::Choice, "sample",
                "How loads and stores of mapped memory that pending work uses are found.", kHostAccessChoices,
                store_choice<&Settings::host_access, kHostAccessChoices>},
    SettingInfo{"advice", "Barrier advice", SettingType::Choice, "off",
                "Whether to say which barriers this run did not need, or needed only in part.", kAdviceChoices,
                store_choice<&Settings::advice, kAdviceChoices>},
    SettingInfo{"disable",
                "Disabled rules",
                SettingType::Rules,
                "",
                "Rule ids or families that are not reported, separated by commas.",
                {},
                store_disabled},
    SettingInfo{"suppressions",
                "Suppressions",
                SettingType::InputFile,
                "",
                "A file of patterns on rule, object name, function or module.",
                {},
                store_optional_path<&Settings::suppressions>},
    SettingInfo{"on_error", "On error", SettingType::Choice, "log", "What happens after an error is reported.",
                kOnErrorChoices, store_choice<&Settings::on_error, kOnErrorChoices>},
    SettingInfo{"fail_on", "Fail on", SettingType::Choice, "error", "The least severity that on_error acts on.",
                kFailOnChoices, store_choice<&Settings::fail_on, kFailOnChoices>},
    SettingInfo{"stacks", "Whole stacks", SettingType::Choice, "auto", "When a call's whole stack is taken.",
                kStacksChoices, store_choice<&Settings::stacks, kStacksChoices>},
    SettingInfo{"frame_label",
                "Frame label",
                SettingType::Text,
                "frame_end",
                "A queue label that ends a frame, besides a present and VkFrameBoundaryEXT.",
                {},
                store_frame_label},
};

std::string accepted_values(const SettingInfo& info) {
    if (info.type == SettingType::Milliseconds) return "a whole number of milliseconds, from 0 to 4294967295";
    if (info.type == SettingType::Rules) {
        return "the rule ids that `fencepost explain` lists, and the families " + join(rule_families(), ", ");
    }
    std::vector<std::string_view> names;
    for (const SettingChoice& choice : info.choices) names.push_back(choice.name);
    return join(names, ", ");
}

}  // namespace

std::span<const SettingInfo> all_settings() { return kSettings; }

const SettingInfo* find_setting(std::string_view key) {
    const std::string wanted = lower_case(key);
    for (const SettingInfo& info : kSettings) {
        if (info.key == wanted) return &info;
    }
    return nullptr;
}

std::string environment_name(std::string_view key) {
    std::string name = "VK_FENCEPOST_SYNC_";
    for (const char letter : key) name += letter == '_' ? letter : static_cast<char>(letter - 'a' + 'A');
    return name;
}

bool is_path_keyword(std::string_view value) {
    const std::string word = lower_case(value);
    return word == "stderr" || word == "stdout" || word == "none";
}

std::string apply_setting(const SettingInfo& info, std::string_view value, Settings& settings) {
    const std::string rejected = info.store(settings, value);
    if (rejected.empty()) return {};
    return "bad value " + in_quotes(rejected) + " for " + std::string(info.key) +
           ". Accepted: " + accepted_values(info);
}

}  // namespace fencepost
