#pragma once

#include <vulkan/vulkan_core.h>

#include <bitset>
#include <cstdint>
#include <string>
#include <vector>

#include "findings/rule.h"

namespace fencepost {

enum class Provoke : uint8_t { Off, On, Hard };
enum class Ownership : uint8_t { Handover, Strict };
enum class HostAccess : uint8_t { Sample, Trap };
enum class Stacks : uint8_t { Auto, All };
enum class FailOn : uint8_t { Error, Warning };
enum class OnError : uint8_t { Log, Break, Abort, Exit };

// Defaults come from the settings table, through load_settings.
struct Settings {
    std::string log_file;
    Severity log_level{};
    std::string log_json;  // empty for none
    uint64_t hang_timeout_ms = 0;
    Provoke provoke{};
    Ownership ownership{};
    HostAccess host_access{};
    bool advice = false;
    std::bitset<static_cast<size_t>(Rule::Count)> disabled;
    std::string suppressions;  // empty for none
    OnError on_error{};
    FailOn fail_on{};
    Stacks stacks{};
    std::string frame_label;
    std::vector<std::string> run_logs;  // further JSON logs, one for each enclosing `fencepost run`

    bool fails(Severity severity) const {
        return severity >= (fail_on == FailOn::Warning ? Severity::Warning : Severity::Error);
    }
    bool enabled(Rule rule) const { return !disabled[static_cast<size_t>(rule)]; }
};

struct LoadedSettings {
    Settings settings;
    std::vector<std::string> problems;  // one message for each bad value or unknown key
};

// Reads the environment, vk_layer_settings.txt and the VK_EXT_layer_settings structs in `info`, in that priority.
LoadedSettings load_settings(const VkInstanceCreateInfo& info);

}  // namespace fencepost
