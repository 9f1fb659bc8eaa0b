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

#include "platform/process.h"

// Vulkan-Utility-Libraries does not tell which file it read, so this follows its search order.
std::string fencepost::platform::find_settings_file() {
    const std::string data = environment_variable("XDG_DATA_HOME");
    return first_settings_file(
        {(data.empty() ? home_directory() + "/.local/share" : data) + "/vulkan/settings.d/vk_layer_settings.txt"});
}

#endif
