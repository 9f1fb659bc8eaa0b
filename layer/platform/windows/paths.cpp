#include "platform/paths.h"

#include <algorithm>

#include "platform/windows/wide_text.h"

namespace fencepost::platform {

std::filesystem::path path_of(std::string_view text) { return widen(text); }

std::string text_of(const std::filesystem::path& path) {
    std::string text = narrow(path.native());
    std::ranges::replace(text, '\\', '/');
    return text;
}

std::FILE* open_for_reading(const std::string& path) { return _wfopen(widen(path).c_str(), L"rbN"); }

}  // namespace fencepost::platform
