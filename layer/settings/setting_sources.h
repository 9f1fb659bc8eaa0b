#pragma once

#include <vulkan/vulkan_core.h>

#include <string>
#include <vector>

#include "findings/config_lines.h"
#include "settings/settings.h"

namespace fencepost {

struct SettingEntry {
    std::string key;
    std::string value;
    std::string origin;  // for messages: a variable, or a file and line
};

// What the user wrote, before it is checked. A later entry overrides an earlier one.
struct SettingEntries {
    std::vector<SettingEntry> entries;
    std::vector<std::string> problems;

    void add_layer_settings(const VkInstanceCreateInfo& info);
    void add_file(const ConfigFile& file, const std::string& path);
    void add_environment();
};

LoadedSettings resolve_settings(const SettingEntries& written);

// VK_EXT_layer_settings, which older headers lack.
namespace layer_settings {

inline constexpr int32_t kStructureType = 1000496000;

enum class Type : int32_t { Bool32, Int32, Int64, Uint32, Uint64, Float32, Float64, String };

struct Setting {
    const char* layer_name;
    const char* setting_name;
    Type type;
    uint32_t value_count;
    const void* values;
};

struct CreateInfo {
    int32_t structure_type;
    const void* next;
    uint32_t setting_count;
    const Setting* settings;
};

}  // namespace layer_settings
}  // namespace fencepost
