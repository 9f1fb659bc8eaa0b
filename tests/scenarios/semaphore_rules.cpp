// The semaphore.* rules, except the one about presents.

#include "harness/scenario.h"

using namespace fencepost::test;
namespace gpu = fencepost::gpu;

SCENARIO(Semaphore, WaitWithNoSignal, .apis = kBothApis) {
    VkSemaphore uploaded = named(semaphore(), "uploaded");
    begin_label(graphics, "Frame 1");
    spawn("submitter", [&] { run(graphics, {}, {.waits = {{uploaded}}}); });
    end_label(graphics);
    finish_run();
    const LoggedFinding finding = expect_error("semaphore.wait-without-signal");
    EXPECT_NE(finding.message.find("uploaded"), std::string::npos);
    EXPECT_TRUE(finding.mentions(api == Api::Sync1 ? "pWaitSemaphores-03238" : "vkQueueSubmit2-semaphore-03873"));
    EXPECT_EQ(finding.sides.at(0).thread, "submitter");
    EXPECT_EQ(finding.sides.at(0).queue, "graphics");
    EXPECT_EQ(finding.sides.at(0).labels, std::vector<std::string>{"Frame 1"});
}

SCENARIO(Semaphore, TwoWaitsForOneSignal) {
    VkSemaphore uploaded = semaphore();
    run(transfer, {}, {.signals = {{uploaded}}});
    run(graphics, {}, {.waits = {{uploaded}}});
    run(compute, {}, {.waits = {{uploaded}}});
    finish_run();
    const LoggedFinding finding = expect_error("semaphore.wait-without-signal");
    EXPECT_EQ(finding.sides.at(0).queue, "compute");
    EXPECT_EQ(finding.sides.at(1).queue, "transfer");
    EXPECT_EQ(finding.sides.at(2).queue, "graphics");
}

SCENARIO(Semaphore, WaitSubmittedBeforeItsSignal) {
    VkSemaphore uploaded = semaphore();
    run(graphics, {}, {.waits = {{uploaded}}});
    run(transfer, {}, {.signals = {{uploaded}}});
    finish_run();
    expect_error("semaphore.wait-without-signal");
}

SCENARIO(Semaphore, WaitAndSignalInTheWrongOrderEveryFrame) {
    VkSemaphore uploaded = semaphore();
    for (int frame = 0; frame < 3; ++frame) {
        run(graphics, {}, {.waits = {{uploaded}}});
        run(transfer, {}, {.signals = {{uploaded}}});
        vkDeviceWaitIdle(device);
    }
    finish_run();
    expect_error("semaphore.wait-without-signal");
}

SCENARIO(Semaphore, TheSignalIsBehindATimelineSignalNotYetSubmitted) {
    VkSemaphore gate = named(timeline(), "gate");
    VkSemaphore rendered = semaphore();
    run(graphics, {}, {.waits = {{gate, 1}}, .signals = {{rendered}}});
    run(compute, {}, {.waits = {{rendered}}});
    signal(gate, 1);
    finish_run();
    EXPECT_TRUE(expect_error("semaphore.wait-without-signal").mentions("gate"));
}

SCENARIO(Semaphore, FrameWaitsOnTheSemaphoreOfAFailedAcquire) {
    VkSemaphore first = named(semaphore(), "acquired[0]");
    const Swapchain old = swapchain();
    gpu::make_out_of_date(old);
    uint32_t index = 0;
    EXPECT_EQ(vkAcquireNextImageKHR(device, old, UINT64_MAX, first, VK_NULL_HANDLE, &index), VK_ERROR_OUT_OF_DATE_KHR);
    acquire(swapchain({.surface = old.surface, .old = old}), semaphore());
    VkFence done = fence();
    run(graphics, {}, {.waits = {{first}}, .fence = done});
    wait(done);
    EXPECT_TRUE(expect_error("semaphore.wait-without-signal").mentions("acquired[0]"));
}

SCENARIO(Semaphore, BindsAndPresentsNeedASignalToo) {
    bind_sparse(graphics, {.waits = {{semaphore()}}});
    EXPECT_TRUE(expect_error("semaphore.wait-without-signal").mentions("vkQueueBindSparse-pWaitSemaphores-03245"));
    restart();
    const Swapchain chain = swapchain();
    VkFence acquired = fence();
    const uint32_t image = acquire(chain, VK_NULL_HANDLE, acquired);
    wait(acquired);
    present(graphics, chain, {image, {semaphore()}});
    EXPECT_TRUE(expect_error("semaphore.wait-without-signal").mentions("vkQueuePresentKHR-pWaitSemaphores-03268"));
}

