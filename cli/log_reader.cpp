// The half of MergedLog that turns a file's lines into records.
#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <system_error>

#include "merged_log.h"
#include "report/json_format.h"
#include "report/strings.h"

namespace fencepost::cli {
namespace {

constexpr size_t kLineLimit = size_t{64} << 20;
constexpr uint64_t kWarningLimit = 10;
constexpr uint64_t kLinesBeforeFirstRecord = 10000;

// Like std::getline, but keeps only the start of a line that is too long to be a record.
bool read_line(std::istream& input, std::string& line) {
    line.clear();
    std::array<char, 16384> block;
    while (true) {
        input.getline(block.data(), block.size());
        const auto length = static_cast<size_t>(input.gcount()) - (input.good() ? 1 : 0);
        if (line.size() < kLineLimit) line.append(block.data(), length);
        if (input.eof() || input.bad()) return !line.empty();
        if (input.good()) return true;
        input.clear();
    }
}

// When a process dies in mid-record, the next one to append continues its line.
std::optional<Record> record_at_end(std::string_view line) {
    for (const char* opening : {R"({"type":"start")", R"({"type":"finding")", R"({"type":"summary")"}) {
        const size_t start = line.rfind(opening);
        if (start == std::string_view::npos || start == 0) continue;
        if (auto record = parse_json_line(line.substr(start))) return record;
    }
    return std::nullopt;
}

std::string why_no_log(std::string_view first_line) {
    if (first_line.empty()) return "it is empty. Did the layer load?";
    if (first_line.starts_with("\x1f\x8b")) return "it is compressed. Unpack it first.";
    if (first_line.starts_with("\xFF\xFE") || first_line.starts_with("\xFE\xFF"))
        return "it is UTF-16. Save it as UTF-8.";
    if (first_line.starts_with("fencepost:")) return "it is a text report. The log is the file that log_json names.";
    if (first_line.starts_with(R"({"type":"start")")) return "it is cut off in line 1.";
    return "no line of it is a record. A log is JSON Lines, as log_json writes it.";
}

}  // namespace

void MergedLog::read(std::istream& input, const std::string& name, const Warn& warn) {
    std::vector<std::string> warnings;  // held back until the file has proved to be a log
    uint64_t damaged_lines = 0;
    bool is_log = false;
    std::string first_line;
    std::string line;
    for (uint64_t number = 1; (is_log || number <= kLinesBeforeFirstRecord) && read_line(input, line); ++number) {
        if (trim(line).empty()) continue;
        if (first_line.empty()) first_line = line.substr(0, 64);
        std::optional<Record> record = parse_json_line(line);
        if (!record) {
            record = record_at_end(line);
            const char* problem = record        ? "text before the record is skipped; an earlier one may be cut off"
                                  : input.eof() ? "the log is cut off in this line, and was read up to there"
                                                : "the line is not a complete record, and is skipped";
            if (++damaged_lines <= kWarningLimit)
                warnings.push_back(fmt::format("{}: line {}: {}", name, number, problem));
        }
        if (!record || std::holds_alternative<std::monostate>(record->body)) continue;
        if (const auto* start = std::get_if<RunStart>(&record->body); start != nullptr && start->format > kLogFormat) {
            throw std::runtime_error(
                fmt::format("{}: line {}: the log has format {}, which is newer than format {} that this fencepost "
                            "reads. Update fencepost.",
                            name, number, start->format, kLogFormat));
        }
        is_log = true;
        add(std::move(*record));
    }
    if (input.bad()) throw std::runtime_error(fmt::format("cannot read {} to its end", name));
    if (!is_log) throw std::runtime_error(fmt::format("{} is not a Fencepost log: {}", name, why_no_log(first_line)));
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
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
        throw std::system_error(EISDIR, std::generic_category(), "cannot read " + path);
    }
    std::ifstream input(path, std::ios::binary);
    if (!input) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
    read(input, path, warn);
}

}  // namespace fencepost::cli
