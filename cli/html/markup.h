#pragma once

#include <string>
#include <string_view>

#include "findings/strings.h"

namespace fencepost::cli {

// Any bytes as HTML or SVG text, also inside a quoted attribute.
inline std::string escape(std::string_view text, size_t limit = kSentenceLimit) {
    std::string markup;
    for (const char letter : printable(text, limit)) {
        const bool special = letter == '<' || letter == '>' || letter == '&' || letter == '"' || letter == '\'';
        markup += special ? "&#" + std::to_string(letter) + ';' : std::string(1, letter);
    }
    return markup;
}

inline std::string paragraph(std::string_view style, std::string_view text) {
    return text.empty() ? "" : "<p class=\"" + std::string(style) + "\">" + escape(text) + "</p>";
}

}  // namespace fencepost::cli
