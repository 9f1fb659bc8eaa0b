#pragma once

#include <string>
#include <string_view>
#include <vector>

// Text for pictures, which must know its size without a browser: it is set in a monospace font, a letter to a cell.
namespace fencepost::cli {

// The cells that printable text takes, at most.
int cells_of(std::string_view text);

// `name` in about `cells`. It keeps its ends, and the places where it differs from each of `others`.
std::string abbreviate(const std::string& name, const std::vector<std::string>& others, int cells);

// Lines of at most `cells`, broken between words, or else between the parts of a name.
std::vector<std::string> wrap(std::string_view text, int cells);

}  // namespace fencepost::cli
