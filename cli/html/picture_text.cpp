#include "html/picture_text.h"

#include <algorithm>

namespace fencepost::cli {
namespace {

using Letters = std::vector<std::string_view>;

Letters letters_of(std::string_view text) {
    Letters letters;
    for (size_t start = 0, end = 0; start < text.size(); start = end) {
        for (end = start + 1; end < text.size() && (text[end] & 0xC0) == 0x80;) ++end;
        letters.push_back(text.substr(start, end - start));
    }
    return letters;
}

// Letters that the font lacks come from another, and can be wider.
int cells_of_letter(std::string_view letter) {
    if (letter.size() < 3 || letter == "…") return 1;
    return letter.size() == 3 ? 2 : 3;
}

bool is_upper(std::string_view letter) { return letter[0] >= 'A' && letter[0] <= 'Z'; }
bool is_lower(std::string_view letter) { return letter[0] >= 'a' && letter[0] <= 'z'; }

// How good a place to break there is between two letters; 0 is any place.
int break_quality(std::string_view before, std::string_view after) {
    if (before == " " || after == " ") return 2;
    const bool ends_a_part = before.find_first_of("_-/") == 0;
    return ends_a_part || (is_lower(before) && is_upper(after)) ? 1 : 0;
}

}  // namespace

int cells_of(std::string_view text) {
    int cells = 0;
    for (const std::string_view letter : letters_of(text)) cells += cells_of_letter(letter);
    return cells;
}

std::string abbreviate(const std::string& name, const std::vector<std::string>& others, int cells) {
    if (cells_of(name) <= cells) return name;
    const Letters letters = letters_of(name);
    const int count = static_cast<int>(letters.size());
    std::vector<int> anchors{0, count - 1};
    for (const std::string& other : others) {
        const Letters theirs = letters_of(other);
        const auto differs = std::mismatch(letters.begin(), letters.end(), theirs.begin(), theirs.end()).first;
        anchors.push_back(static_cast<int>(differs - letters.begin()));
    }
    std::vector<int> distances(letters.size(), count);
    for (int index = 0; index < count; ++index) {
        for (const int anchor : anchors) distances[index] = std::min(distances[index], std::abs(anchor - index));
    }
    for (int reach = cells / 2;; --reach) {
        std::string kept;
        for (int index = 0; index < count; ++index) {
            if (distances[index] <= reach) {
                kept += letters[index];
            } else if (distances[index - 1] <= reach) {
                kept += "…";
            }
        }
        if (reach == 0 || cells_of(kept) <= cells) return kept;
    }
}

std::vector<std::string> wrap(std::string_view text, int cells) {
    const Letters letters = letters_of(text);
    std::vector<std::string> lines;
    for (size_t start = 0; start < letters.size();) {
        size_t end = start + 1;
        size_t best_end = end;
        int best_quality = 0;
        for (int used = cells_of_letter(letters[start]); end < letters.size(); ++end) {
            // A break near the start would leave a line almost empty.
            const int quality = used * 3 < cells ? 0 : break_quality(letters[end - 1], letters[end]);
            if (quality >= best_quality) {
                best_quality = quality;
                best_end = end;
            }
            used += cells_of_letter(letters[end]);
            if (used > cells) break;
        }
        if (end < letters.size()) end = best_end;
        std::string& line = lines.emplace_back();
        for (; start < end; ++start) line += letters[start];
        if (line.ends_with(' ')) line.pop_back();
        while (start < letters.size() && letters[start] == " ") ++start;
    }
    return lines;
}

}  // namespace fencepost::cli
