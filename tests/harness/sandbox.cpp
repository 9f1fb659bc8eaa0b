#include "harness/sandbox.h"

#include <unistd.h>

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
    std::vector<std::pair<std::string, std::string>> taken;
    for (char** entry = environ; *entry; ++entry) {
        const std::string_view text = *entry;
        const std::string_view name = text.substr(0, text.find('='));
        const bool steers = name.starts_with("VK_") || name.starts_with("FENCEPOST_") || name == "XDG_DATA_HOME";
        if (steers && name != "VK_LOADER_DEBUG") taken.emplace_back(name, text.substr(name.size() + 1));
    }
    for (const auto& [name, value] : taken) unsetenv(name.c_str());
    return taken;
}

void set_variable(const std::string& name, const std::string& value) { setenv(name.c_str(), value.c_str(), 1); }

}  // namespace

Sandbox::Sandbox(const Settings& settings, std::string directory)
    : directory_(std::move(directory)), temporary_(directory_.empty()) {
    if (temporary_) {
        directory_ = std::filesystem::temp_directory_path() / "fencepost-test-XXXXXX";
        if (!mkdtemp(directory_.data())) throw std::system_error(errno, std::generic_category(), directory_);
    }
    original_environment_ = take_vulkan_variables();
    for (const char* name : kDriverVariables) set_variable(name, FENCEPOST_GPU_MANIFEST);
    set_variable("VK_LAYER_PATH", FENCEPOST_MANIFEST_DIR);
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
    std::error_code ignored;
    if (temporary_) std::filesystem::remove_all(directory_, ignored);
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
        unsetenv(driver_variable);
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
    for (const char* file : {"log.jsonl", "log.txt"}) std::filesystem::remove(path(file));
}

}  // namespace fencepost::test
