#include "run_command.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <thread>
#include <utility>

#include "findings/strings.h"
#include "findings/text_format.h"
#include "layer_location.h"
#include "platform/child_process.h"
#include "platform/host.h"
#include "platform/paths.h"
#include "platform/unlogged_findings.h"
#include "settings/setting_table.h"

namespace fencepost::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kNeverLoadedStatus = 67;
constexpr int kTimeoutStatus = 124;
constexpr int kCannotExecuteStatus = 126;
constexpr int kNotFoundStatus = 127;

void export_setting(const SettingInfo& info, std::string value) {
    if (Settings scratch; !apply_setting(info, value, scratch).empty()) {
        throw std::runtime_error(apply_setting(info, value, scratch));
    }
    // A child may change its directory before it loads the layer.
    const bool is_path = info.type == SettingType::InputFile || info.type == SettingType::OutputFile;
    if (is_path && !is_path_keyword(value) && !value.starts_with("~/") && !value.starts_with("~\\")) {
        value = platform::text_of(fs::absolute(platform::path_of(value)));
        if (info.type == SettingType::InputFile && !fs::exists(platform::path_of(value))) {
            throw std::system_error(ENOENT, std::generic_category(), "cannot read " + value);
        }
    }
    set_variable(environment_name(info.key), value);
}

// The log that every process of this run appends to.
class RunLog {
  public:
    RunLog() : path_(create_temporary_file()), unlogged_(path_, platform::UnloggedFindings::Role::Owner) {
        prepend(kRunLogsVariable, path_, "\n");
    }
    ~RunLog() {
        std::error_code ignored;
        fs::remove(file_, ignored);
    }
    RunLog(const RunLog&) = delete;
    RunLog& operator=(const RunLog&) = delete;

    MergedLog read(const MergedLog::Warn& on_damage) const {
        MergedLog log;
        if (fs::file_size(file_) > 0) log.read_file(path_, on_damage);
        return log;
    }

    uint64_t unlogged(Severity severity) const { return unlogged_.count(static_cast<size_t>(severity)); }

    std::vector<uint64_t> unfinished_processes() const {
        return read([](const std::string&) {}).unfinished_processes();
    }

    // Has each process say what its threads are doing. One that has no watchdog never answers.
    void ask_about_threads(const ChildProcess& child) {
        constexpr std::chrono::seconds kPatience(2);
        constexpr std::chrono::seconds kPatienceWhileLogging(20);
        const std::vector<uint64_t> processes = unfinished_processes();
        const auto start = ChildProcess::Clock::now();
        const auto is_live = [&child](uint64_t process) { return child.is_live_descendant(process); };
        unlogged_.request();
        while (unlogged_.answers() < static_cast<uint64_t>(std::ranges::count_if(processes, is_live)) &&
               ChildProcess::Clock::now() - start < (unlogged(Severity::Note) > 0 ? kPatienceWhileLogging : kPatience))
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }

  private:
    std::string path_;
    fs::path file_ = platform::path_of(path_);
    platform::UnloggedFindings unlogged_;
};

// A process that the application left behind gets a moment to load the layer. One that has is waited for; a daemon
// that never uses Vulkan is not.
// Returns false if `deadline` passes first.
bool wait_for_stragglers(ChildProcess& child, const RunLog& run_log, ChildProcess::Clock::time_point deadline) {
    constexpr std::chrono::seconds kGrace(2);
    bool announced = false;
    while (child.wait_for_descendants(kGrace, run_log.unfinished_processes()) == ChildProcess::Descendants::Running) {
        const std::vector<uint64_t> processes = run_log.unfinished_processes();
        const auto live = std::find_if(processes.begin(), processes.end(),
                                       [&child](uint64_t process) { return child.is_live_descendant(process); });
        if (live == processes.end() || child.interrupted()) break;
        if (ChildProcess::Clock::now() >= deadline) return false;
        if (!std::exchange(announced, true))
            tell(fmt::format("waiting for process {}, which still uses Vulkan", *live));
    }
    return true;
}

// Gives the application's status, or the one for a timeout.
int wait_for_run(ChildProcess& child, RunLog& run_log, double timeout_seconds) {
    using Clock = ChildProcess::Clock;
    const auto timeout = std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(timeout_seconds));
    const Clock::time_point deadline = timeout_seconds > 0 ? Clock::now() + timeout : Clock::time_point::max();
    const std::optional<int> status = child.wait(deadline, [&] { run_log.ask_about_threads(child); });
    if (status && wait_for_stragglers(child, run_log, deadline)) return *status;
    tell(fmt::format("the timeout of {} s has passed", timeout_seconds));
    run_log.ask_about_threads(child);
    child.stop(run_log.unfinished_processes());
    return kTimeoutStatus;
}

// Returns whether they fail the run.
bool tell_of_unlogged_findings(const RunLog& run_log, const ReportOptions& options) {
    bool failed = false;
    for (const auto& [severity, noun] :
         {std::pair(Severity::Error, "error"), std::pair(Severity::Warning, "warning")}) {
        if (run_log.unlogged(severity) == 0) continue;
        tell(fmt::format("{} could not be logged: a log could not be written, or a process ended while it reported",
                         count_of(run_log.unlogged(severity), noun)));
        failed |= options.fail_on && severity >= *options.fail_on;
    }
    return failed;
}

// Those with the top bit set are known in hexadecimal.
std::string describe_status(int status) {
    return status < 0 ? fmt::format("0x{:08X}", static_cast<uint32_t>(status)) : std::to_string(status);
}

// A single run that finished has printed its own summary.
void tell_totals(const MergedLog& log) {
    const RunSummary summary = log.summary();
    if (const std::string gaps = log.gaps(); !gaps.empty()) {
        tell("in all: " + describe_summary(summary, false, gaps));
    } else if (log.runs() > 1) {
        tell(fmt::format("in all: {}, {} in {}", count_of(summary.errors, "error"),
                         count_of(summary.warnings, "warning"), count_of(log.runs(), "run")));
    }
}

}  // namespace

int run_application(const RunOptions& options) {
    std::vector<std::string> logs;
    for (const auto& [key, value] : options.settings) {
        if (value.empty()) continue;
        export_setting(*find_setting(key), value);
        if (find_setting(key)->type == SettingType::OutputFile) logs.push_back(value);
    }
    check_report_files(options.report, logs);
    const auto registration = enable_layer();
    RunLog run_log;

    std::optional<ChildProcess> child;
    try {
        child.emplace(options.command);
    } catch (const std::system_error& error) {
        tell(error.what());
        return error.code() == std::errc::no_such_file_or_directory ? kNotFoundStatus : kCannotExecuteStatus;
    }
    const int status = wait_for_run(*child, run_log, options.timeout_seconds);

    const MergedLog log = run_log.read(warn);
    if (!child->cause_of_death().empty()) tell(options.command[0] + " was ended by " + child->cause_of_death());
    const bool failed = tell_of_unlogged_findings(run_log, options.report) || fails(log, options.report);
    if (log.runs() == 0 && !failed) {
        tell(
            fmt::format("the layer never loaded, so nothing was checked. {} ended with status {}. If it does create a "
                        "Vulkan instance, VK_LOADER_DEBUG=layer shows why.",
                        options.command[0], describe_status(status)));
        return kNeverLoadedStatus;
    }
    tell_totals(log);
    try {
        write_report_files(log, options.report);
    } catch (const std::system_error& error) {
        if (!failed && status == 0) throw;
        tell(error.what());
    }
    return failed ? kFindingsExitStatus : status;
}

}  // namespace fencepost::cli
