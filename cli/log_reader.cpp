// The half of MergedLog that turns a file's lines into records.
#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <system_error>

#include "findings/json_format.h"
#include "findings/strings.h"
#include "merged_log.h"
#include "platform/paths.h"

namespace fencepost::cli {
namespace {

constexpr size_t kLineLimit = size_t{64} << 20;
constexpr uint64_t kWarningLimit = 10;
constexpr uint64_t kLinesBeforeFirstRecord = 10000;

constexpr std::string_view kRecordOpening = R"({"type":")";

// Like std::getline, but stops once the line is over the limit.
bool read_line(std::istream& input, std::string& line) {
    line.clear();
    std::array<char, 16384> block;
    while (true) {
        input.getline(block.data(), block.size());
        line.append(block.data(), static_cast<size_t>(input.gcount()) - (input.good() ? 1 : 0));
        if (input.eof() || input.bad()) return !line.empty();
        if (input.good() || line.size() > kLineLimit) return true;
        input.clear();
    }
}

// Calls `take` with each record of a line and its text, and with no record for a damaged one. There is more than one
// where a process died in mid-record and the next to append continued its line.
template <typename Take>
void for_each_record_in_line(std::string_view line, const Take& take) {
    if (std::optional<Record> whole = parse_json_line(line)) return take(std::move(whole), line);
    const auto take_piece = [&take](std::string_view piece) { take(parse_json_line(piece), piece); };
    size_t start = 0;
    for (size_t at = 0; (at = line.find(kRecordOpening, at + 1)) != std::string_view::npos;) {
        const std::string_view type = line.substr(at + kRecordOpening.size());
        if (!type.starts_with("start\"") && !type.starts_with("finding\"") && !type.starts_with("summary\"")) continue;
        take_piece(line.substr(start, at - start));
        start = at;
    }
    take_piece(line.substr(start));
}

// Some tools end lines with a carriage return alone.
template <typename Take>
void for_each_record(std::string_view text, const Take& take) {
    for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        end = std::min(text.find('\r', start), text.size());
        if (const auto line = trim(text.substr(start, end - start)); !line.empty()) for_each_record_in_line(line, take);
    }
}

std::string describe_damage(const std::string& exceeded_limit, bool is_last_line) {
    if (!exceeded_limit.empty()) return "skipped text that is over the limit of " + exceeded_limit + " in a record";
    return is_last_line ? "the log is cut off in this line, and was read up to there"
                        : "skipped text that is not a complete record";
}

void check_format(const Record& record, const std::string& name, uint64_t line) {
    const auto* start = std::get_if<RunStart>(&record.body);
    if (start == nullptr || start->format <= kLogFormat) return;
    throw std::runtime_error(
        fmt::format("{}: line {}: the log has format {}, which is newer than format {} that this fencepost reads. "
                    "Update fencepost.",
                    name, line, start->format, kLogFormat));
}

std::string why_no_log(std::string_view first_line, const std::string& exceeded_limit) {
    if (first_line.empty()) return "it is empty. Did the layer load?";
    if (first_line.starts_with("\x1f\x8b")) return "it is compressed. Unpack it first.";
    if (first_line.starts_with("\xFF\xFE") || first_line.starts_with("\xFE\xFF"))
        return "it is UTF-16. Save it as UTF-8.";
    if (first_line.starts_with("fencepost:")) return "it is a text report. The log is the file that log_json names.";
    if (first_line.starts_with(R"({"type":"start")")) return "it is cut off in line 1.";
    if (!exceeded_limit.empty()) return "it is over the limit of " + exceeded_limit + " in a record.";
    if (trim(first_line) == "[" || first_line.starts_with("[{"))
        return "it is a JSON array. `jq -c '.[]'` makes lines of it.";
    return "no line of it is a record. A log is JSON Lines, as log_json writes it.";
}

}  // namespace

void MergedLog::read(std::istream& input, const std::string& name, const Warn& warn) {
    std::vector<std::string> warnings;  // held back until the file has proved to be a log
    uint64_t damaged_lines = 0;
    bool is_log = false;
    std::string first_line;
    std::string first_exceeded_limit;
    std::string line;
    for (uint64_t number = 1; (is_log || number <= kLinesBeforeFirstRecord) && read_line(input, line); ++number) {
        if (line.size() > kLineLimit) {
            throw std::runtime_error(fmt::format("{}: line {} is over the limit of {} MiB for a line of a log", name,
                                                 number, kLineLimit >> 20));
        }
        if (trim(line).empty()) continue;
        if (first_line.empty()) first_line = line.substr(0, 64);
        bool damaged = false;
        std::string exceeded_limit;
        for_each_record(line, [&](std::optional<Record> record, std::string_view text) {
            if (!record) {
                damaged = true;
                const std::string limit = exceeded_record_limit(text);
                if (!limit.empty()) exceeded_limit = limit;
                // Other text, such as the program's output in a log on stdout, hides nothing.
                if (!limit.empty() || trim(text).starts_with('{')) ++damaged_records_;
            } else if (!std::holds_alternative<std::monostate>(record->body)) {
                check_format(*record, name, number);
                is_log = true;
                add(std::move(*record), name);
            }
        });
        if (first_exceeded_limit.empty()) first_exceeded_limit = exceeded_limit;
        if (damaged && ++damaged_lines <= kWarningLimit) {
            warnings.push_back(
                fmt::format("{}: line {}: {}", name, number, describe_damage(exceeded_limit, input.eof())));
        }
    }
    if (input.bad()) throw std::runtime_error(fmt::format("cannot read {} to its end", name));
    if (!is_log) {
        throw std::runtime_error(
            fmt::format("{} is not a Fencepost log: {}", name, why_no_log(first_line, first_exceeded_limit)));
    }
    ++logs_;
    for (const std::string& warning : warnings) warn(warning);
    if (damaged_lines > kWarningLimit) {
        warn(fmt::format("{}: skipped {}", name, count_of(damaged_lines - kWarningLimit, "more damaged line")));
    }
}

void MergedLog::read_file(const std::string& path, const Warn& warn) {
    if (path == "-") {
        read(std::cin, "standard input", warn);
        return;
    }
    if (std::error_code ignored; std::filesystem::is_directory(platform::path_of(path), ignored)) {
        throw std::system_error(EISDIR, std::generic_category(), "cannot read " + path);
    }
    std::ifstream input(platform::path_of(path), std::ios::binary);
    if (!input) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
    read(input, path, warn);
}

}  // namespace fencepost::cli
