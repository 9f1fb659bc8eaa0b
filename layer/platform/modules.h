#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace fencepost::platform {

// The program or a shared library, as it is loaded.
struct LoadedModule {
    bool is_loader() const;     // Vulkan's
    bool is_c_runtime() const;  // or a sanitizer's, which stands in for it

    std::string path;
    std::string file;    // to open, since the program's may have been replaced
    uintptr_t bias = 0;  // added to the addresses of its debug information
    uintptr_t begin = 0;
    uintptr_t end = 0;

    auto operator<=>(const LoadedModule&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Whether the loader's exports jump to the layer, so that a call returns straight into the application.
extern const bool kLoaderMakesTailCalls;

// Takes none of the dynamic linker's locks, which the application holds while a library's constructor runs.
std::optional<LoadedModule> module_at(uintptr_t address);

}  // namespace fencepost::platform
