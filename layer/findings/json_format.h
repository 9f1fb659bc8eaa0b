#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "findings/records.h"

namespace fencepost {

// One line of the JSON log, with its newline.
std::string to_json_line(const Record& record);

// Nothing if `line` is not a record. Fields that are unknown or of another type are ignored.
std::optional<Record> parse_json_line(std::string_view line);

// `text` with U+FFFD in place of each invalid sequence.
std::string valid_utf8(std::string text);

}  // namespace fencepost
