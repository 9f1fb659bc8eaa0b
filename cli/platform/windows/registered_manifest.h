// The loader reads a registry name in the application's code page, and then takes it for UTF-8. So only an ASCII path
// works there. The path of the DLL inside a manifest can be anything, so a copy of the manifest can stand in.
#pragma once

#include <filesystem>
#include <string>

namespace fencepost::cli {

bool suits_the_registry(const std::string& path);

// The DLL that a manifest names. Empty if the manifest cannot be read.
std::filesystem::path library_of(const std::filesystem::path& manifest);

// Writes a manifest that names the same DLL from another folder. Gives a path of it that suits the registry.
std::string copy_manifest(const std::filesystem::path& manifest, const std::filesystem::path& copy);

}  // namespace fencepost::cli
