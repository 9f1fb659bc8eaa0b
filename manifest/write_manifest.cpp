// Writes the loader's manifest for the layer, with the settings table in the form that vkconfig reads.
#include <vulkan/vulkan_core.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "findings/rule_table.h"
#include "settings/setting_table.h"

namespace {

using Json = nlohmann::ordered_json;
using namespace fencepost;

Json flag(std::string_view key, std::string_view description) {
    return {{"key", key}, {"label", key}, {"description", description}};
}

Json describe(const SettingInfo& info) {
    Json setting{{"key", info.key},     {"env", environment_name(info.key)},
                 {"label", info.label}, {"description", info.description},
                 {"type", "STRING"},    {"default", info.default_value}};
    switch (info.type) {
        case SettingType::OutputFile:
            setting["type"] = "SAVE_FILE";
            break;
        case SettingType::InputFile:
            setting["type"] = "LOAD_FILE";
            break;
        case SettingType::Milliseconds:
            setting["type"] = "INT";
            setting["default"] = std::stoi(std::string(info.default_value));
            setting["range"]["min"] = 0;
            setting["unit"] = "ms";
            break;
        case SettingType::Choice:
            setting["type"] = "ENUM";
            for (const SettingChoice& choice : info.choices)
                setting["flags"].push_back(flag(choice.name, choice.description));
            break;
        case SettingType::Rules:
            setting["type"] = "FLAGS";
            setting["default"] = Json::array();
            for (const RuleInfo& rule : all_rules()) setting["flags"].push_back(flag(rule.id, rule.title));
            break;
        case SettingType::Text:
            break;
    }
    return setting;
}

Json preset(const char* label, const char* description, const char* provoke, int hang_timeout_ms,
            const char* on_error) {
    const auto value = [](const char* key, const Json& chosen) { return Json{{"key", key}, {"value", chosen}}; };
    return {{"label", label},
            {"description", description},
            {"settings",
             {value("provoke", provoke), value("hang_timeout_ms", hang_timeout_ms), value("on_error", on_error)}}};
}

Json extension(const char* name, const char* version) { return {{"name", name}, {"spec_version", version}}; }

Json manifest(bool implicit, std::filesystem::path library) {
    // The loader takes a path for a relative one only if it has the system's own separator.
    const std::string library_path = library.make_preferred().string();
    Json tooling_info = extension("VK_EXT_tooling_info", "1");
    tooling_info["entrypoints"] = Json::array({"vkGetPhysicalDeviceToolPropertiesEXT"});
    // The version is not that of the headers: the layer works with newer applications, and the loader warns about
    // a layer that claims less than they ask for.
    Json layer{{"name", kLayerName},
               {"type", "GLOBAL"},
               {"library_path", library_path},
               {"api_version", "1.4." + std::to_string(VK_HEADER_VERSION)},
               {"implementation_version", "1"},
               {"description", "Fencepost: Vulkan synchronization diagnostics"},
               {"platforms", Json::array({library_path.ends_with(".dll") ? "WINDOWS" : "LINUX"})},
               {"instance_extensions", Json::array({extension("VK_EXT_layer_settings", "2")})},
               {"device_extensions", Json::array({tooling_info})}};
    if (implicit) {
        layer["enable_environment"]["FENCEPOST_ENABLE"] = "1";
        layer["disable_environment"]["FENCEPOST_DISABLE"] = "1";
    } else {
        // The loader lists an implicit layer's extensions among the device's own, whose feature bit would then be off.
        layer["device_extensions"].push_back(extension("VK_EXT_frame_boundary", "1"));
    }
    layer["features"]["presets"] = {
        preset("Standard", "Every check, cheap enough to leave on.", "on", 5000, "log"),
        preset("Continuous integration", "Provokes races hard and exits at the first error.", "hard", 30000, "exit"),
        preset("Debugger", "Traps at each error, with the watchdog off.", "on", 0, "break"),
        preset("Profiling", "Never delays a call.", "off", 5000, "log")};
    for (const SettingInfo& info : all_settings()) layer["features"]["settings"].push_back(describe(info));
    return {{"file_format_version", "1.2.0"}, {"layer", layer}};
}

}  // namespace

int main(int argc, char** argv) try {
    if (argc != 4) throw std::invalid_argument("usage: write_manifest explicit|implicit LIBRARY_PATH OUTPUT");
    std::ofstream output(argv[3]);
    output.exceptions(std::ios::failbit | std::ios::badbit);
    output << manifest(std::string_view(argv[1]) == "implicit", argv[2]).dump(4) << std::endl;
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "write_manifest: %s\n", error.what());
    return 1;
}
