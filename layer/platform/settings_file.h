#pragma once

#include <string>
#include <vector>

namespace fencepost::platform {

// The path of the vk_layer_settings.txt that Vulkan layers read in this process, or nothing if there is none.
std::string find_settings_file();

// The first that exists of vkconfig's `places`, VK_LAYER_SETTINGS_PATH and the working directory's.
std::string first_settings_file(std::vector<std::string> places);

}  // namespace fencepost::platform
