#include "report/reporter.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <thread>

#include "findings/json_format.h"
#include "findings/strings.h"
#include "findings/text_format.h"
#include "platform/process.h"
#include "report/messengers.h"
#include "report/output.h"
#include "report/symbols.h"
#include "report/tally.h"

namespace fencepost::report {
namespace {

std::vector<Suppression> load_suppressions(const std::string& path) {
    if (path.empty()) return {};
    std::vector<std::string> problems;
    std::vector<Suppression> suppressions = parse_suppressions(read_config_file(path), path, problems);
    for (const std::string& problem : problems) complain(problem);
    return suppressions;
}

// From a first instance to the destruction of the last. A run that has ended still takes findings, because the
// application's own static destructors may run after the exit handler that ends it.
struct Run {
    Run(const Settings& chosen, uint64_t first_id)
        : settings(chosen),
          suppressions(load_suppressions(chosen.suppressions)),
          text(chosen.log_file),
          tally(suppressions, first_id) {
        std::vector<std::string> targets = settings.run_logs;
        targets.push_back(settings.log_json);
        for (const std::string& target : targets) {
            if (Output output(target); output.is_open()) json.push_back(std::move(output));
        }
    }

    template <typename Body>
    void write_json(const Body& body) const {
        if (json.empty()) return;
        const std::string line = to_json_line({platform::process_id(), platform::host_name(), body});
        for (const Output& output : json) output.write(line);
    }

    const Settings settings;
    const std::vector<Suppression> suppressions;
    const uint64_t process = platform::process_id();
    const Output text;
    std::vector<Output> json;
    std::atomic<bool> ended = false;
    std::atomic<bool> is_dying = false;
    Tally tally;
};

struct Reporter {
    platform::ForkSafeMutex mutex;  // guards `run` and every run's tally; never held across output or a callback
    std::shared_ptr<Run> run;
    std::atomic<Activity (*)()> activity_source = nullptr;
};

Reporter& reporter() {
    static auto* const instance = new Reporter;
    return *instance;
}

std::shared_ptr<Run> current_run() {
    const std::lock_guard lock(reporter().mutex);
    return reporter().run;
}

void resolve_stack(Side& side) {
    if (side.stack.empty()) side.stack = platform::resolve_stack(side.return_addresses);
}

// Writes the finding to the logs, unless it is suppressed or a repeat.
bool record(Run& run, Finding& finding) {
    std::optional<size_t> suppression;
    for (size_t index = 0; index < run.suppressions.size() && !suppression; ++index) {
        if (run.suppressions[index].matches(finding)) suppression = index;
    }
    {
        const std::lock_guard lock(reporter().mutex);
        if (!run.tally.settle(finding, suppression)) return false;
    }
    const RuleInfo& info = rule_info(finding.rule);
    if (finding.fix.empty()) finding.fix = info.fix;
    run.write_json(LoggedFinding{std::string(info.id), finding});
    if (run.text.is_open()) run.text.write(format_finding(info.id, finding, {run.text.wants_colour()}));
    return true;
}

Summary summary_of(const Run& run) {
    const std::lock_guard lock(reporter().mutex);
    return run.tally.summary();
}

void note_unused_suppressions(Run& run, uint64_t frame) {
    if (!run.settings.enabled(Rule::LayerUnusedSuppression)) return;
    for (const SuppressionCount& suppression : summary_of(run).suppressions) {
        if (suppression.count > 0) continue;
        Finding note{Rule::LayerUnusedSuppression, Severity::Note};
        note.message = "The suppression `" + suppression.pattern + "` at " + run.settings.suppressions + ':' +
                       std::to_string(suppression.line) + " matched nothing.";
        note.frame = frame;
        record(run, note);
    }
}

enum class Ending : uint8_t { Complete, CutShort };

void finish(Run& run, const Activity& activity, Ending ending) {
    if (run.process != platform::process_id() || run.ended.exchange(true)) return;
    if (ending == Ending::Complete) note_unused_suppressions(run, activity.frames);
    Summary summary = summary_of(run);
    summary.activity = activity;
    run.write_json(summary);
    if (run.text.is_open()) run.text.write(format_summary(summary, run.text.wants_colour()));
}

void act_on_error(Run& run) {
    const OnError action = run.settings.on_error;
    if (action == OnError::Break) platform::break_into_debugger();
    if (action != OnError::Abort && action != OnError::Exit) return;
    // The first thread to get here ends the process, once it has written the summary.
    if (run.is_dying.exchange(true)) std::this_thread::sleep_for(std::chrono::seconds(5));
    const auto source = reporter().activity_source.load();
    finish(run, source != nullptr ? source() : Activity{}, Ending::CutShort);
    if (action == OnError::Abort) std::abort();
    platform::exit_now(kFindingsExitStatus);
}

}  // namespace

void prepare() { reporter(); }

void begin_run(const LoadedSettings& loaded, std::string_view application) {
    for (const std::string& problem : loaded.problems) complain(problem);
    // Ids are not reused, so a finding that was admitted in the run before cannot pass for one of this run.
    uint64_t first_id = 1;
    if (const auto previous = current_run()) {
        const std::lock_guard lock(reporter().mutex);
        first_id = previous->tally.next_id();
    }
    auto run = std::make_shared<Run>(loaded.settings, first_id);
    run->write_json(RunStart{kLogFormat, FENCEPOST_VERSION,
                             application.empty() ? platform::program_name() : std::string(application)});
    const std::lock_guard lock(reporter().mutex);
    reporter().run.swap(run);
}

void join_run(const LoadedSettings& loaded) {
    for (const std::string& problem : loaded.problems) complain(problem);
    const auto shared = [](const Settings& each) {
        return std::tie(each.log_file, each.log_json, each.suppressions, each.on_error, each.disabled);
    };
    if (const auto run = current_run(); run && shared(run->settings) != shared(loaded.settings)) {
        complain("log_file, log_json, suppressions, on_error and disable stay as the first live instance set them");
    }
}

void end_run(const Activity& activity) {
    if (const auto run = current_run()) finish(*run, activity, Ending::Complete);
}

void set_activity_source(Activity (*source)()) { reporter().activity_source = source; }

std::optional<uint64_t> admit(const FindingKey& key) {
    const std::lock_guard lock(reporter().mutex);
    Run* run = reporter().run.get();
    if (run == nullptr || !run->settings.enabled(key.rule)) return std::nullopt;
    return run->tally.admit(key);
}

void publish(Finding finding, VkInstance instance) {
    const auto run = current_run();
    if (!run || !run->settings.enabled(finding.rule)) return;
    for (Side& side : finding.sides) resolve_stack(side);
    for (ThreadActivity& thread : finding.threads) resolve_stack(thread.last_call);
    if (!record(*run, finding)) return;
    call_messengers(instance, finding);
    if (finding.severity == Severity::Error) act_on_error(*run);
}

}  // namespace fencepost::report
