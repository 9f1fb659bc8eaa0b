// Not on Windows: these use fork, FIFOs, descriptors or /dev/full.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "unit/reporter_fixture.h"

namespace fencepost {
namespace {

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

TEST_F(Reporter, AFindingThatNoLogTakesGoesToStderrAndIsCounted) {
    const std::string run_log = directory_.path("missing/fencepost-test-" + std::to_string(platform::process_id()));
    const platform::UnloggedFindings unlogged(run_log, platform::UnloggedFindings::Role::Owner);
    settings_.run_logs = {run_log};
    settings_.log_file = settings_.log_json = directory_.path("full");
    std::filesystem::create_symlink("/dev/full", settings_.log_file);
    EXPECT_EQ(occurrences(stderr_of_a_run(), "fencepost: error"), 2U);
    EXPECT_EQ(unlogged.count(static_cast<size_t>(Severity::Error)), 2U);
}

}  // namespace
}  // namespace fencepost
