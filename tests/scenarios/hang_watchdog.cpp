// When the watchdog keeps quiet, and how it goes through the life of a process.

#include "hang_support.h"

using namespace fencepost::test;
using namespace std::chrono_literals;
namespace gpu = fencepost::gpu;

namespace {

bool has_watchdog() {
    return std::ranges::any_of(thread_names(), [](const std::string& name) { return name.starts_with("fencepost"); });
}

// Calls `step` every few milliseconds, for longer than the tolerant timeout.
void keep_up(const std::function<void()>& step) {
    const auto end = std::chrono::steady_clock::now() + kPastTheTolerantTimeout;
    while (std::chrono::steady_clock::now() < end) {
        std::this_thread::sleep_for(10ms);
        step();
    }
}

}  // namespace

SCENARIO(HangStallLegal, SignalsThatComeLateButInTime, .speeds = kImmediate) {
    VkSemaphore upload = timeline();
    const Swapchain chain = swapchain();
    const auto late = spawn("loader", [&] {
        EXPECT_TRUE(gpu::wait_until_blocked());
        VkSemaphore acquired = semaphore();
        present(graphics, chain, {.image = acquire(chain, acquired), .waits = {acquired}});
        std::this_thread::sleep_for(50ms);
        signal(upload, 1);
    });
    EXPECT_EQ(wait(upload, 1), VK_SUCCESS);
    EXPECT_TRUE(findings().empty());
}

SCENARIO(HangStallLegal, SlowFramesWithRetries, .settings = kTolerant, .speeds = kPaused) {
    VkFence done = fence();
    keep_up([&] {
        submit(graphics, {.fence = done});
        for (int retry = 0; retry < 3; ++retry) EXPECT_EQ(wait(done, 10 * kMillisecondNs), VK_TIMEOUT);
        gpu::finish();
        EXPECT_EQ(wait(done, 10 * kMillisecondNs), VK_SUCCESS);
        reset(done);
    });
    EXPECT_TRUE(findings().empty());
}

SCENARIO(HangStallLegal, ATimelineThatKeepsRising, .settings = kTolerant, .speeds = kImmediate) {
    VkSemaphore frames = timeline();
    VkFence done = fence();
    submit(compute, {.waits = {{frames, 1'000'000}}, .fence = done});
    const auto producer = spawn("producer", [&] {
        uint64_t value = 0;
        keep_up([&] { submit(graphics, {.signals = {{frames, ++value}}}); });
        submit(graphics, {.signals = {{frames, 1'000'000}}});
    });
    const auto behind_a_fence = spawn("consumer", [&] { wait(done); });
    wait(frames, 1'000'000);
    EXPECT_TRUE(findings().empty());
}

SCENARIO(HangStallLegal, ATimelineThatTheGpuKeepsRaising, .settings = kTolerant, .speeds = kPaused) {
    VkSemaphore frames = timeline();
    for (uint64_t value = 1; value <= 100; ++value) submit(graphics, {.signals = {{frames, value}}});
    const auto slow_gpu = spawn("gpu", [&] {
        keep_up([&] { gpu::run_submits(graphics); });
        gpu::finish();
    });
    wait(frames, 100);
    EXPECT_TRUE(findings().empty());
}

SCENARIO(HangStallLegal, AFramePollsAnUnsubmittedFence, .settings = kTolerant, .speeds = kImmediate) {
    VkFence screenshot = fence();
    keep_up([&] {
        EXPECT_EQ(vkGetFenceStatus(device, screenshot), VK_NOT_READY);
        EXPECT_EQ(wait(screenshot, 0), VK_TIMEOUT);
        submit(graphics, Batch{});
    });
    EXPECT_TRUE(findings().empty());
}

SCENARIO(HangStallLegal, AnIdleApplicationThatOncePolled, .settings = kImpatient, .speeds = kImmediate) {
    VkFence done = fence();
    for (int poll = 0; poll < 3; ++poll) EXPECT_EQ(vkGetFenceStatus(device, done), VK_NOT_READY);
    std::this_thread::sleep_for(kSeveralImpatientTimeouts);
    EXPECT_EQ(vkGetFenceStatus(device, done), VK_NOT_READY);
    std::this_thread::sleep_for(kSeveralImpatientTimeouts);
    EXPECT_TRUE(findings().empty());
}

SCENARIO(HangStallLegal, AnIdleApplicationCollectsGarbage, .settings = kImpatient, .speeds = kImmediate) {
    VkSemaphore frames = timeline();
    submit(graphics, {.signals = {{frames, 1}}});
    keep_up([&] { EXPECT_EQ(counter(frames), 1U); });
}

