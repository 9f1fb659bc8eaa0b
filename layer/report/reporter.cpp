#include "report/reporter.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "findings/debugger_format.h"
#include "findings/json_format.h"
#include "findings/strings.h"
#include "findings/text_format.h"
#include "platform/clock.h"
#include "platform/compiler.h"
#include "platform/layer_stack.h"
#include "platform/process.h"
#include "platform/stack_walk.h"
#include "platform/unlogged_findings.h"
#include "report/held_text.h"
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

std::vector<std::string> json_targets(const Settings& settings) {
    std::vector<std::string> targets = settings.run_logs;
    targets.push_back(settings.log_json);
    return targets;
}

template <typename Body>
std::string json_line(const Body& body) {
    return to_json_line({platform::process_id(), platform::host_name(), body});
}

// From a first instance to the destruction of the last. A run that has ended still takes findings, because the
// application's own static destructors may run after the exit handler that ends it.
struct Run {
    Run(const Settings& chosen, uint64_t first_id)
        : settings(chosen),
          suppressions(load_suppressions(chosen.suppressions)),
          has_matched(suppressions.size()),
          text({&chosen.log_file, 1}, chosen.log_level),
          json(json_targets(chosen)),
          tally(suppressions, first_id) {
        for (const std::string& log : settings.run_logs)
            unlogged.emplace_back(log, platform::UnloggedFindings::Role::Guest);
        // Not left to the watchdog, whose thread may first run after a request has come.
        requests_taken = requests();
    }

    uint64_t requests() const {
        uint64_t total = 0;
        for (const auto& shared : unlogged) total += shared.requests();
        return total;
    }

    template <typename Body>
    void write_json(const Body& body) {
        if (json.has_targets()) json.write(json_line(body));
    }

    void count_unlogged(Severity severity, int64_t amount) {
        for (auto& counts : unlogged) counts.add(static_cast<size_t>(severity), amount);
    }

    const Settings settings;
    const std::vector<Suppression> suppressions;
    std::vector<std::atomic<bool>> has_matched;  // of each, although only the first that matches counts a finding
    const uint64_t process = platform::process_id();
    Output text;
    Output json;
    std::list<platform::UnloggedFindings> unlogged;  // one for each enclosing `fencepost run`
    std::atomic<uint64_t> requests_taken = 0;
    std::atomic<int> threads_logging = 0;
    std::atomic<bool> has_failed = false;
    std::atomic<bool> ended = false;
    std::atomic<bool> is_dying = false;
    Tally tally;
};

// Keeps the run from ending, and so the process from exiting, while this thread logs findings.
class Logging {
  public:
    explicit Logging(Run& run) : run_(run) {
        ++run_.threads_logging;
        on_this_thread_ = true;
    }
    Logging(const Logging&) = delete;
    Logging& operator=(const Logging&) = delete;
    ~Logging() {
        on_this_thread_ = false;
        --run_.threads_logging;
    }

    static void wait_for_others(const Run& run) {
        // A signal handler may exit in the middle of this thread's logging, with locks held that the others need.
        if (on_this_thread_ || platform::other_threads_are_dead()) return;
        const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
        while (run.threads_logging > 0 && std::chrono::steady_clock::now() < deadline)
            nap(std::chrono::milliseconds(1));
    }

  private:
    // Enough to read the debug information of a very large program.
    static constexpr std::chrono::seconds kLongestWait{20};
    static inline constinit thread_local bool on_this_thread_ FENCEPOST_FAST_TLS = false;

