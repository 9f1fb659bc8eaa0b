#include "report_command.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "findings/json_format.h"
#include "findings/strings.h"
#include "findings/text_format.h"
#include "html/html_report.h"
#include "platform/host.h"
#include "platform/log_file.h"
#include "platform/paths.h"
#include "sarif_report.h"
#include "symbol_files.h"

namespace fencepost::cli {
namespace {

namespace fs = std::filesystem;

// Of a file that need not exist yet.
fs::path full_path(const std::string& file) {
    const fs::path path = platform::path_of(file);
    return real_path(path).value_or(fs::absolute(path).lexically_normal());
}

bool same_file(const std::string& first, const std::string& second) {
    std::error_code ignored;
    return full_path(first) == full_path(second) || fs::equivalent(full_path(first), full_path(second), ignored);
}

// `fencepost report --html *.jsonl` is an easy slip, and would overwrite the first log.
bool holds_a_log(const fs::path& path) {
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored)) return false;
    // Only its start, since the file may be one huge line.
    std::string start(size_t{1} << 16, '\0');
    std::ifstream(path, std::ios::binary).getline(start.data(), static_cast<std::streamsize>(start.size()));
    return start.starts_with(R"({"type":")") || parse_json_line(start.substr(0, start.find('\0'))).has_value();
}

}  // namespace

std::string text_report(const MergedLog& log, bool colour) {
    std::string text;
    const MergedFinding* previous = nullptr;
    for (const MergedFinding* merged : log.findings()) {
        const bool follows_its_group = previous != nullptr && previous->group == merged->group;
        previous = merged;
        text += format_finding(merged->rule, merged->finding, {colour, merged->frequency(), follows_its_group});
    }
    const RunSummary summary = log.summary();
    for (const SuppressionCount& suppression : summary.suppressions) {
        if (suppression.count == 0) continue;
        text += fmt::format("fencepost: {} suppressed by `{}`\n", suppression.count, printable(suppression.pattern));
    }
    return text + format_summary(summary, colour, log.gaps());
}

void tell(const std::string& message) { write_text(stderr, "fencepost: " + printable(message) + '\n'); }

void warn(const std::string& message) { tell("warning: " + message); }

void write_file(const std::string& path, const std::string& content) {
    std::FILE* file = path == "-" ? stdout : create_file(path);
    bool written = file != nullptr && write_text(file, content);
    if (file != nullptr) written &= (file == stdout ? std::fflush(file) : std::fclose(file)) == 0;
    if (!written) {
        throw std::system_error(errno, std::generic_category(), "cannot write " + (path == "-" ? "the output" : path));
    }
}

void check_report_files(const ReportOptions& options, const std::vector<std::string>& logs) {
    if (!options.html.empty() && !options.sarif.empty() && same_file(options.html, options.sarif)) {
        throw std::runtime_error("--html and --sarif name the same file");
    }
    for (const std::string& path : {options.html, options.sarif}) {
        if (path.empty() || path == "-") continue;
        bool is_log = holds_a_log(platform::path_of(path));
        for (const std::string& log : logs) is_log |= same_file(path, log);
        if (is_log) throw std::runtime_error(path + " is a log, and the report would overwrite it");
        if (!fs::is_directory(fs::absolute(platform::path_of(path)).parent_path())) {
            throw std::runtime_error("cannot write " + path + ": its directory does not exist");
        }
    }
}

void write_report_files(const MergedLog& log, const ReportOptions& options) {
    const SourceTree sources(platform::path_of(options.source_root), options.source_access);
    if (!options.html.empty()) write_file(options.html, html_report(log, sources));
    if (!options.sarif.empty()) write_file(options.sarif, sarif_report(log, sources));
}

bool fails(const MergedLog& log, const ReportOptions& options) {
    if (!options.fail_on) return false;
    const RunSummary summary = log.summary();
    return summary.errors > 0 || (*options.fail_on <= Severity::Warning && summary.warnings > 0);
}

int report_logs(const std::vector<std::string>& logs, const ReportOptions& options) {
    check_report_files(options, logs);
    SymbolFiles symbols(options.symbols);
    MergedLog log([&symbols](Finding& finding) { symbols.complete(finding); });
    std::set<fs::path> seen;
    for (const std::string& path : logs) {
        if (seen.insert(full_path(path)).second) log.read_file(path, warn);
    }
    if (!options.symbols.empty() && !log.findings().empty() && symbols.frames_completed() == 0)
        warn("--symbols added nothing: no file there has debug information for a build id that the logs name");
    write_report_files(log, options);
    if (options.html.empty() && options.sarif.empty()) {
        write_file("-", text_report(log, platform::LogFile("stdout").wants_colour()));
    } else {
        write_text(stderr, format_summary(log.summary(), false, log.gaps()));
    }
    return fails(log, options) ? kFindingsExitStatus : 0;
}

}  // namespace fencepost::cli
