// Not on Windows: it has no fork.

#include <sys/wait.h>
#include <unistd.h>

#include "scenarios/hang_support.h"

using namespace fencepost;
using namespace fencepost::test;

SCENARIO(Process, AForkedChildWritesNoSummary, .speeds = kImmediate) {
    VkFence done = fence();
    submit(graphics, {.fence = done});
    wait(done);
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) std::exit(0);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_TRUE(WIFEXITED(status));
    EXPECT_TRUE(sandbox->log().summaries.empty());
    finish_run();
    EXPECT_EQ(sandbox->log().summaries.size(), 1U);
}

SCENARIO(Process, AChildForkedUnderAPollingThreadCanUseVulkan, .speeds = kImmediate) {
    set_variable("FENCEPOST_GPU_MODE", "null");  // the simulated GPU's own lock would not survive the fork
    App polled({.layers = {kLayerName}});
    VkSemaphore idle = polled.timeline();
    std::jthread poller([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) polled.counter(idle);
    });
    for (int round = 0; round < 30; ++round) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(20);
            App({.layers = {kLayerName}}).close();
            std::_Exit(0);
        }
        int status = -1;
        waitpid(child, &status, 0);
        ASSERT_EQ(status, 0);
    }
}

SCENARIO(HangProcess, AForkedChildExitsWithoutTheWatchdog, .settings = kImpatient, .speeds = kImmediate) {
    const ChildResult result = in_child([&] {
        VkFence done = fence();
        const auto stuck = spawn("render", [&] { wait(done); });
        await_finding("hang.stall");
        const pid_t forked = fork();
        if (forked == 0) std::exit(0);
        int status = -1;
        waitpid(forked, &status, 0);
        EXPECT_TRUE(WIFEXITED(status));
        gpu::signal_externally(done);
    });
    EXPECT_EQ(result.status, 0) << result.output;
    expect_findings({warning("hang.stall"), note("hang.ended")});
    EXPECT_EQ(sandbox->log().summaries.size(), 1U);
}
