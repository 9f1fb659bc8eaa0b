#include "platform/settings_file.h"

#ifdef FENCEPOST_HAS_VK_LAYER_UTILS

#include <vulkan/vk_layer.h>

// Newer Vulkan headers no longer define this for vk_layer_config.h.
#ifndef VK_LAYER_EXPORT
#define VK_LAYER_EXPORT
#endif
#include <vulkan/vk_layer_config.h>

std::string fencepost::platform::find_settings_file() {
    // The library searches at its first look-up, and has no lock.
    static const auto* const path = [] {
        getLayerOption("");
        const SettingsFileInfo* file = GetLayerSettingsFileInfo();
        std::string location = file->file_found ? file->location : "";
        // It joins the working directory and the name with a backslash on every system.
        if (location.ends_with("\\vk_layer_settings.txt")) location[location.rfind('\\')] = '/';
        return new std::string(location);
    }();
    return *path;
}

#else

#include <cstdlib>
#include <filesystem>

// Vulkan-Utility-Libraries does not tell which file it read, so this follows its search order.
std::string fencepost::platform::find_settings_file() {
    namespace fs = std::filesystem;
    const auto variable = [](const char* name) {
        const char* value = std::getenv(name);
        return fs::path(value != nullptr ? value : "");
    };
    const fs::path name = "vk_layer_settings.txt";
    const fs::path data =
        variable("XDG_DATA_HOME").empty() ? variable("HOME") / ".local/share" : variable("XDG_DATA_HOME");
    const fs::path chosen = variable("VK_LAYER_SETTINGS_PATH");
    for (const fs::path& path : {data / "vulkan/settings.d" / name, chosen, chosen / name, name}) {
        if (std::error_code ignored; fs::is_regular_file(path, ignored)) return path;
    }
    return {};
}

#endif
