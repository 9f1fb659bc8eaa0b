#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "findings/finding.h"

namespace fencepost {

inline constexpr uint64_t kLogFormat = 1;
inline constexpr int kFindingsExitStatus = 66;

struct RunStart {
    uint64_t format = kLogFormat;
    std::string version;
    std::string application;
};

// A finding as a log holds it. The rule is text, because a newer layer may know more rules than its reader.
struct LoggedFinding {
    std::string rule;
    Finding finding;
};

struct FindingCount {
    uint64_t id = 0;
    std::string rule;
    uint64_t count = 0;
};

struct SuppressionCount {
    std::string pattern;
    uint64_t line = 0;
    uint64_t count = 0;
};

struct RunSummary {
    // Distinct findings that were reported; `findings` has their repeats.
    uint64_t errors = 0;
    uint64_t warnings = 0;
    uint64_t notes = 0;
    std::vector<FindingCount> findings;
    std::vector<SuppressionCount> suppressions;
    Activity activity;

    void count(Severity severity) {
        ++(severity == Severity::Error ? errors : severity == Severity::Warning ? warnings : notes);
    }
};

struct Record {
    uint64_t pid = 0;
    std::string host;
    std::variant<std::monostate, RunStart, LoggedFinding, RunSummary> body;  // empty for a type that is not known
};

}  // namespace fencepost