SCENARIO(Semaphore, SignaledTwiceAndAwaitedOnce, .apis = kBothApis) {
    VkSemaphore ready = named(semaphore(), "ready");
    run(transfer, {}, {.signals = {{ready}}});
    run(compute, {}, {.signals = {{ready}}});
    run(graphics, {}, {.waits = {{ready}}});
    finish_run();
    const LoggedFinding finding = expect_error("semaphore.double-signal");
    EXPECT_NE(finding.message.find("ready"), std::string::npos);
    EXPECT_TRUE(finding.mentions(api == Api::Sync1 ? "pSignalSemaphores-00067" : "vkQueueSubmit2-semaphore-03868"));
    EXPECT_EQ(finding.sides.at(0).queue, "transfer");
    EXPECT_EQ(finding.sides.at(1).queue, "compute");
}

SCENARIO(Semaphore, SignaledTwiceAndAwaitedTwice) {
    VkSemaphore ready = semaphore();
    for (int signals = 0; signals < 2; ++signals) run(transfer, {}, {.signals = {{ready}}});
    for (int waits = 0; waits < 2; ++waits) run(graphics, {}, {.waits = {{ready}}});
    finish_run();
    expect_error("semaphore.double-signal");
}

SCENARIO(Semaphore, SignaledAgainWhileAnotherQueueMayNotHaveWaited) {
    VkSemaphore ready = semaphore();
    for (int frame = 0; frame < 3; ++frame) {
        run(compute, {}, {.signals = {{ready}}});
        run(graphics, {}, {.waits = {{ready}}});
    }
    finish_run();
    EXPECT_EQ(expect_error("semaphore.double-signal").sides.at(2).queue, "graphics");
}

SCENARIO(Semaphore, AcquireWithOneThatIsSignaled) {
    VkSemaphore acquired = semaphore();
    run(graphics, {}, {.signals = {{acquired}}});
    vkDeviceWaitIdle(device);
    acquire(swapchain(), acquired);
    EXPECT_TRUE(expect_error("semaphore.double-signal").mentions("vkAcquireNextImageKHR-semaphore-01286"));
}

SCENARIO(Semaphore, AcquireWithOneWhoseWaitIsPending) {
    const Swapchain chain = swapchain();
    VkSemaphore acquired = semaphore();
    for (int frame = 0; frame < 2; ++frame) {
        acquire(chain, acquired);
        run(graphics, {}, {.waits = {{acquired}}});
    }
    finish_run();
    EXPECT_TRUE(expect_error("semaphore.double-signal").mentions("vkAcquireNextImageKHR-semaphore-01779"));
}

SCENARIO(Semaphore, TimelineValuesOutOfOrder, .apis = kBothApis) {
    const auto raise = [&](VkQueue queue, VkSemaphore target, uint64_t value) {
        submit(queue, {.signals = {{target, value}}});
    };
    const std::pair<const char*, std::function<void(VkSemaphore)>> programs[] = {
        {"the initial value", [&](auto frames) { raise(graphics, frames, 10); }},
        {"repeated", [&](auto frames) { raise(graphics, frames, 11), raise(graphics, frames, 11); }},
        {"falling", [&](auto frames) { raise(graphics, frames, 12), raise(graphics, frames, 11); }},
        {"two queues", [&](auto frames) { raise(graphics, frames, 11), raise(compute, frames, 12); }},
        {"one batch",
         [&](auto frames) {
             submit(graphics, {.signals = {{frames, 11}, {frames, 12}}});
         }},
        {"below the host's", [&](auto frames) { signal(frames, 12), raise(graphics, frames, 11); }},
        {"host repeats", [&](auto frames) { signal(frames, 11), signal(frames, 11); }},
        {"host overtakes", [&](auto frames) { raise(graphics, frames, 11), signal(frames, 12); }},
        {"host falls", [&](auto frames) { raise(graphics, frames, 12), wait(frames, 12), signal(frames, 11); }},
    };
    for (const auto& [name, program] : programs) {
        SCOPED_TRACE(name);
        program(named(timeline(10), "frames"));
        finish_run();
        EXPECT_NE(expect_error("semaphore.timeline-order").message.find("frames"), std::string::npos);
        restart();
    }
}

SCENARIO(Semaphore, UnorderedTimelineSignalsNameBothQueuesAndValues) {
    VkSemaphore frames = timeline();
    run(graphics, {}, {.signals = {{frames, 641}}});
    run(compute, {}, {.signals = {{frames, 642}}});
    const LoggedFinding finding = expect_error("semaphore.timeline-order");
    EXPECT_EQ(finding.sides.at(0).queue, "graphics");
    EXPECT_EQ(finding.sides.at(1).queue, "compute");
    EXPECT_NE(finding.message.find("641"), std::string::npos);
    EXPECT_NE(finding.message.find("642"), std::string::npos);
}

