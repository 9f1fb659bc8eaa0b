#pragma once

#include <functional>
#include <istream>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "findings/records.h"
#include "findings/thread_names.h"

namespace fencepost::cli {

// One process's run.
struct RunName {
    std::string application;
    std::string host;
    uint64_t pid = 0;
    std::string log;
};

// One finding, however many processes reported it.
struct MergedFinding {
    std::string rule;
    Finding finding;       // the first that was read
    std::string identity;  // the rule and the stacks, the same on every machine
    std::string group;     // the rule and the call sites alone
    uint64_t count = 0;
    uint64_t runs = 0;
    std::vector<RunName> first_runs;  // a few of them

    // "seen 212 times in 3 runs", or nothing for a single one.
    std::string frequency() const;
};

struct MergedUsage {
    NamedObject object;
    std::set<std::string> threads;  // as ThreadNames describes them
    uint64_t handovers = 0;
};

// Any number of logs as one report, in memory that follows the number of distinct findings.
class MergedLog {
  public:
    using Warn = std::function<void(const std::string&)>;

    // `prepare` is given each finding before it is merged.
    explicit MergedLog(std::function<void(Finding&)> prepare = {}) : prepare_(std::move(prepare)) {}

    // Both throw std::runtime_error for input that is no log or is of a newer format. "-" is standard input.
    void read_file(const std::string& path, const Warn& warn);
    void read(std::istream& input, const std::string& name, const Warn& warn);

    // Errors first; otherwise in the order found, except that a group stays together.
    std::vector<const MergedFinding*> findings() const;
    // Its counts include findings that a run's summary counts and the log has lost.
    RunSummary summary() const;

    // What the logs lack, as "1 of 3 runs ended without a summary (...)"; empty if they are whole.
    std::string gaps() const;

    uint64_t runs() const { return runs_; }
    uint64_t runs_without_summary() const { return runs_ - finished_runs_; }
    uint64_t logs() const { return logs_; }
    std::vector<uint64_t> unfinished_processes() const;
    const std::set<std::string>& applications() const { return applications_; }
    const std::map<std::string, MergedUsage>& usage() const { return usage_; }
    bool usage_is_cut() const { return usage_is_cut_; }

  private:
    struct OpenRun {
        bool has_start = false;
        std::string application;
        std::unordered_map<uint64_t, size_t> findings_by_id;
        std::set<size_t> findings;
    };
    using RunKey = std::pair<std::string, uint64_t>;  // host and process

    void add(Record record, const std::string& log);
    void add_finding(OpenRun& run, RunName name, LoggedFinding logged);
    void add_summary(const OpenRun& run, const RunSummary& summary);
    void add_activity(const Activity& activity);
    void add_usage(const ObjectUsage& usage, const ThreadNames& names);
    bool is_disproved(const MergedFinding& merged) const;
    RunSummary lost_findings() const;

    std::function<void(Finding&)> prepare_;
    std::vector<MergedFinding> findings_;
    std::unordered_map<std::string, size_t> findings_by_identity_;
    std::map<RunKey, OpenRun> open_runs_;
    std::set<std::string> applications_;
    std::map<std::string, uint64_t> suppressed_;  // by pattern
    std::map<std::string, MergedUsage> usage_;
    bool usage_is_cut_ = false;
    Activity activity_;
    std::map<std::string, uint64_t> commands_by_reason_;
    uint64_t runs_ = 0;
    uint64_t finished_runs_ = 0;
    uint64_t logs_ = 0;
    uint64_t damaged_records_ = 0;
    bool has_summary_ = false;
    RunSummary in_summaries_;  // findings by severity, before merging
    RunSummary in_records_;
};

}  // namespace fencepost::cli
