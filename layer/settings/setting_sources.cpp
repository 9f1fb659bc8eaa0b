#include "settings/setting_sources.h"

#include <fmt/format.h>

#include <cstring>
#include <span>

#include "findings/strings.h"
#include "platform/process.h"
#include "settings/setting_table.h"

namespace fencepost {
namespace {

template <typename Number>
std::string number_at(const void* values, uint32_t index) {
    return fmt::format("{}", static_cast<const Number*>(values)[index]);
}

std::string value_at(const layer_settings::Setting& setting, uint32_t index) {
    using layer_settings::Type;
    switch (setting.type) {
        case Type::Bool32:
            return static_cast<const VkBool32*>(setting.values)[index] != VK_FALSE ? "on" : "off";
        case Type::Int32:
            return number_at<int32_t>(setting.values, index);
        case Type::Int64:
            return number_at<int64_t>(setting.values, index);
        case Type::Uint32:
            return number_at<uint32_t>(setting.values, index);
        case Type::Uint64:
            return number_at<uint64_t>(setting.values, index);
        case Type::Float32:
            return number_at<float>(setting.values, index);
        case Type::Float64:
            return number_at<double>(setting.values, index);
        case Type::String:
            const char* text = static_cast<const char* const*>(setting.values)[index];
            return text != nullptr ? text : "";
    }
    return {};
}

}  // namespace

void SettingEntries::add_layer_settings(const VkInstanceCreateInfo& info) {
    for (const void* link = info.pNext; link != nullptr; link = static_cast<const VkBaseInStructure*>(link)->pNext) {
        // Read as a number: the value may be outside this build's VkStructureType.
        int32_t type = 0;
        std::memcpy(&type, link, sizeof type);
        if (type != layer_settings::kStructureType) continue;
        const auto& chained = *static_cast<const layer_settings::CreateInfo*>(link);
        if (chained.settings == nullptr) continue;
        for (const layer_settings::Setting& setting : std::span(chained.settings, chained.setting_count)) {
            if (setting.layer_name == nullptr || setting.setting_name == nullptr) continue;
            if (lower_case(setting.layer_name) != lower_case(kLayerName)) continue;
            std::vector<std::string> values;
            for (uint32_t index = 0; setting.values != nullptr && index < setting.value_count; ++index) {
                values.push_back(value_at(setting, index));
            }
            entries.push_back({setting.setting_name, join(values, ","), "VK_EXT_layer_settings"});
        }
    }
}

// The layer libraries look values up by exact key. They cannot list keys, which a message about a misspelt one
// needs, and they lose the first line of a file that starts with a byte order mark.
void SettingEntries::add_file(const ConfigFile& file, const std::string& path) {
    constexpr std::string_view kPrefix = "fencepost_sync.";
    if (!file.problem.empty()) problems.push_back(fmt::format("cannot read {}: {}", path, file.problem));
    for (const ConfigLine& line : file.lines) {
        const std::string_view text = line.text;
        const size_t equals = text.find('=');
        const std::string key = lower_case(trim(text.substr(0, equals)));
        if (key.find("fencepost") == std::string::npos) continue;
        const std::string origin = fmt::format("{}:{}", path, line.number);
        if (equals == std::string_view::npos || !key.starts_with(kPrefix)) {
            problems.push_back(
                fmt::format("{}: cannot read {}; expected {}<key> = <value>", origin, in_quotes(text), kPrefix));
        } else {
            entries.push_back({key.substr(kPrefix.size()), std::string(text.substr(equals + 1)), origin});
        }
    }
}

void SettingEntries::add_environment() {
    const std::string prefix = environment_name("");
    for (const std::string& variable : platform::environment_starting_with(prefix)) {
        const size_t equals = variable.find('=');
        if (equals == std::string::npos) continue;
        const std::string name = variable.substr(0, equals);
        entries.push_back({lower_case(name.substr(prefix.size())), variable.substr(equals + 1), name});
    }
}

}  // namespace fencepost
