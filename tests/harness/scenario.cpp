#include "harness/scenario.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace fencepost::test {
namespace {

// Holds the parent's sandbox directory in a child process.
constexpr const char* kChildVariable = "SCENARIO_CHILD_DIRECTORY";

// Names a directory that gets the JSON log of each test.
constexpr const char* kKeptLogsVariable = "SCENARIO_LOGS";

constexpr const char* kLimitRule = "layer.limit";

const ::testing::TestInfo& this_test() { return *::testing::UnitTest::GetInstance()->current_test_info(); }

std::string variant_name(const char* name, gpu::Progress speed, Api api) {
    constexpr const char* kSpeeds[] = {"/immediate", "/late", "/paused"};
    return name + std::string(kSpeeds[static_cast<size_t>(speed)]) + (api == Api::Sync2 ? "_sync2" : "");
}

std::string verdict(const LoggedFinding& finding) { return finding.severity + " " + finding.rule; }

void keep_log(const Sandbox& sandbox) {
    const char* directory = std::getenv(kKeptLogsVariable);
    if (directory == nullptr) return;
    std::string name = std::string(this_test().test_suite_name()) + "." + this_test().name() + ".jsonl";
    std::ranges::replace(name, '/', '.');
    std::ofstream(std::filesystem::path(directory) / name) << sandbox.read_file("log.jsonl");
}

// Starts this program again, on the current test alone.
ChildProcess spawn_child(const Sandbox& sandbox) {
    for (const auto& [name, value] : all_variables()) {
        if (name.starts_with("GTEST_")) unset_variable(name);
    }
    set_variable(kChildVariable, sandbox.path());
    const ChildProcess child(std::string("--gtest_filter=") + this_test().test_suite_name() + "." + this_test().name(),
                             sandbox.path("output.txt"));
    unset_variable(kChildVariable);
    return child;
}

}  // namespace

std::jthread spawn(const std::string& name, std::function<void()> body) {
    return std::jthread([name, body = std::move(body)] {
        name_this_thread(name);
        body();
    });
}

bool Scenario::add(const char* suite, const char* name, const char* file, int line, const ScenarioOptions& options,
                   const Factory& factory) noexcept {
    if (options.speeds.empty() || options.apis.empty()) {
        std::fprintf(stderr, "%s:%d: %s.%s has no variant\n", file, line, suite, name);
        std::abort();
    }
    for (const gpu::Progress speed : options.speeds) {
        for (const Api version : options.apis) {
            ::testing::RegisterTest(suite, variant_name(name, speed, version).c_str(), nullptr, nullptr, file, line,
                                    [=] {
                                        Scenario* scenario = factory();
                                        scenario->variant = {options, speed, version};
                                        return scenario;
                                    });
        }
    }
    return true;
}

void Scenario::SetUp() {
    const char* parent_directory = std::getenv(kChildVariable);
    if (parent_directory) act_as_child();
    sandbox = std::make_unique<Sandbox>(variant.options.settings, parent_directory ? parent_directory : "");
    variant.options.app.layers.insert(variant.options.app.layers.begin(), kLayerName);
    start_run();
}

void Scenario::start_run() {
    gpu::set_progress(variant.speed);
    api = variant.api;
    open(variant.options.app);
    const char* json_log = std::getenv("VK_FENCEPOST_SYNC_LOG_JSON");
    const bool logs_here = json_log && json_log == sandbox->path("log.jsonl");
    if (logs_here && sandbox->log().starts.empty()) throw std::runtime_error("the layer wrote no start record");
}

void Scenario::finish_run() {
    gpu::drain();
    close();
}

void Scenario::restart(const Settings& settings) {
    finish_run();
    sandbox->clear_logs();
    sandbox->set(settings);
    start_run();
}

void Scenario::TearDown() {
    finish_run();
    if (!sandbox) return;
    keep_log(*sandbox);
    if (std::string_view(this_test().test_suite_name()).ends_with("Legal")) {
        expect_silent(this_test().file(), this_test().line());
    }
    for (const LoggedFinding& finding : findings()) {
        if (finding.rule == kLimitRule && finding.mentions("internal error")) ADD_FAILURE() << "the layer gave up";
    }
    if (HasFailure()) std::cout << "The layer's report:\n" << sandbox->text_log();
}

std::vector<LoggedFinding> Scenario::expect_findings(const std::vector<std::string>& expected, const char* file,
                                                     int line) {
    std::vector<LoggedFinding> rest = findings();
    std::vector<LoggedFinding> matched;
    for (const std::string& wanted : expected) {
        const auto found =
            std::find_if(rest.begin(), rest.end(), [&](const auto& finding) { return verdict(finding) == wanted; });
        if (found == rest.end()) {
            ADD_FAILURE_AT(file, line) << "missing: " << wanted;
            matched.emplace_back();
        } else {
            if (found->rule == kLimitRule) allow_limit(found->message);
            matched.push_back(*found);
            rest.erase(found);
        }
    }
    const bool notes_count =
        std::any_of(expected.begin(), expected.end(), [](const auto& wanted) { return wanted.starts_with(note("")); });
    for (const LoggedFinding& finding : rest) {
        const bool is_unforeseen_limit =
            finding.rule == kLimitRule &&
            std::ranges::none_of(allowed_limits_, [&](const std::string& text) { return finding.mentions(text); });
        if (notes_count || is_unforeseen_limit || finding.severity != "note") {
            ADD_FAILURE_AT(file, line) << "unexpected: " << verdict(finding) << ": " << finding.message;
        }
    }
    return matched;
}

LoggedFinding Scenario::expect_error(const std::string& rule, const char* file, int line) {
    return expect_findings({error(rule)}, file, line).front();
}

LoggedFinding Scenario::expect_warning(const std::string& rule, const char* file, int line) {
    return expect_findings({warning(rule)}, file, line).front();
}

LoggedFinding Scenario::expect_note(const std::string& rule, const char* file, int line) {
    return expect_findings({note(rule)}, file, line).front();
}

void Scenario::expect_silent(const char* file, int line) { expect_findings({}, file, line); }

LoggedFinding Scenario::await_finding(const std::string& rule, std::chrono::milliseconds timeout) {
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    do {
        for (const LoggedFinding& finding : findings()) {
            if (finding.rule == rule) return finding;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    } while (std::chrono::steady_clock::now() < deadline);
    ADD_FAILURE() << "no " << rule << " within " << timeout.count() << " ms";
    return {};
}

ChildResult Scenario::in_child(const std::function<void()>& body,
                               const std::function<void(const ChildProcess&)>& meanwhile) {
    if (std::getenv(kChildVariable)) {
        body();
        finish_run();
        std::exit(HasFailure() ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    finish_run();
    sandbox->clear_logs();
    const ChildProcess child = spawn_child(*sandbox);
    if (meanwhile) meanwhile(child);
    ChildResult result = child.wait();
    result.output = sandbox->read_file("output.txt");
    return result;
}

}  // namespace fencepost::test