    Run& run_;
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

// Whether the finding is neither suppressed nor a repeat.
bool settle(Run& run, Finding& finding) {
    for (Side& side : finding.sides) resolve_stack(side);
    for (NamedObject& object : finding.objects) {
        if (object.created_at.empty()) object.created_at = platform::resolve_stack(object.return_addresses);
    }
    for (ThreadActivity& thread : finding.threads) {
        resolve_stack(thread.last_call);
        if (!thread.inside && !thread.exited)
            thread.blocked_at = platform::resolve_stack(platform::stack_of_sleeping_thread(thread.last_call.thread_id));
    }
    std::optional<size_t> suppression;
    for (size_t index = 0; index < run.suppressions.size(); ++index) {
        if (!run.suppressions[index].matches(finding)) continue;
        run.has_matched[index] = true;
        if (!suppression) suppression = index;
    }
    const std::lock_guard lock(reporter().mutex);
    return run.tally.settle(finding, suppression);
}

// Takes a finding that is counted as unlogged. Returns whether it is to be reported. With `held`, its text goes there
// and not to stderr.
bool record(Run& run, Finding& finding, HeldTexts* held = nullptr) {
    const Severity severity = finding.severity;
    if (!settle(run, finding)) {
        run.count_unlogged(severity, -1);
        return false;
    }
    if (run.settings.fails(severity)) run.has_failed = true;
    const RuleInfo& info = rule_info(finding.rule);
    if (finding.fix.empty()) finding.fix = info.fix;
    const bool in_json = run.json.has_targets() &&
                         run.json.write_finding(severity, json_line(LoggedFinding{std::string(info.id), finding}));
    if (in_json) run.count_unlogged(severity, -1);
    const bool wants_text = run.text.wants(severity);
    const TextStyle style{.colour = run.text.wants_colour(), .follows_its_group = finding.group != finding.id};
    if (platform::kHasDebuggerOutput && wants_text) platform::write_to_debugger(format_for_debugger(info.id, finding));
    const bool is_held = wants_text && held != nullptr;
    if (is_held) held->hold(&finding, format_finding(info.id, finding, style));
    const bool in_text =
        is_held || (wants_text && run.text.write_finding(severity, format_finding(info.id, finding, style)));
    const bool is_lost = !in_json && !in_text && (wants_text || run.json.has_targets());
    if (const std::string last_resort = "stderr"; is_lost && !(wants_text && run.settings.log_file == last_resort))
        Output({&last_resort, 1}).write_finding(severity, format_finding(info.id, finding));
    return true;
}

RunSummary summary_of(const Run& run) {
    const std::lock_guard lock(reporter().mutex);
    return run.tally.summary();
}

void note_unused_suppressions(Run& run, const Activity& activity) {
    const RunSummary summary = summary_of(run);
    // Many programs first make an instance only to see which devices there are.
    const bool did_nothing = activity.submits == 0 && summary.findings.empty() &&
                             std::ranges::none_of(summary.suppressions, &SuppressionCount::count);
    if (did_nothing || !run.settings.enabled(Rule::LayerUnusedSuppression)) return;
    for (size_t index = 0; index < summary.suppressions.size(); ++index) {
        if (run.has_matched[index]) continue;
        const SuppressionCount& suppression = summary.suppressions[index];
        Finding note{Rule::LayerUnusedSuppression, Severity::Note};
        note.message = "The suppression `" + suppression.pattern + "` at " + run.settings.suppressions + ':' +
                       std::to_string(suppression.line) + " matched nothing.";
        note.frame = activity.frames;
        run.count_unlogged(note.severity, 1);
        record(run, note);
    }
}

enum class Ending : uint8_t { Complete, CutShort };

void finish(Run& run, const Activity& activity, Ending ending) {
    if (run.process != platform::process_id() || run.ended.exchange(true)) return;
    Logging::wait_for_others(run);
    HeldTexts::print_those_of_this_thread();
    if (ending == Ending::Complete) note_unused_suppressions(run, activity);
    RunSummary summary = summary_of(run);
    summary.activity = activity;
    run.write_json(summary);
    if (run.text.has_targets()) run.text.write(format_summary(summary, run.text.wants_colour()));
    if (platform::kHasDebuggerOutput && run.text.has_targets()) platform::write_to_debugger(format_summary(summary));
    run.json.flush();
    run.text.flush();
}

[[noreturn]] void end_process(OnError action) {
    if (action == OnError::Abort) platform::abort_now();
    platform::exit_now(kFindingsExitStatus);
}

bool ends_process(OnError action) { return action == OnError::Abort || action == OnError::Exit; }

void act_on_error(Run& run) {
    const OnError action = run.settings.on_error;
    // Some debuggers do not follow a stack beyond the one that they stop on.
    if (action == OnError::Break) on_caller_stack([] { platform::break_into_debugger(); });
    if (!ends_process(action)) return;
    // The first thread to get here ends the process, once it has written the summary.
    if (run.is_dying.exchange(true)) std::this_thread::sleep_for(std::chrono::seconds(5));
    const auto source = reporter().activity_source.load();
    finish(run, source != nullptr ? source() : Activity{}, Ending::CutShort);
    end_process(action);
}

// All are logged before any application code runs, since that may never return.
void publish_on_this_stack(Run& run, std::span<Finding> findings, VkInstance instance) {
    std::vector<const Finding*> reported;
    HeldTexts held(run.text);
    {
        const Logging logging(run);
        const auto is_enabled = [&](const Finding& each) { return run.settings.enabled(each.rule); };
        for (const Finding& each : findings) run.count_unlogged(each.severity, is_enabled(each) ? 1 : 0);
        for (Finding& each : findings) {
            const bool may_show_twice = run.settings.log_file == "stderr" && has_messenger(instance, each.severity);
            if (is_enabled(each) && record(run, each, may_show_twice ? &held : nullptr)) reported.push_back(&each);
        }
    }
    for (const Finding* each : reported) {
        held.print_unless_written(each, [&] { call_messengers(instance, *each); });
        if (run.settings.fails(each->severity)) act_on_error(run);
    }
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
        return std::tie(each.log_file, each.log_level, each.log_json, each.suppressions, each.on_error, each.fail_on,
                        each.disabled);
    };
    if (const auto run = current_run(); run && shared(run->settings) != shared(loaded.settings)) {
        complain(
            "the log settings, suppressions, on_error, fail_on and disable stay as the first live instance set them");
    }
}

