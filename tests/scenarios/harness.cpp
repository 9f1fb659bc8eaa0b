// The fixture's own promises.

#include "harness/scenario.h"

using namespace fencepost::test;

SCENARIO(HarnessLegal, ARunHasOneStartAndOneSummary, .apis = kBothApis) {
    VkFence done = fence();
    run(graphics, [&](auto commands) { barrier(commands); }, {.fence = done});
    EXPECT_EQ(wait(done), VK_SUCCESS);
    finish_run();
    const Log log = sandbox->log();
    ASSERT_EQ(log.starts.size(), 1U);
    EXPECT_EQ(log.starts[0].at("/application"), "fencepost-test");
    EXPECT_EQ(log.summaries.size(), 1U);
}

SCENARIO(Harness, RestartBeginsAFreshRun, .speeds = kImmediate) {
    variant.options.app.name = "second";
    restart();
    const Log log = sandbox->log();
    ASSERT_EQ(log.starts.size(), 1U);
    EXPECT_EQ(log.starts[0].at("/application"), "second");
}

SCENARIO(Harness, AKilledChildLeavesItsOwnLog, .speeds = kImmediate) {
    uint32_t child = 0;
    const ChildResult result = in_child(kill_this_process, [&](const ChildProcess& process) { child = process.id(); });
    EXPECT_EQ(result.death, Death::Killed);
    const Log log = sandbox->log();
    ASSERT_EQ(log.starts.size(), 1U);
    EXPECT_EQ(log.starts[0].at("/pid"), std::to_string(child));
    EXPECT_TRUE(log.summaries.empty());
}
