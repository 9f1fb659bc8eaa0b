#include "findings/config_lines.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "findings/strings.h"
#include "platform/paths.h"

namespace fencepost {
namespace {

// A '#' inside a word or inside double quotes belongs to the value: names and paths may have one.
std::string_view without_comment(std::string_view line) {
    bool quoted = false;
    for (size_t index = 0; index < line.size(); ++index) {
        if (line[index] == '"') quoted = !quoted;
        const bool starts_word = index == 0 || line[index - 1] == ' ' || line[index - 1] == '\t';
        if (line[index] == '#' && starts_word && !quoted) return line.substr(0, index);
    }
    return line;
}

}  // namespace

ConfigFile parse_config_text(std::string_view text) {
    if (text.find('\0') != std::string_view::npos) return {{}, "it is UTF-16 or not text; save it as UTF-8"};
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    ConfigFile file;
    for (size_t number = 1; !text.empty(); ++number) {
        const size_t end = std::min(text.find_first_of("\r\n"), text.size());
        const std::string_view line = trim(without_comment(text.substr(0, end)));
        if (!line.empty()) file.lines.push_back({number, std::string(line)});
        text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
    }
    return file;
}

ConfigFile read_config_file(const std::string& path) {
    constexpr size_t kSizeLimit = size_t{16} << 20;
    std::FILE* stream = platform::open_for_reading(path);
    if (stream == nullptr) return {{}, std::generic_category().message(errno)};
    std::string text;
    std::array<char, 4096> block{};
    while (text.size() <= kSizeLimit && std::feof(stream) == 0 && std::ferror(stream) == 0) {
        text.append(block.data(), std::fread(block.data(), 1, block.size(), stream));
    }
    const int error = std::ferror(stream) != 0 ? errno : text.size() > kSizeLimit ? EFBIG : 0;
    std::fclose(stream);
    if (error != 0) return {{}, std::generic_category().message(error)};
    return parse_config_text(text);
}

}  // namespace fencepost