void end_run(const Activity& activity) {
    const auto run = current_run();
    if (!run) return;
    on_layer_stack([&] { finish(*run, activity, Ending::Complete); });
    // This thread may be exiting with 0 before the one that found an error has got to end the process.
    if (run->has_failed && ends_process(run->settings.on_error) && run->process == platform::process_id())
        end_process(run->is_dying ? OnError::Exit : run->settings.on_error);  // a handler of SIGABRT may be exiting
}

bool needs_all_stacks() {
    const auto run = current_run();
    return run && std::ranges::any_of(run->suppressions, &Suppression::needs_stacks);
}

bool is_logging() {
    const auto run = current_run();
    return run && run->threads_logging > 0;
}

bool take_request() {
    const auto run = current_run();
    if (!run) return false;
    const uint64_t requests = run->requests();
    return requests > run->requests_taken.exchange(requests);
}

void answer_request() {
    if (const auto run = current_run()) {
        for (auto& shared : run->unlogged) {
            if (shared.requests() > 0) shared.answer();
        }
    }
}

void set_activity_source(Activity (*source)()) { reporter().activity_source = source; }

std::optional<uint64_t> admit(const FindingKey& key) {
    const std::lock_guard lock(reporter().mutex);
    Run* run = reporter().run.get();
    if (run == nullptr || !run->settings.enabled(key.rule)) return std::nullopt;
    return run->tally.admit(key);
}

void publish(std::span<Finding> findings, VkInstance instance) {
    if (findings.empty()) return;
    if (const auto run = current_run()) on_deep_layer_stack([&] { publish_on_this_stack(*run, findings, instance); });
}

}  // namespace fencepost::report
