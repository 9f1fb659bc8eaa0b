#include "report/reporter.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <numeric>
#include <thread>

#include "platform/unlogged_findings.h"
#include "report_samples.h"
#include "settings/setting_sources.h"

namespace fencepost {
namespace {

using samples::contains;
using samples::occurrences;

VkInstance instance(uintptr_t number) { return reinterpret_cast<VkInstance>(number); }

void occur(uint64_t site, uint64_t object = 1, const std::string& name = "shadow-done",
           Severity severity = Severity::Error, std::vector<uint64_t> causes = {}) {
    Finding finding = samples::cross_queue_reset();
    finding.severity = severity;
    const auto id = report::admit({finding.rule, severity, site, 0, object});
    if (!id) return;
    finding.id = *id;
    finding.causes = std::move(causes);
    finding.fix.clear();
    finding.objects[0].name = name;
    report::publish(finding, instance(1));
}

class Reporter : public testing::Test {
  protected:
    Reporter() {
        settings_.log_file = directory_.path("report.txt");
        settings_.log_json = directory_.path("log.jsonl");
    }

    void begin() { report::begin_run({settings_, {}}, "game"); }
    std::string text() const { return samples::read_file(settings_.log_file); }

    template <typename Body>
    std::vector<Body> logged() const {
        std::vector<Body> bodies;
        std::ifstream log(settings_.log_json);
        for (std::string line; std::getline(log, line);) {
            const Record record = parse_json_line(line).value();
            if (const auto* body = std::get_if<Body>(&record.body)) bodies.push_back(*body);
        }
        return bodies;
    }

    RunSummary end() {
        report::end_run({});
        return logged<RunSummary>().at(0);
    }

    // Gives what the run printed on stderr.
    std::string stderr_of_a_run() {
        testing::internal::CaptureStderr();
        begin();
        occur(1);
        occur(2);
        report::end_run({});
        return testing::internal::GetCapturedStderr();
    }