SCENARIO(Semaphore, HostSignalThatAFreeSignalMayOvertakeIsANote) {
    VkSemaphore frames = timeline();
    run(graphics, {}, {.signals = {{frames, 2}}});
    signal(frames, 1);
    expect_note("semaphore.timeline-order");
}

SCENARIO(SemaphoreLegal, SignalFromAnEarlierBatchOfTheCall, .apis = kBothApis) {
    VkSemaphore link = semaphore();
    submit_batches(graphics, {{.signals = {{link}}}, {.waits = {{link}}, .signals = {{link}}}, {.waits = {{link}}}});
}

SCENARIO(SemaphoreLegal, SignalFromASuboptimalAcquire) {
    VkSemaphore acquired = semaphore();
    gpu::fail_call("vkAcquireNextImageKHR", VK_SUBOPTIMAL_KHR);
    acquire(swapchain(), acquired);
    run(graphics, {}, {.waits = {{acquired}}});
}

SCENARIO(SemaphoreLegal, ReusedOnceItsWaitIsOrdered, .apis = kBothApis) {
    VkSemaphore there = semaphore();
    VkSemaphore back = semaphore();
    for (int frame = 0; frame < 3; ++frame) {
        run(compute, {}, {.signals = {{there}}});
        run(graphics, {}, {.waits = {{there}}});
        run(graphics, {}, {.signals = {{back}}});
        run(compute, {}, {.waits = {{back}}});
    }
    run(graphics, {}, {.signals = {{there}}});
    run(transfer, {}, {.waits = {{there}}});
    vkQueueWaitIdle(transfer);
    run(compute, {}, {.signals = {{there}}});
}

SCENARIO(SemaphoreLegal, WaitSubmittedLaterButOrderedFirst) {
    VkSemaphore ready = semaphore();
    VkSemaphore consumed = timeline();
    run(graphics, {}, {.signals = {{ready}}});
    run(graphics, {}, {.waits = {{consumed, 1}}, .signals = {{ready}}});
    run(compute, {}, {.waits = {{ready}}, .signals = {{consumed, 1}}});
    run(transfer, {}, {.waits = {{ready}}});
}

SCENARIO(SemaphoreLegal, SignalSubmittedLaterButOrderedFirst) {
    VkSemaphore ready = semaphore();
    VkSemaphore consumed = timeline();
    run(graphics, {}, {.waits = {{consumed, 1}}, .signals = {{ready}}});
    run(transfer, {}, {.signals = {{ready}}});
    run(compute, {}, {.waits = {{ready}}, .signals = {{consumed, 1}}});
    run(transfer, {}, {.waits = {{ready}}});
}

SCENARIO(SemaphoreLegal, GapsOldValuesAndValuesForBinaries, .apis = kBothApis) {
    VkSemaphore frames = timeline(5);
    VkSemaphore binary = semaphore();
    run(graphics, {}, {.waits = {{frames, 0}, {frames, 5}}, .signals = {{frames, 100}, {binary, 7}}});
    run(compute, {}, {.waits = {{frames, 50}, {binary, 9}}, .signals = {{frames, UINT64_MAX}, {binary, 3}}});
    run(transfer, {}, {.waits = {{frames, 6}}});
    wait(frames, UINT64_MAX);
    wait(frames, 1);
}

SCENARIO(SemaphoreLegal, HigherValueSubmittedFirstButOrderedLater) {
    VkSemaphore frames = timeline();
    run(graphics, {}, {.waits = {{frames, 2}}, .signals = {{frames, 3}}});
    run(compute, {}, {.waits = {{frames, 1}}, .signals = {{frames, 2}}});
    signal(frames, 1);
    wait(frames, 3);
    signal(frames, 4);
    EXPECT_TRUE(findings().empty());
}

SCENARIO(SemaphoreLegal, WaitBeforeAHigherSignal) {
    VkSemaphore frames = timeline();
    VkCommandBuffer waiter = run(graphics, {}, {.waits = {{frames, 1}}});
    VkCommandBuffer signaler = run(compute, {}, {.signals = {{frames, 2}}});
    vkQueueWaitIdle(graphics);
    rerecord(waiter);
    rerecord(signaler);
}

SCENARIO(SemaphoreLegal, OneThreadWaitsWhileAnotherPresentsAndSignals) {
    VkSemaphore frames = timeline();
    const Swapchain chain = swapchain();
    VkSemaphore acquired = semaphore();
    const std::jthread waiter = spawn("waiter", [&] { EXPECT_EQ(wait(frames, 1), VK_SUCCESS); });
    EXPECT_TRUE(gpu::wait_until_blocked());
    present(graphics, chain, {acquire(chain, acquired), {acquired}});
    signal(frames, 1);
}
