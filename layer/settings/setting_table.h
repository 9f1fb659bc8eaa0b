#pragma once

#include <span>
#include <string>
#include <string_view>

#include "settings/settings.h"

namespace fencepost {

inline constexpr const char* kLayerName = "VK_LAYER_FENCEPOST_sync";

// The logs from which `fencepost run` takes its exit status, one path a line. It is not a setting, so that the
// user's own log_json still works.
inline constexpr const char* kRunLogsVariable = "FENCEPOST_RUN_LOGS";

enum class SettingType : uint8_t { OutputFile, InputFile, Milliseconds, Choice, Rules, Text };

struct SettingChoice {
    std::string_view name;
    std::string_view description;
};

struct SettingInfo {
    std::string_view key;
    std::string_view label;
    SettingType type;
    std::string_view default_value;
    std::string_view description;
    std::span<const SettingChoice> choices;  // in the order of their enum

    // Gives the part of `value` that is not accepted, or nothing.
    std::string (*store)(Settings& settings, std::string_view value);
};

std::span<const SettingInfo> all_settings();
const SettingInfo* find_setting(std::string_view key);
std::string environment_name(std::string_view key);

// Whether the value of a file setting is "stderr", "stdout" or "none".
bool is_path_keyword(std::string_view value);

// What is wrong with `value` and what is accepted instead, or nothing once it is stored.
std::string apply_setting(const SettingInfo& info, std::string_view value, Settings& settings);

}  // namespace fencepost
