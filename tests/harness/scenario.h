#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <thread>

#include "driver/control.h"
#include "driver/newer_vulkan.h"
#include "harness/app.h"
#include "harness/meeting.h"
#include "harness/sandbox.h"

namespace fencepost::test {

struct ScenarioOptions {
    Settings settings;
    std::vector<gpu::Progress> speeds = {gpu::Progress::Immediate, gpu::Progress::Late};
    std::vector<Api> apis = {Api::Sync1};
    AppOptions app;  // the layer is added first
};

// For the options: `.apis = kBothApis`, `.speeds = kPaused`. Scenarios are added before `main`, when an inline variable
// that is not constexpr may still be empty.
inline constexpr std::initializer_list<Api> kBothApis{Api::Sync1, Api::Sync2};
inline constexpr std::initializer_list<gpu::Progress> kImmediate{gpu::Progress::Immediate};
inline constexpr std::initializer_list<gpu::Progress> kLate{gpu::Progress::Late};
inline constexpr std::initializer_list<gpu::Progress> kPaused{gpu::Progress::Paused};

// Findings to expect, as severity and rule.
inline std::string error(const std::string& rule) { return "error " + rule; }
inline std::string warning(const std::string& rule) { return "warning " + rule; }
inline std::string note(const std::string& rule) { return "note " + rule; }

// A thread with a name for reports to show, joined when the result is dropped.
std::jthread spawn(const std::string& name, std::function<void()> body);

using Death = ChildResult::Death;

// A program that runs on the simulated GPU with the layer on. The body of a SCENARIO is a member of it.
class Scenario : public ::testing::Test, public App {
  public:
    struct Variant {
        ScenarioOptions options;
        gpu::Progress speed{};
        Api api{};
    };

    using Factory = std::function<Scenario*()>;
    static bool add(const char* suite, const char* name, const char* file, int line, const ScenarioOptions& options,
                    const Factory& factory) noexcept;

  protected:
    // Checks that the findings so far are exactly these, in any order, and returns them in the order given. Notes count
    // only if one is expected, except that a `layer.limit` counts until it has been expected or allowed: the layer may
    // have checked nothing. The result always has an element for each that was expected.
    std::vector<LoggedFinding> expect_findings(const std::vector<std::string>& expected,
                                               const char* file = __builtin_FILE(), int line = __builtin_LINE());
    LoggedFinding expect_error(const std::string& rule, const char* file = __builtin_FILE(),
                               int line = __builtin_LINE());
    LoggedFinding expect_warning(const std::string& rule, const char* file = __builtin_FILE(),
                                 int line = __builtin_LINE());
    LoggedFinding expect_note(const std::string& rule, const char* file = __builtin_FILE(),
                              int line = __builtin_LINE());
    // No error and no warning. Suites whose name ends in Legal get this check after they have cleaned up.
    void expect_silent(const char* file = __builtin_FILE(), int line = __builtin_LINE());
    // Lets `layer.limit` notes that mention this text come or not.
    void allow_limit(const std::string& text) { allowed_limits_.push_back(text); }
    // Waits for a finding that another thread or process will write, and fails the test if none comes.
    LoggedFinding await_finding(const std::string& rule, std::chrono::milliseconds timeout = gpu::kPatience);
    std::vector<LoggedFinding> findings() const { return sandbox->log().findings; }

    // Lets the GPU finish, then destroys everything, so that the log has its summary.
    void finish_run();
    // Ends this run, empties the logs and starts another, with more settings.
    void restart(const Settings& settings = {});

    // Runs `body` in a new process, which replays the scenario up to this call; so call it once, and first. The logs
    // are then the child's alone. `meanwhile` runs here, with the child.
    ChildResult in_child(const std::function<void()>& body,
                         const std::function<void(const ChildProcess&)>& meanwhile = {});

    std::unique_ptr<Sandbox> sandbox;
    // `restart` uses it anew, so a scenario may change it.
    Variant variant;

  private:
    void SetUp() override;
    void TearDown() override;
    void start_run();

    std::vector<std::string> allowed_limits_;
};

}  // namespace fencepost::test

// SCENARIO(Suite, Name, optional designated ScenarioOptions) { body }
// gives a test for each GPU speed and API: Suite.Name/late, or Suite.Name/late_sync2.
#define SCENARIO(suite, name, ...)                                                            \
    namespace {                                                                               \
    struct suite##_##name : ::fencepost::test::Scenario {                                     \
        void TestBody() override;                                                             \
    };                                                                                        \
    [[maybe_unused]] const bool suite##_##name##_added = ::fencepost::test::Scenario::add(    \
        #suite, #name, __FILE__, __LINE__, {__VA_ARGS__}, [] { return new suite##_##name; }); \
    }                                                                                         \
    void suite##_##name::TestBody()
