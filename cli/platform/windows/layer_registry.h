// The registry keys in which the Vulkan loader looks for layers. Each value's name is the path of a manifest.
#pragma once

#include <string>
#include <vector>

#include "platform/loader.h"

namespace fencepost::cli {

// As the loader judges it.
bool is_elevated();

struct LayerEntry {
    Scope scope;
    bool is_implicit;
    std::string manifest;
    bool is_enabled = true;

    // "HKLM\SOFTWARE\Khronos\Vulkan\ExplicitLayers"
    std::string key() const;
};

// The entries of every copy of Fencepost.
std::vector<LayerEntry> fencepost_entries(Scope scope);

// Both throw std::system_error.
void add_entry(const LayerEntry& entry);
void remove_entry(const LayerEntry& entry);

// Removes the keys that `add_entry` had to create, once they are empty.
void remove_our_empty_keys(Scope scope);

// Where copies of the manifest are kept. Only those who can write to that part of the registry can write there.
std::filesystem::path folder_of_copies(Scope scope);

}  // namespace fencepost::cli
