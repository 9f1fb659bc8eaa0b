#include "platform/windows/registered_manifest.h"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "platform/paths.h"
#include "platform/windows/system_calls.h"
#include "report_command.h"

namespace fencepost::cli {
namespace {

namespace fs = std::filesystem;
using Manifest = nlohmann::json;

Manifest read_manifest(const fs::path& path) {
    return Manifest::parse(std::ifstream(path, std::ios::binary), nullptr, /*allow_exceptions=*/false);
}

}  // namespace

bool suits_the_registry(const std::string& path) {
    return std::all_of(path.begin(), path.end(), [](unsigned char byte) { return byte < 0x80 && byte != ';'; });
}

fs::path library_of(const fs::path& manifest) try {
    const std::string library = read_manifest(manifest).at("layer").at("library_path");
    // Not lexically_normal(), which in MinGW spoils the path of a network share.
    return fs::absolute(manifest.parent_path() / platform::path_of(library));
} catch (const Manifest::exception&) {
    return {};
}

std::string copy_manifest(const fs::path& manifest, const fs::path& copy) {
    const fs::path library = library_of(manifest);
    if (library.empty()) throw std::runtime_error(with_backslashes(manifest) + " is not a layer's manifest");
    Manifest content = read_manifest(manifest);
    content["layer"]["library_path"] = with_backslashes(library);

    const fs::path folder = copy.parent_path();
    if (CreateDirectoryW(folder.c_str(), nullptr) == 0) {
        const DWORD error = GetLastError();
        if (error != ERROR_ALREADY_EXISTS) throw_windows_error(error, "cannot create " + with_backslashes(folder));
    }
    std::string name = with_backslashes(copy);
    if (!suits_the_registry(name)) {
        const fs::path short_folder =
            text_from([&](wchar_t* text, DWORD size) { return GetShortPathNameW(folder.c_str(), text, size); });
        name = with_backslashes(short_folder / copy.filename());
        if (short_folder.empty() || !suits_the_registry(name)) {
            RemoveDirectoryW(folder.c_str());
            throw std::runtime_error("the Vulkan loader takes only ASCII paths from the registry, and " +
                                     with_backslashes(folder) + " has none. Move Fencepost to a folder that has.");
        }
    }
    // Another run's application may be reading it.
    if (const Manifest present = read_manifest(copy); present.is_discarded() || present != content)
        write_file(platform::text_of(copy), content.dump(4) + '\n');
    return name;
}

}  // namespace fencepost::cli
