#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "findings/records.h"

namespace fencepost {

// One line of the JSON log, with its newline.
std::string to_json_line(const Record& record);

// A parsed value takes a hundred times the memory of its shortest text.
inline constexpr size_t kRecordDepthLimit = 32;
inline constexpr size_t kRecordValueLimit = 1'000'000;

// "32 levels of nesting", or nothing if `line` is within the limits.
std::string exceeded_record_limit(std::string_view line);

// Nothing if `line` is not a record or exceeds a limit. Fields that are unknown or of another type are ignored.
std::optional<Record> parse_json_line(std::string_view line);

// `text` with U+FFFD in place of each invalid sequence.
std::string valid_utf8(std::string text);

}  // namespace fencepost
