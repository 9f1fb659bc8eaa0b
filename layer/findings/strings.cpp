#include "findings/strings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "findings/json_format.h"

namespace fencepost {
namespace {

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

std::string shortened(std::string_view text, size_t limit) {
    if (text.size() <= limit) return std::string(text);
    size_t head = limit / 2;
    size_t tail = text.size() - limit / 2;
    for (int step = 0; step < 3 && is_continuation(text[head]); ++step) --head;
    for (int step = 0; step < 3 && is_continuation(text[tail]); ++step) ++tail;
    return fmt::format("{}[...{} bytes...]{}", text.substr(0, head), tail - head, text.substr(tail));
}

// Control codes, line separators and the marks that reorder the text around them.
bool is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string_view trim(std::string_view text) {
    // The last is a no-break space, which comes with text that is pasted from a web page.
    constexpr std::array<std::string_view, 7> kSpaces{" ", "\t", "\r", "\n", "\f", "\v", "\xC2\xA0"};
    for (size_t before = std::string_view::npos; before != text.size();) {
        before = text.size();
        for (const std::string_view space : kSpaces) {
            if (text.starts_with(space)) text.remove_prefix(space.size());
            if (text.ends_with(space)) text.remove_suffix(space.size());
        }
    }
    return text;
}

std::string_view unquote(std::string_view text) {
    const bool quoted =
        text.size() >= 2 && (text.front() == '"' || text.front() == '\'') && text.back() == text.front();
    return quoted ? text.substr(1, text.size() - 2) : text;
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    // Not tolower: the application's locale must not change what a setting means.
    for (char& letter : lower) {
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    }
    return lower;
}

std::string_view file_name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    for (size_t start = 0; start < text.size();) {
        const size_t end = std::min(text.find_first_of(separators, start), text.size());
        if (const auto piece = trim(text.substr(start, end - start)); !piece.empty()) pieces.push_back(piece);
        start = end + 1;
    }
    return pieces;
}

// Only the latest star is tried again, so no pattern takes more than the product of the lengths.
bool wildcard_match(std::string_view pattern, std::string_view text) {
    const auto after_letter = [&](size_t at) {
        for (++at; at < text.size() && is_continuation(text[at]);) ++at;
        return at;
    };
    size_t next = 0;
    size_t after_star = std::string_view::npos;
    size_t starred_until = 0;
    for (size_t at = 0; at < text.size();) {
        const bool has_next = next < pattern.size();
        if (has_next && pattern[next] == '*') {
            after_star = ++next;
            starred_until = at;
        } else if (has_next && (pattern[next] == '?' || pattern[next] == text[at])) {
            at = pattern[next++] == '?' ? after_letter(at) : at + 1;
        } else if (after_star != std::string_view::npos) {
            next = after_star;
            at = starred_until = after_letter(starred_until);
        } else {
            return false;
        }
    }
    return pattern.find_first_not_of('*', next) == std::string_view::npos;
}

uint64_t stable_hash(std::string_view text) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    return hash;
}

std::string count_of(uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string printable(std::string_view text, size_t limit) {
    const std::string valid = valid_utf8(shortened(text, limit));
    std::string line;
    for (size_t start = 0, end = 0; start < valid.size(); start = end) {
        uint32_t code = static_cast<unsigned char>(valid[start]);
        if (code >= 0x80) code &= code >= 0xE0 ? 0x0F : 0x1F;
        for (end = start + 1; end < valid.size() && is_continuation(valid[end]); ++end) {
            code = code << 6 | (valid[end] & 0x3F);
        }
        if (!is_control(code)) {
            line.append(valid, start, end - start);
        } else if (code < 0x80) {
            line += fmt::format("\\x{:02x}", code);
        } else {
            line += fmt::format("\\u{:04x}", code);
        }
    }
    return line;
}

std::string in_quotes(std::string_view name) { return '"' + printable(name, kNameLimit) + '"'; }

}  // namespace fencepost
