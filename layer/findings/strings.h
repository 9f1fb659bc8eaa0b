#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fencepost {

std::string_view trim(std::string_view text);
std::string_view unquote(std::string_view text);
std::string lower_case(std::string_view text);
std::string_view file_name_of(std::string_view path);

// The trimmed, non-empty pieces between any of `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

template <typename Strings>
std::string join(const Strings& pieces, std::string_view separator) {
    std::string text;
    std::string_view gap;
    for (const auto& piece : pieces) {
        text.append(gap).append(piece);
        gap = separator;
    }
    return text;
}

// `*` is any text and `?` any byte. Brackets are plain text, because names such as "frame[1]" are common.
bool wildcard_match(std::string_view pattern, std::string_view text);

// FNV-1a: the same in every build, unlike std::hash.
uint64_t stable_hash(std::string_view text);

// "1 error", "2 errors".
std::string count_of(uint64_t count, std::string_view noun);

inline constexpr size_t kNameLimit = 200;
inline constexpr size_t kSentenceLimit = 2000;

// One line of valid UTF-8 that cannot drive a terminal. Text over `limit` bytes loses its middle.
std::string printable(std::string_view text, size_t limit = kSentenceLimit);

// A name, printable and in double quotes.
std::string in_quotes(std::string_view name);

}  // namespace fencepost
