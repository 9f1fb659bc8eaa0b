#pragma once

#include <string>

namespace fencepost::platform {

// The path of the vk_layer_settings.txt that Vulkan layers read in this process, or nothing if there is none.
std::string find_settings_file();

}  // namespace fencepost::platform
