#include <thread>

#include "unit/reporter_fixture.h"

// After the layer's headers, whose names its macros would change.
#include <windows.h>

namespace fencepost {
namespace {

TEST_F(Reporter, AFindingThatNoLogCanOpenGoesToStderrAndIsCounted) {
    const std::string run_log = directory_.path("missing/fencepost-test-" + std::to_string(platform::process_id()));
    const platform::UnloggedFindings unlogged(run_log, platform::UnloggedFindings::Role::Owner);
    settings_.run_logs = {run_log};
    settings_.log_file = settings_.log_json = directory_.path("missing/log");
    EXPECT_EQ(occurrences(stderr_of_a_run(), "fencepost: error"), 2U);
    EXPECT_EQ(unlogged.count(static_cast<size_t>(Severity::Error)), 2U);
}

TEST_F(Reporter, ALogThatAnotherProgramHasLockedGivesOneMessage) {
    const HANDLE holder = CreateFileA(settings_.log_json.c_str(), GENERIC_WRITE, 0, nullptr, CREATE_NEW, 0, nullptr);
    const std::string said = stderr_of_a_run();
    CloseHandle(holder);
    EXPECT_TRUE(said.starts_with("fencepost: cannot write the log " + settings_.log_json)) << said;
    EXPECT_EQ(occurrences(said, "\n"), 1U) << said;
    EXPECT_EQ(occurrences(text(), "fencepost: summary: 2 errors"), 1U);
}

TEST_F(Reporter, ALogMayHaveAnyLettersInItsName) {
    settings_.log_file = directory_.path("журнал ü 日本.txt");
    stderr_of_a_run();
    const std::wstring wide = std::filesystem::path(directory_.path()).wstring() + L"журнал ü 日本.txt";
    EXPECT_GT(std::filesystem::file_size(wide), 0U);
}

TEST_F(Reporter, AStalledNamedPipeIsWaitedForOnceAndLosesNothing) {
    constexpr uint64_t kFindings = 200;  // at two seconds each, far beyond the test's usual time
    settings_.log_json = R"(\\.\pipe\fencepost-test-)" + std::to_string(platform::process_id());
    const HANDLE pipe = CreateNamedPipeA(settings_.log_json.c_str(), PIPE_ACCESS_INBOUND, 0, 1, 4096, 4096, 0, nullptr);
    const auto start = std::chrono::steady_clock::now();
    begin();
    for (uint64_t site = 0; site < kFindings; ++site) occur(site, 1, std::string(200, 'x'));
    EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(30));
    std::thread ending([] { report::end_run({}); });
    std::string log;
    std::string piece(4096, '\0');
    for (DWORD size = 0; !(contains(log, "\"summary\"") && log.ends_with('\n')) &&
                         ReadFile(pipe, piece.data(), piece.size(), &size, nullptr);)
        log.append(piece, 0, size);
    ending.join();
    CloseHandle(pipe);
    EXPECT_EQ(occurrences(log, "\"type\":\"finding\""), kFindings);
}

}  // namespace
}  // namespace fencepost
