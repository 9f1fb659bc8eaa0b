#pragma once

#include <functional>
#include <istream>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "findings/records.h"

namespace fencepost::cli {

// One finding, however many processes reported it.
struct MergedFinding {
    std::string rule;
    Finding finding;       // the first that was read
    std::string identity;  // the rule and the call sites, the same on every machine
    uint64_t count = 0;
    uint64_t runs = 0;
    std::set<std::string> applications;

    // "seen 212 times in 3 runs", or nothing for a single one.
    std::string frequency() const;
};

struct MergedUsage {
    NamedObject object;
    std::set<std::string> threads;
    uint64_t handovers = 0;
};

// Any number of logs as one report, in memory that follows the number of distinct findings.
class MergedLog {
  public:
    using Warn = std::function<void(const std::string&)>;

    // Both throw std::runtime_error for input that is no log or is of a newer format. "-" is standard input.
    void read_file(const std::string& path, const Warn& warn);
    void read(std::istream& input, const std::string& name, const Warn& warn);

    // Errors first; otherwise in the order found.
    std::vector<const MergedFinding*> findings() const;
    Summary summary() const;

    uint64_t runs() const { return runs_; }
    uint64_t runs_without_summary() const { return runs_ - std::min(runs_, summaries_); }
    std::vector<uint64_t> unfinished_processes() const;
    const std::set<std::string>& applications() const { return applications_; }
    const std::map<std::string, MergedUsage>& usage() const { return usage_; }
    bool usage_is_cut() const { return usage_is_cut_; }

  private:
    struct OpenRun {
        std::string application;
        std::unordered_map<uint64_t, size_t> findings_by_id;
        std::set<size_t> findings;
    };
    using RunKey = std::pair<std::string, uint64_t>;  // host and process

    void add(Record record);
    void add_finding(OpenRun& run, LoggedFinding logged);
    void add_summary(const OpenRun& run, const Summary& summary);
    void add_usage(const ObjectUsage& usage);

    std::vector<MergedFinding> findings_;
    std::unordered_map<std::string, size_t> findings_by_identity_;
    std::map<RunKey, OpenRun> open_runs_;
    std::set<std::string> applications_;
    std::map<std::string, uint64_t> suppressed_;  // by pattern
    std::map<std::string, MergedUsage> usage_;
    bool usage_is_cut_ = false;
    Activity activity_;
    uint64_t runs_ = 0;
    uint64_t summaries_ = 0;
};

}  // namespace fencepost::cli