    samples::TemporaryDirectory directory_;
    Settings settings_ = resolve_settings({}).settings;
};

TEST_F(Reporter, ACleanRunPrintsOneLine) {
    begin();
    report::end_run({12, 1, 1});
    report::end_run({});
    EXPECT_EQ(text(), "fencepost: summary: 0 errors, 0 warnings in 12 calls, 1 submit, 1 frame\n");
    EXPECT_EQ(logged<RunStart>().at(0).application, "game");
}

TEST_F(Reporter, RepeatsAreCountedNotPrinted) {
    begin();
    for (uint64_t object = 0; object < 5; ++object) occur(1, object);
    occur(2, 1, "other", Severity::Warning);
    EXPECT_EQ(logged<LoggedFinding>().size(), 2U) << "a finding is written at once";
    const RunSummary summary = end();
    EXPECT_EQ(summary.errors, 1U);
    EXPECT_EQ(summary.warnings, 1U);
    EXPECT_EQ(summary.findings.at(0).count, 5U);
    EXPECT_EQ(occurrences(text(), "fencepost: error"), 1U);
    EXPECT_TRUE(contains(text(), "fix    Give each queue its own event, or wait")) << "the rule's own fix";
}

TEST_F(Reporter, ADisabledRuleIsNotAdmitted) {
    settings_.disabled.set(static_cast<size_t>(Rule::EventCrossQueueReset));
    begin();
    occur(1);
    EXPECT_EQ(end().errors, 0U);
}

TEST_F(Reporter, ASuppressedObjectHidesNoOtherObject) {
    settings_.suppressions = directory_.write("known.txt", "object:legacy-*\nrule:hang\n");
    begin();
    for (int repeat = 0; repeat < 3; ++repeat) occur(1, 1, "legacy-event");
    occur(1, 2, "new-event");
    occur(1, 1, "legacy-event");
    const RunSummary summary = end();
    EXPECT_EQ(summary.errors, 1U);
    EXPECT_EQ(summary.findings.at(0).count, 1U);
    EXPECT_EQ(summary.suppressions.at(0).count, 4U);
    const auto findings = logged<LoggedFinding>();
    ASSERT_EQ(findings.size(), 2U);
    EXPECT_EQ(findings[0].finding.objects.at(0).name, "new-event");
    EXPECT_EQ(findings[1].rule, "layer.unused-suppression");
    EXPECT_TRUE(contains(findings[1].finding.message, "`rule:hang`"));
}

TEST_F(Reporter, ASuppressionThatAnEarlierOneCoversIsNotUnused) {
    settings_.suppressions = directory_.write("known.txt", "rule:event\nobject:shadow-*\n");
    begin();
    occur(1);
    EXPECT_EQ(end().notes, 0U);
    EXPECT_TRUE(contains(text(), "1 suppressed"));
}

TEST_F(Reporter, OnlyARunThatDidSomethingHasUnusedSuppressions) {
    settings_.suppressions = directory_.write("known.txt", "rule:hang\n");
    for (const uint64_t submits : {0, 1}) {
        begin();
        report::end_run({.calls = 9, .submits = submits});
        EXPECT_EQ(logged<LoggedFinding>().size(), submits);
    }
}

TEST_F(Reporter, ARequestThatComesBeforeTheFirstLookIsTakenOnce) {
    settings_.run_logs = {directory_.path("fencepost-test-" + std::to_string(getpid()))};
    platform::UnloggedFindings owner(settings_.run_logs[0], platform::UnloggedFindings::Role::Owner);
    begin();
    owner.request();
    EXPECT_TRUE(report::take_request());
    EXPECT_FALSE(report::take_request());
    end();
}

TEST_F(Reporter, AFindingThatSharesACauseIsARepeat) {
    begin();
    occur(1, 1, "first", Severity::Error, {10, 11});
    occur(2, 1, "explained", Severity::Warning, {12, 11});
    occur(2, 1, "explained again in a later frame", Severity::Warning, {13});
    occur(3, 1, "unrelated", Severity::Error, {12});
    const RunSummary summary = end();
    EXPECT_EQ(summary.errors, 2U);
    EXPECT_EQ(summary.warnings, 0U);
    EXPECT_EQ(summary.findings.at(0).count, 3U);
    EXPECT_FALSE(contains(text(), "explained"));
}

TEST_F(Reporter, OnlyAReportedFindingAsSevereExplainsAnother) {
    settings_.suppressions = directory_.write("known.txt", "object:legacy\n");
    settings_.disabled.set(static_cast<size_t>(Rule::ThreadRace));
    begin();
    report::publish({.rule = Rule::ThreadRace, .severity = Severity::Error, .causes = {10}}, instance(1));
    occur(1, 1, "legacy", Severity::Error, {10});
    occur(2, 1, "warning", Severity::Warning, {10});
    occur(3, 1, "error", Severity::Error, {10});
    const RunSummary summary = end();
    EXPECT_EQ(summary.warnings, 1U);
    EXPECT_EQ(summary.errors, 1U);
}

TEST_F(Reporter, OldCausesAreForgotten) {
    std::vector<uint64_t> many(100'000);
    std::iota(many.begin(), many.end(), 0);
    begin();
    occur(1, 1, "first", Severity::Error, many);
    occur(2, 1, "recent", Severity::Error, {many.back()});
    EXPECT_EQ(logged<LoggedFinding>().size(), 1U);
    occur(3, 1, "old", Severity::Error, {many.front()});
    EXPECT_EQ(logged<LoggedFinding>().size(), 2U);
}

TEST_F(Reporter, TheLevelFiltersOnlyTheText) {
    settings_.log_level = Severity::Error;
    begin();
    occur(1, 1, "warned-of", Severity::Warning);
    occur(2);
    EXPECT_EQ(end().warnings, 1U);
    EXPECT_EQ(logged<LoggedFinding>().size(), 2U);
    EXPECT_FALSE(contains(text(), "warned-of"));
    EXPECT_EQ(occurrences(text(), "fencepost: error"), 1U);
    EXPECT_TRUE(contains(text(), "summary: 1 error, 1 warning"));
}

TEST_F(Reporter, AFindingThatNoLogTakesGoesToStderrAndIsCounted) {
    const std::string run_log = directory_.path("missing/fencepost-test-" + std::to_string(getpid()));
    const platform::UnloggedFindings unlogged(run_log, platform::UnloggedFindings::Role::Owner);
    settings_.run_logs = {run_log};
    settings_.log_file = settings_.log_json = directory_.path("full");
    std::filesystem::create_symlink("/dev/full", settings_.log_file);
    EXPECT_EQ(occurrences(stderr_of_a_run(), "fencepost: error"), 2U);
    EXPECT_EQ(unlogged.count(static_cast<size_t>(Severity::Error)), 2U);
}

TEST_F(Reporter, AStalledReaderIsWaitedForOnceAndLosesNothing) {
    constexpr uint64_t kFindings = 200;  // at two seconds each, beyond the test's time limit
    settings_.log_json = directory_.path("pipe");
    ASSERT_EQ(mkfifo(settings_.log_json.c_str(), 0600), 0);
    const int idle_reader = open(settings_.log_json.c_str(), O_RDONLY | O_NONBLOCK);
    begin();
    for (uint64_t site = 0; site < kFindings; ++site) occur(site, 1, std::string(2000, 'x'));
    std::ifstream reader(settings_.log_json);
    std::jthread ending([] { report::end_run({}); });
    uint64_t findings = 0;
    for (std::string line; std::getline(reader, line);) {
        const Record record = parse_json_line(line).value();
        if (std::holds_alternative<RunSummary>(record.body)) break;
        findings += std::holds_alternative<LoggedFinding>(record.body) ? 1 : 0;
    }
    EXPECT_EQ(findings, kFindings);
    close(idle_reader);
}

TEST_F(Reporter, ADescriptorThatTheApplicationHasReusedIsLeftAlone) {
    const auto run = [this] {
        begin();
        const int own = open(directory_.write("save.dat", "").c_str(), O_WRONLY);
        for (int descriptor = STDERR_FILENO + 1; descriptor < own + 10; ++descriptor) dup2(own, descriptor);
        occur(1);
        _exit(0);
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
    EXPECT_EQ(samples::read_file(directory_.path("save.dat")), "");
    EXPECT_EQ(logged<LoggedFinding>().size(), 1U);
}

TEST_F(Reporter, ThreadsWriteWholeRecordsAndLoseNoCount) {
    begin();
    std::array<std::thread, 4> threads;
    for (std::thread& thread : threads) {
        thread = std::thread([] {
            for (uint64_t site = 0; site < 50; ++site) occur(site, 1, std::string(10000, 'x'));
        });
    }
    for (std::thread& thread : threads) thread.join();
    EXPECT_EQ(logged<LoggedFinding>().size(), 50U);
    for (const FindingCount& counted : end().findings) EXPECT_EQ(counted.count, threads.size());
}

TEST_F(Reporter, LogsAreAppendedToAndMayNameTheProcess) {
    settings_.log_file = directory_.path("%p.txt");
    for (int run = 0; run < 2; ++run) stderr_of_a_run();
    EXPECT_EQ(logged<LoggedFinding>().size(), 4U);
    EXPECT_EQ(occurrences(samples::read_file(directory_.path(std::to_string(getpid()) + ".txt")), "summary"), 2U);
}

TEST_F(Reporter, AnUnwritableLogGivesOneMessage) {
    ASSERT_EQ(mkfifo(directory_.path("no-reader").c_str(), 0600), 0);
    for (const std::string& path :
         {directory_.path("missing/log"), directory_.path("no-reader"), std::string("/dev/full")}) {
        settings_.log_json = path;
        const std::string said = stderr_of_a_run();
        EXPECT_TRUE(said.starts_with("fencepost: cannot write the log " + path)) << said;
        EXPECT_EQ(occurrences(said, "\n"), 1U) << said;
    }
    EXPECT_EQ(occurrences(text(), "fencepost: summary: 2 errors"), 3U);
}

TEST_F(Reporter, AClosedPipeOrASizeLimitDoesNotEndTheApplication) {
    const auto run = [this] {
        std::array<int, 2> ends{};
        if (pipe(ends.data()) != 0 || dup2(ends[1], STDOUT_FILENO) < 0 || close(ends[0]) != 0) _exit(1);
        const rlimit limit{4096, 4096};
        setrlimit(RLIMIT_FSIZE, &limit);
        settings_.log_file = "stdout";
        begin();
        for (uint64_t site = 0; site < 10; ++site) occur(site);
        _exit(0);
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(0), "log stdout: Broken pipe\n[^\n]*File too large\nfencepost: error");
}

TEST_F(Reporter, AForkedChildReportsButWritesNoSummary) {
    begin();
    const pid_t child = fork();
    if (child == 0) {
        occur(1);
        report::end_run({});
        _exit(0);
    }
    ASSERT_EQ(waitpid(child, nullptr, 0), child);
    EXPECT_EQ(logged<LoggedFinding>().size(), 1U);
    EXPECT_TRUE(logged<RunSummary>().empty());
}

TEST_F(Reporter, OnErrorActsAfterTheLogIsComplete) {
    const auto run = [this](OnError action) {
        settings_.on_error = action;
        begin();
        occur(1, 1, "only a warning", Severity::Warning);
        occur(2);
        _exit(0);
    };
    EXPECT_EXIT(run(OnError::Exit), testing::ExitedWithCode(66), "");
    EXPECT_EXIT(run(OnError::Abort), testing::KilledBySignal(SIGABRT), "");
    EXPECT_EQ(occurrences(text(), "summary: 1 error, 1 warning"), 2U);
    EXPECT_EXIT(run(OnError::Break), testing::ExitedWithCode(0), "") << "no debugger is attached";
}

TEST_F(Reporter, AMessengerMayCallBackIntoTheLayer) {
    std::vector<std::string> heard;
    VkDebugUtilsMessengerCreateInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT};
    info.messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT;
    info.messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT;
    info.pUserData = &heard;
    info.pfnUserCallback = [](auto, auto, const VkDebugUtilsMessengerCallbackDataEXT* data, void* user) -> VkBool32 {
        static_cast<std::vector<std::string>*>(user)->push_back(std::string(data->pMessageIdName) + ' ' +
                                                                data->pObjects[0].pObjectName);
        occur(2, 1, "nested");
        report::remove_messengers(instance(1));
        return VK_FALSE;
    };
    begin();
    report::add_messenger(instance(1), VK_NULL_HANDLE, info);
    report::add_messenger(instance(2), VK_NULL_HANDLE, info);
    occur(0, 1, "unwanted", Severity::Warning);
    occur(1);
    occur(3, 1, "after removal");
    report::remove_messengers(instance(2));
    EXPECT_EQ(heard,
              (std::vector<std::string>{"event.cross-queue-reset shadow-done", "event.cross-queue-reset nested"}));
}

}  // namespace
}  // namespace fencepost
