#include "harness/sandbox.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

#include "driver/control.h"

namespace fencepost::test {
namespace {

constexpr const char* kDriverVariables[] = {"VK_DRIVER_FILES", "VK_ICD_FILENAMES"};

// Removes, and returns, the variables that steer the loader, layers or the simulated GPU.
std::vector<std::pair<std::string, std::string>> take_vulkan_variables() {
    auto taken = all_variables();
    std::erase_if(taken, [](const auto& variable) {
        const std::string& name = variable.first;
        const bool steers = name.starts_with("VK_") || name.starts_with("FENCEPOST_") || name == "XDG_DATA_HOME";
        return !steers || name == "VK_LOADER_DEBUG";
    });
    for (const auto& [name, value] : taken) unset_variable(name);
    return taken;
}

}  // namespace

Sandbox::Sandbox(const Settings& settings, std::string directory)
    : directory_(std::move(directory)), temporary_(directory_.empty()) {
    if (temporary_) directory_ = make_temporary_directory();
    original_environment_ = take_vulkan_variables();
    for (const char* name : kDriverVariables) set_variable(name, path_list({FENCEPOST_GPU_MANIFEST}));
    set_variable("VK_LAYER_PATH", path_list({FENCEPOST_MANIFEST_DIR}));
    set_variable("VK_LOADER_LAYERS_DISABLE", "~implicit~");
    set_variable("XDG_DATA_HOME", directory_);
    set_variable("VK_LAYER_SETTINGS_PATH", write_file("vk_layer_settings.txt", ""));
    set({{"log_json", path("log.jsonl")}, {"log_file", path("log.txt")}});
    set(settings);
    gpu::reset();
}

Sandbox::~Sandbox() {
    take_vulkan_variables();
    for (const auto& [name, value] : original_environment_) set_variable(name, value);
    if (!temporary_) return;
    // Windows keeps a directory while the layer has a log in it open, which is until its next run.
    static std::string previous;
    std::error_code ignored;
    for (const std::string& each : {std::exchange(previous, directory_), directory_})
        std::filesystem::remove_all(each, ignored);
}

void Sandbox::set(const Settings& settings) {
    for (const auto& [key, value] : settings) {
        std::string name = "VK_FENCEPOST_SYNC_" + key;
        std::transform(name.begin(), name.end(), name.begin(),
                       [](unsigned char letter) { return std::toupper(letter); });
        set_variable(name, value);
    }
}

void Sandbox::use_system_driver() {
    for (const char* driver_variable : kDriverVariables) {
        unset_variable(driver_variable);
        for (const auto& [name, value] : original_environment_) {
            if (name == driver_variable) set_variable(name, value);
        }
    }
}

std::string Sandbox::write_file(const std::string& file, const std::string& contents) const {
    std::ofstream(path(file), std::ios::binary) << contents;
    return path(file);
}

std::string Sandbox::read_file(const std::string& file) const {
    std::ostringstream contents;
    contents << std::ifstream(path(file), std::ios::binary).rdbuf();
    return contents.str();
}

void Sandbox::clear_logs() const {
    // The layer may keep them open, and Windows then keeps their names taken.
    for (const char* file : {"log.jsonl", "log.txt"}) write_file(file, "");
}

}  // namespace fencepost::test
