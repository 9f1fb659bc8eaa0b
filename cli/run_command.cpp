#include "run_command.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <thread>
#include <utility>

#include "child_process.h"
#include "findings/strings.h"
#include "findings/text_format.h"
#include "platform/unlogged_findings.h"
#include "settings/setting_table.h"

namespace fencepost::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kNeverLoadedStatus = 67;
constexpr int kTimeoutStatus = 124;
constexpr int kCannotExecuteStatus = 126;
constexpr int kNotFoundStatus = 127;

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

// An entry that the user has put in the list already keeps its place.
void prepend(const char* name, const std::string& entry, const char* separator = ":", const char* if_unset = "") {
    const std::string list = variable(name).empty() ? if_unset : variable(name);
    const auto entries = split(list, separator);
    if (std::find(entries.begin(), entries.end(), entry) != entries.end()) return;
    setenv(name, (list.empty() ? entry : entry + separator + list).c_str(), 1);
}

void enable_layer() {
    const fs::path share = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "share";
    const fs::path explicit_layers = share / "vulkan/explicit_layer.d";
    const fs::path implicit_layers = share / "vulkan/implicit_layer.d";
    constexpr const char* kManifest = "VkLayer_fencepost.json";
    if (share.string().find(':') != std::string::npos) {
        throw std::runtime_error("the Vulkan loader cannot search " + share.string() + ", because of the ':' in it");
    }
    if (fs::exists(explicit_layers / kManifest)) {
        // The loader ignores VK_ADD_LAYER_PATH while VK_LAYER_PATH is set.
        prepend(std::getenv("VK_LAYER_PATH") != nullptr ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH", explicit_layers);
        // First is nearest to the application, where the layer sees its call sites.
        prepend("VK_INSTANCE_LAYERS", kLayerName);
    } else if (fs::exists(implicit_layers / kManifest)) {
        prepend("XDG_DATA_DIRS", share, ":", "/usr/local/share:/usr/share");
        if (!variable("VK_IMPLICIT_LAYER_PATH").empty()) prepend("VK_IMPLICIT_LAYER_PATH", implicit_layers);
        setenv("FENCEPOST_ENABLE", "1", 1);
    } else {
        throw std::runtime_error("cannot find the layer: there is no " + (explicit_layers / kManifest).string());
    }
}

void export_setting(const SettingInfo& info, std::string value) {
    if (Settings scratch; !apply_setting(info, value, scratch).empty()) {
        throw std::runtime_error(apply_setting(info, value, scratch));
    }
    // A child may change its directory before it loads the layer.
    const bool is_path = info.type == SettingType::InputFile || info.type == SettingType::OutputFile;
    if (is_path && !is_path_keyword(value) && !value.starts_with("~/")) {
        value = fs::absolute(value);
        if (info.type == SettingType::InputFile && !fs::exists(value)) {
            throw std::system_error(ENOENT, std::generic_category(), "cannot read " + value);
        }
    }
    setenv(environment_name(info.key).c_str(), value.c_str(), 1);
}

// The log that every process of this run appends to.
class RunLog {
  public:
    RunLog() : path_(create_file()), unlogged_(path_, platform::UnloggedFindings::Role::Owner) {
        prepend(kRunLogsVariable, path_, "\n");
    }
    ~RunLog() { unlink(path_.c_str()); }
    RunLog(const RunLog&) = delete;
    RunLog& operator=(const RunLog&) = delete;

    MergedLog read(const MergedLog::Warn& on_damage) const {
        MergedLog log;
        if (fs::file_size(path_) > 0) log.read_file(path_, on_damage);
        return log;
    }

    uint64_t unlogged(Severity severity) const { return unlogged_.count(static_cast<size_t>(severity)); }

    std::vector<uint64_t> unfinished_processes() const {
        return read([](const std::string&) {}).unfinished_processes();
    }

    // Has each process say what its threads are doing. One that has no watchdog never answers.
    void ask_about_threads() {
        constexpr std::chrono::seconds kPatience(2);
        constexpr std::chrono::seconds kPatienceWhileLogging(20);
        const std::vector<uint64_t> processes = unfinished_processes();
        const auto start = ChildProcess::Clock::now();
        unlogged_.request();
        while (unlogged_.answers() < static_cast<uint64_t>(std::ranges::count_if(processes, is_live_descendant)) &&
               ChildProcess::Clock::now() - start < (unlogged(Severity::Note) > 0 ? kPatienceWhileLogging : kPatience))
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }

  private:
    static std::string create_file() {
        std::string path = fs::absolute(fs::temp_directory_path() / "fencepost-XXXXXX");
        const int descriptor = mkstemp(path.data());
        if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "cannot create " + path);
        close(descriptor);
        return path;
    }

    std::string path_;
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
        const auto live = std::find_if(processes.begin(), processes.end(), is_live_descendant);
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
    const std::optional<int> status = child.wait(deadline, [&run_log] { run_log.ask_about_threads(); });
    if (status && wait_for_stragglers(child, run_log, deadline)) return *status;
    tell(fmt::format("the timeout of {} s has passed", timeout_seconds));
    run_log.ask_about_threads();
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
    enable_layer();
    RunLog run_log;

    std::optional<ChildProcess> child;
    try {
        child.emplace(options.command);
    } catch (const std::system_error& error) {
        tell(error.what());
        return error.code().value() == ENOENT ? kNotFoundStatus : kCannotExecuteStatus;
    }
    const int status = wait_for_run(*child, run_log, options.timeout_seconds);

    const MergedLog log = run_log.read(warn);
    if (!child->fatal_signal().empty()) tell(options.command[0] + " was ended by " + child->fatal_signal());
    const bool failed = tell_of_unlogged_findings(run_log, options.report) || fails(log, options.report);
    if (log.runs() == 0 && !failed) {
        tell(
            fmt::format("the layer never loaded, so nothing was checked. {} ended with status {}. If it does create a "
                        "Vulkan instance, VK_LOADER_DEBUG=layer shows why.",
                        options.command[0], status));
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
