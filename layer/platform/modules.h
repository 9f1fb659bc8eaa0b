#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace fencepost::platform {

// The program or a shared library, as it is loaded.
struct LoadedModule {
    std::string path;    // empty for the main program
    uintptr_t bias = 0;  // added to its link-time addresses
    uintptr_t begin = 0;
    uintptr_t end = 0;

    auto operator<=>(const LoadedModule&) const = default;  // NOLINT(modernize-use-nullptr)
};

// Takes none of the dynamic linker's locks, which the application holds while a library's constructor runs.
std::optional<LoadedModule> module_at(uintptr_t address);

}  // namespace fencepost::platform