SCENARIO(HangStallLegal, ATimeoutOfZeroTurnsItOff, .settings = kNoWatchdog, .speeds = kImmediate) {
    EXPECT_EQ(wait(fence(), 100 * kMillisecondNs), VK_TIMEOUT);
    EXPECT_TRUE(findings().empty());
}

SCENARIO(HangProcess, TheReportSurvivesAKill, .settings = kImpatient, .speeds = kImmediate) {
    const ChildResult result = in_child([&] { wait(named(fence(), "forgotten")); },
                                        [&](const ChildProcess& child) {
                                            await_finding("hang.stall");
                                            EXPECT_TRUE(eventually([&] { return !sandbox->text_log().empty(); }));
                                            child.kill();
                                        });
    EXPECT_EQ(result.death, Death::Killed);
    EXPECT_TRUE(says(expect_warning("hang.stall"), "forgotten"));
    EXPECT_NE(sandbox->text_log().find("forgotten"), std::string::npos);
}

SCENARIO(HangProcess, TimeSpentStoppedDoesNotCount, .settings = kTolerant, .speeds = kImmediate) {
    const auto body = [&] {
        VkSemaphore upload = timeline();
        const auto late = spawn("loader", [&] {
            EXPECT_TRUE(gpu::wait_until_blocked());
            std::this_thread::sleep_for(60ms);
            stop_this_process();
            std::this_thread::sleep_for(60ms);
            signal(upload, 1);
        });
        wait(upload, 1);
    };
    const ChildResult result = in_child(body, [](const ChildProcess& child) {
        child.wait_until_stopped();
        std::this_thread::sleep_for(kPastTheTolerantTimeout);
        child.resume();
    });
    EXPECT_EQ(result.status, 0) << result.output;
    EXPECT_TRUE(findings().empty());
}

SCENARIO(HangProcess, ExitWhileAThreadWaits, .settings = kImpatient, .speeds = kImmediate) {
    const ChildResult result = in_child([&] {
        spawn("render", [&] { wait(fence()); }).detach();
        await_finding("hang.stall");
        std::exit(7);
    });
    EXPECT_EQ(result.status, 7) << result.output;
    EXPECT_EQ(sandbox->log().summaries.size(), 1U);
}

SCENARIO(HangProcess, TheWatchdogGoesWithTheLastInstanceAndReturns, .settings = kImpatient, .speeds = kImmediate) {
    for (int round = 0; round < 2; ++round) {
        restart();
        VkFence done = fence();
        auto stuck = spawn("render", [&] { wait(done); });
        await_finding("hang.stall");
        EXPECT_TRUE(has_watchdog());
        gpu::signal_externally(done);
        stuck.join();
        finish_run();
        EXPECT_TRUE(eventually([] { return !has_watchdog(); }));
    }
}

SCENARIO(HangProcessLegal, ATimeoutOfZeroStartsNoThread, .settings = kNoWatchdog, .speeds = kImmediate) {
    EXPECT_EQ(wait(fence(), kMillisecondNs), VK_TIMEOUT);
    EXPECT_TRUE(eventually([] { return !has_watchdog(); }));
}

SCENARIO(HangProcessLegal, AskingTheDriverNeverCollidesWithTheApplication, .settings = {{"hang_timeout_ms", "1"}},
         .speeds = kPaused) {
    for (int round = 0; round < 30; ++round) {
        VkSemaphore frames = timeline();
        VkFence done = fence();
        submit(graphics, {.signals = {{frames, 1}}, .fence = done});
        wait(frames, 1, 2 * kMillisecondNs);
        wait(done, 2 * kMillisecondNs);
        gpu::finish();
        wait(done);
        reset(done);
        destroy(done);
        destroy(frames);
    }
    EXPECT_TRUE(gpu::collisions().empty());
}

SCENARIO(HangProcessSlow, TheWatchdogDoesNotKeepAProcessAlive, .settings = kTolerant, .speeds = kImmediate) {
    spawn("only user", [&] {
        restart();
        EXPECT_TRUE(eventually([] { return has_watchdog(); }));
    }).join();
    EXPECT_TRUE(eventually([] { return !has_watchdog(); }));
    EXPECT_EQ(wait(fence(), kMillisecondNs), VK_TIMEOUT);
    EXPECT_TRUE(eventually([] { return has_watchdog(); }));
}
