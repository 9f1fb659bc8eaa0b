// The fence.* rules.

#include "harness/scenario.h"

using namespace fencepost::test;
namespace gpu = fencepost::gpu;

SCENARIO(Fence, ResetWhilePending, .apis = kBothApis) {
    VkFence done = named(fence(), "frame[1]");
    spawn("submitter", [&] { run(graphics, {}, {.fence = done}); });
    spawn("recycler", [&] { vkResetFences(device, 1, &done); });
    const int reset_line = __LINE__ - 1;
    const LoggedFinding finding = expect_error("fence.reset-in-use");
    EXPECT_EQ(finding.vuids, std::vector<std::string>{"VUID-vkResetFences-pFences-01123"});
    EXPECT_NE(finding.message.find("frame[1]"), std::string::npos);
    ASSERT_EQ(finding.sides.size(), 2U);
    EXPECT_EQ(finding.sides[1].command, "vkResetFences");
    EXPECT_EQ(finding.sides[1].thread, "recycler");
    EXPECT_EQ(finding.sides[1].stack.at(0).line, reset_line);
    EXPECT_EQ(finding.sides[0].command, api == Api::Sync1 ? "vkQueueSubmit" : "vkQueueSubmit2");
    EXPECT_EQ(finding.sides[0].thread, "submitter");
    EXPECT_EQ(finding.sides[0].queue, "graphics");
}

SCENARIO(Fence, WaitedForTheWrongFrame) {
    VkFence first = named(fence(), "frame[0]");
    VkFence second = named(fence(), "frame[1]");
    VkCommandPool pool = command_pool();
    run(graphics, {}, {.fence = first});
    submit(graphics, record({}, {.pool = pool}), second);
    wait(first);
    vkResetCommandPool(device, pool, 0);
    reset(second);
    for (const LoggedFinding& finding :
         expect_findings({error("command-buffer.reset-in-use"), error("fence.reset-in-use")})) {
        EXPECT_TRUE(finding.mentions("frame[0]"));
        EXPECT_TRUE(finding.mentions("frame[1]"));
    }
}

SCENARIO(Fence, AnEarlyResetStillLetsTheFenceBeUsed) {
    VkFence done = fence();
    run(graphics, {}, {.fence = done});
    reset(done);
    VkCommandBuffer commands = run(graphics, {}, {.fence = done});
    wait(done);
    rerecord(commands);
    finish_run();
    expect_error("fence.reset-in-use");
}

SCENARIO(Fence, ResetAfterOnlyAnEarlierBatchWasSeen) {
    VkFence done = fence();
    VkSemaphore progress = timeline();
    submit_batches(graphics, {{.signals = {{progress, 1}}}, {.commands = {record()}, .fence = done}});
    wait(progress, 1);
    reset(done);
    EXPECT_TRUE(expect_error("fence.reset-in-use").mentions("nor any other on that queue"));
}

SCENARIO(Fence, IdleDoesNotCoverAnAcquire) {
    VkFence acquired = fence();
    acquire(swapchain(), VK_NULL_HANDLE, acquired);
    vkDeviceWaitIdle(device);
    reset(acquired);
    EXPECT_TRUE(expect_error("fence.reset-in-use").mentions("vkAcquireNextImageKHR"));
}

SCENARIO(Fence, SubmittedAsCreatedSignaled, .apis = kBothApis) {
    run(graphics, {}, {.fence = named(fence(true), "frame[0]")});
    finish_run();
    const LoggedFinding finding = expect_error("fence.submit-signaled");
    EXPECT_TRUE(finding.mentions("frame[0]"));
    EXPECT_TRUE(finding.mentions(api == Api::Sync1 ? "vkQueueSubmit-fence-00063" : "vkQueueSubmit2-fence-04894"));
}

SCENARIO(Fence, NotResetBetweenFrames) {
    VkFence done = fence();
    VkCommandBuffer commands = record();
    for (int frame = 0; frame < 4; ++frame) {
        submit(graphics, commands, done);
        wait(done);
        rerecord(commands);
    }
    finish_run();
    expect_error("fence.submit-signaled");
}

