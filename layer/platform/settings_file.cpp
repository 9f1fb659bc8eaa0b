#include "platform/settings_file.h"

#include "platform/paths.h"
#include "platform/process.h"

namespace fencepost::platform {

std::string first_settings_file(std::vector<std::string> places) {
    const std::string name = "vk_layer_settings.txt";
    if (const std::string chosen = environment_variable("VK_LAYER_SETTINGS_PATH"); !chosen.empty())
        places.insert(places.end(), {chosen, text_of(path_of(chosen) / name)});
    places.push_back(name);
    for (const std::string& place : places) {
        if (std::error_code ignored; std::filesystem::is_regular_file(path_of(place), ignored)) return place;
    }
    return {};
}

}  // namespace fencepost::platform
