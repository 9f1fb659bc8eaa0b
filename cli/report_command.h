#pragma once

#include <optional>
#include <string>
#include <vector>

#include "merged_log.h"
#include "source_tree.h"

namespace fencepost::cli {

// What `run` and `report` both do with the findings.
struct ReportOptions {
    std::string html;
    std::string sarif;
    std::string source_root = ".";
    SourceAccess source_access = SourceAccess::UnderRoot;
    std::optional<Severity> fail_on;
    std::vector<std::string> symbols;  // directories
};

// Prints "fencepost: <message>" on stderr.
void tell(const std::string& message);
void warn(const std::string& message);

// Writes to standard output for "-". Throws on failure.
void write_file(const std::string& path, const std::string& content);

// Throws if writing the report files would fail for want of a directory, or would destroy a log.
void check_report_files(const ReportOptions& options, const std::vector<std::string>& logs);
void write_report_files(const MergedLog& log, const ReportOptions& options);

bool fails(const MergedLog& log, const ReportOptions& options);
std::string text_report(const MergedLog& log, bool colour);

// `fencepost report`. Gives the exit status.
int report_logs(const std::vector<std::string>& logs, const ReportOptions& options);

}  // namespace fencepost::cli