SCENARIO(Fence, SubmittedTwice, .apis = kBothApis) {
    VkFence done = named(fence(), "frame[0]");
    run(graphics, {}, {.fence = done});
    run(compute, {}, {.fence = done});
    finish_run();
    const LoggedFinding finding = expect_error("fence.submit-in-use");
    EXPECT_TRUE(finding.mentions(api == Api::Sync1 ? "vkQueueSubmit-fence-00064" : "vkQueueSubmit2-fence-04895"));
    ASSERT_EQ(finding.sides.size(), 2U);
    EXPECT_EQ(finding.sides[1].queue, "compute");
    EXPECT_EQ(finding.sides[0].queue, "graphics");
}

SCENARIO(Fence, EveryCallThatTakesOneChecksIt) {
    struct Use {
        const char* if_signaled;
        const char* if_pending;
        std::function<void(VkFence)> call;
    };
    const Use uses[] = {{"VUID-vkQueueBindSparse-fence-01113", "VUID-vkQueueBindSparse-fence-01114",
                         [&](VkFence used) { bind_sparse(graphics, {.fence = used}); }},
                        {"VUID-vkAcquireNextImageKHR-fence-01287", "VUID-vkAcquireNextImageKHR-fence-10066",
                         [&](VkFence used) { acquire(swapchain(), VK_NULL_HANDLE, used); }},
                        {"pFences-07758", "pFences-07759", [&](VkFence used) {
                             const Swapchain chain = swapchain();
                             VkSemaphore acquired = semaphore();
                             present(graphics, chain, {acquire(chain, acquired), {acquired}, used});
                         }}};
    for (const Use& use : uses) {
        use.call(fence(true));
        EXPECT_TRUE(expect_error("fence.submit-signaled").mentions(use.if_signaled)) << use.if_signaled;
        restart();
        VkFence pending = fence();
        run(compute, {}, {.fence = pending});
        use.call(pending);
        EXPECT_TRUE(expect_error("fence.submit-in-use").mentions(use.if_pending)) << use.if_pending;
        restart();
    }
}

SCENARIO(FenceLegal, ResetAndPolledWithoutASubmit) {
    for (const bool signaled : {false, true}) {
        VkFence idle = fence(signaled);
        reset(idle);
        reset(idle);
        EXPECT_EQ(vkGetFenceStatus(device, idle), VK_NOT_READY);
        EXPECT_EQ(wait(idle, 0), VK_TIMEOUT);
    }
}

SCENARIO(FenceLegal, ResetOnceSomethingLaterWasSeen, .apis = kBothApis) {
    VkFence done = fence();
    VkSemaphore progress = timeline();
    const std::function<void()> proofs[] = {
        [&] { vkQueueWaitIdle(graphics); },
        [&] { vkDeviceWaitIdle(device); },
        [&] {
            VkFence later = fence();
            submit(graphics, Batch{.fence = later});
            wait(later);
        },
        [&] {
            submit(graphics, {.signals = {{progress, 1}}});
            submit(compute, {.waits = {{progress, 1}}});
            vkQueueWaitIdle(compute);
        },
    };
    for (const auto& proof : proofs) {
        run(graphics, {}, {.fence = done});
        proof();
        reset(done);
    }
}

SCENARIO(FenceLegal, ResetOnceTheCallsLastSemaphoreWasSeen, .apis = kBothApis) {
    VkFence done = fence();
    VkSemaphore progress = timeline();
    run(graphics, {}, {.signals = {{progress, 1}}, .fence = done});
    wait(progress, 1);
    reset(done);
}

SCENARIO(FenceLegal, ReusedAfterACallThatFailed) {
    VkFence done = fence();
    gpu::fail_call("vkQueueSubmit", VK_ERROR_OUT_OF_DEVICE_MEMORY);
    EXPECT_EQ(submit(graphics, Batch{.fence = done}), VK_ERROR_OUT_OF_DEVICE_MEMORY);
    gpu::fail_call("vkQueueBindSparse", VK_ERROR_OUT_OF_HOST_MEMORY);
    EXPECT_EQ(bind_sparse(graphics, {.fence = done}), VK_ERROR_OUT_OF_HOST_MEMORY);
    const Swapchain chain = swapchain();
    VkSemaphore acquired = semaphore();
    for (const VkResult failure : {VK_TIMEOUT, VK_NOT_READY, VK_ERROR_OUT_OF_DATE_KHR}) {
        uint32_t index = 0;
        gpu::fail_call("vkAcquireNextImageKHR", failure);
        EXPECT_EQ(vkAcquireNextImageKHR(device, chain, 1, acquired, done, &index), failure);
    }
    run(graphics, {}, {.signals = {{acquired}}, .fence = done});
    wait(done);
}
