#include "platform/paths.h"

namespace fencepost::platform {

std::filesystem::path path_of(std::string_view text) { return text; }

std::string text_of(const std::filesystem::path& path) { return path.native(); }

std::FILE* open_for_reading(const std::string& path) { return std::fopen(path.c_str(), "re"); }

}  // namespace fencepost::platform
