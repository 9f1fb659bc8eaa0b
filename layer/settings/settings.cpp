#include "settings/settings.h"

#include <cstdlib>

#include "findings/strings.h"
#include "platform/process.h"
#include "platform/settings_file.h"
#include "settings/setting_sources.h"
#include "settings/setting_table.h"

namespace fencepost {
namespace {

std::string unknown_key_message(const SettingEntry& entry) {
    std::vector<std::string_view> keys;
    for (const SettingInfo& info : all_settings()) keys.push_back(info.key);
    return entry.origin + ": unknown setting " + in_quotes(entry.key) + ". Accepted: " + join(keys, ", ") + '.';
}

}  // namespace

LoadedSettings resolve_settings(const SettingEntries& written) {
    LoadedSettings loaded{{}, written.problems};
    for (const SettingInfo& info : all_settings()) info.store(loaded.settings, info.default_value);
    for (const SettingEntry& entry : written.entries) {
        const SettingInfo* info = find_setting(trim(entry.key));
        if (info == nullptr) {
            loaded.problems.push_back(unknown_key_message(entry));
            continue;
        }
        const std::string_view value = unquote(trim(entry.value));
        if (value.empty()) continue;
        if (const std::string problem = apply_setting(*info, value, loaded.settings); !problem.empty()) {
            info->store(loaded.settings, info->default_value);
            loaded.problems.push_back(entry.origin + ": " + problem + ". The default (" +
                                      std::string(info->default_value.empty() ? "none" : info->default_value) +
                                      ") applies.");
        }
    }
    return loaded;
}

LoadedSettings load_settings(const VkInstanceCreateInfo& info) {
    SettingEntries written;
    written.add_layer_settings(info);
    if (const std::string path = platform::find_settings_file(); !path.empty()) {
        written.add_file(read_config_file(path), path);
    }
    written.add_environment();
    LoadedSettings loaded = resolve_settings(written);
    const std::string run_logs = platform::environment_variable(kRunLogsVariable);
    for (const std::string_view path : split(run_logs, "\n")) loaded.settings.run_logs.emplace_back(path);
    return loaded;
}

}  // namespace fencepost
