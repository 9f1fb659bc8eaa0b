// What proves that work has finished, and what does not. Recording a command buffer again is the probe.

#include "harness/scenario.h"

using namespace fencepost::test;
namespace gpu = fencepost::gpu;

namespace {

// Submits `work` to the graphics queue, and then does what may or may not show that it has finished.
struct Edge {
    const char* name;
    void (*program)(App& app, VkCommandBuffer work);
};

void wait_for_fence_after(App& app, VkQueue queue, Batch batch = {}) {
    batch.fence = app.fence();
    app.submit(queue, batch);
    app.wait(batch.fence);
}

void wait_for_bind(App& app, VkQueue queue, Batch batch = {}) {
    batch.fence = app.fence();
    app.bind_sparse(queue, batch);
    app.wait(batch.fence);
}

VkFence fenced(App& app, VkQueue queue, VkCommandBuffer work) {
    VkFence done = app.fence();
    app.submit(queue, work, done);
    return done;
}

VkSemaphore counted(App& app, VkCommandBuffer work, uint64_t value = 1) {
    VkSemaphore progress = app.timeline();
    app.submit(app.graphics, {.commands = {work}, .signals = {{progress, value}}});
    return progress;
}

void wait_for_any(App& app, const std::vector<VkFence>& fences) {
    check(vkWaitForFences(app.device, fences.size(), fences.data(), VK_FALSE, UINT64_MAX));
}

void wait_for_any_timeline(App& app, const std::vector<VkSemaphore>& timelines) {
    const std::vector<uint64_t> ones(timelines.size(), 1);
    const VkSemaphoreWaitInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,   nullptr,          VK_SEMAPHORE_WAIT_ANY_BIT,
                                   static_cast<uint32_t>(timelines.size()), timelines.data(), ones.data()};
    check(vkWaitSemaphores(app.device, &info, UINT64_MAX));
}

void poll_until(const std::function<bool()>& succeeds) {
    while (!succeeds()) std::this_thread::yield();
}

void poll_until_set(App& app, VkEvent event) {
    poll_until([&] { return vkGetEventStatus(app.device, event) == VK_EVENT_SET; });
}

VkQueryPool timestamp(App& app, VkQueue queue) {
    VkQueryPool pool = app.query_pool();
    app.run(queue,
            [&](auto commands) { vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0); });
    return pool;
}

VkResult read_query(App& app, VkQueryPool pool, VkQueryResultFlags flags, uint32_t query = 0) {
    uint32_t results[2]{};
    return vkGetQueryPoolResults(app.device, pool, query, 1, sizeof results, results, sizeof results, flags);
}

constexpr Edge kProofs[] = {
    {"its fence", [](App& app, VkCommandBuffer work) { app.wait(fenced(app, app.graphics, work)); }},
    {"its fence, polled",
     [](App& app, VkCommandBuffer work) {
         VkFence done = fenced(app, app.graphics, work);
         poll_until([&] { return vkGetFenceStatus(app.device, done) == VK_SUCCESS; });
     }},
    {"its fence, with timeout 0",
     [](App& app, VkCommandBuffer work) {
         VkFence done = fenced(app, app.graphics, work);
         poll_until([&] { return app.wait(done, 0) == VK_SUCCESS; });
     }},
    {"its fence, on another thread",
     [](App& app, VkCommandBuffer work) { spawn("waiter", [&] { app.wait(fenced(app, app.graphics, work)); }); }},
    {"any of two fences",
     [](App& app, VkCommandBuffer work) {
         wait_for_any(app, {app.fence(), fenced(app, app.graphics, work)});
     }},
    {"the fence of a later call with no batch",
     [](App& app, VkCommandBuffer work) {
         app.submit(app.graphics, work);
         VkFence later = app.fence();
         vkQueueSubmit(app.graphics, 0, nullptr, later);
         app.wait(later);
     }},
    {"a lower timeline value than it signals",
     [](App& app, VkCommandBuffer work) { app.wait(counted(app, work, 10), 4); }},
    {"a polled counter",
     [](App& app, VkCommandBuffer work) {
         VkSemaphore progress = counted(app, work);
         poll_until([&] { return app.counter(progress) == 1; });
     }},
    {"any of two timelines",
     [](App& app, VkCommandBuffer work) {
         wait_for_any_timeline(app, {app.timeline(), counted(app, work)});
     }},
    {"a later batch's signal",
     [](App& app, VkCommandBuffer work) {
         app.submit(app.graphics, work);
         app.wait(counted(app, app.record()), 1);
     }},
    {"a chain over three queues, with narrow masks",
     [](App& app, VkCommandBuffer work) {
         VkSemaphore link = app.semaphore();
         app.submit(app.compute, {.waits = {{counted(app, work), 1, VK_PIPELINE_STAGE_TRANSFER_BIT}}});
         app.submit(app.compute, {.signals = {{link, 0, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT}}});
         wait_for_fence_after(app, app.transfer, {.waits = {{link}}});
     }},
    {"a wait that was submitted before its signal",
     [](App& app, VkCommandBuffer work) {
         VkSemaphore progress = app.timeline();
         app.submit(app.compute, {.waits = {{progress, 1}}});
         app.submit(app.graphics, {.commands = {work}, .signals = {{progress, 1}}});
         vkQueueWaitIdle(app.compute);
     }},
    {"an idle device",
     [](App& app, VkCommandBuffer work) {
         app.submit(app.graphics, work);
         vkDeviceWaitIdle(app.device);
     }},
    {"a bind that awaited it",
     [](App& app, VkCommandBuffer work) {
         wait_for_bind(app, app.graphics, {.waits = {{counted(app, work), 1}}});
     }},
    {"an idle queue whose bind awaited it",
     [](App& app, VkCommandBuffer work) {
         app.bind_sparse(app.graphics2, {.waits = {{counted(app, work), 1}}});
         vkQueueWaitIdle(app.graphics2);
     }},
    {"a bind's fence, after its signal",
     [](App& app, VkCommandBuffer work) {
         counted(app, work);
         wait_for_bind(app, app.graphics);
     }},
    {"a submit's fence, after the signal of a bind that awaited it",
     [](App& app, VkCommandBuffer work) {
         app.bind_sparse(app.graphics2, {.waits = {{counted(app, work), 1}}, .signals = {{app.semaphore()}}});
         wait_for_fence_after(app, app.graphics2);
     }},
    {"an event set at its end",
     [](App& app, VkCommandBuffer work) {
         VkEvent done = app.event();
         app.submit(app.graphics, app.rerecord(work, [&](auto commands) { app.set_event(commands, done); }));
         poll_until_set(app, done);
     }},
    {"an event reset by later work",
     [](App& app, VkCommandBuffer work) {
         VkEvent busy = app.event();
         vkSetEvent(app.device, busy);
         app.submit(app.graphics, work);
         app.run(app.graphics, [&](auto commands) { app.reset_event(commands, busy); });
         poll_until([&] { return vkGetEventStatus(app.device, busy) == VK_EVENT_RESET; });
     }},
    {"a later query, awaited",
     [](App& app, VkCommandBuffer work) {
         app.submit(app.graphics, work);
         check(read_query(app, timestamp(app, app.graphics), VK_QUERY_RESULT_WAIT_BIT));
     }},
    {"its own query, polled",
     [](App& app, VkCommandBuffer work) {
         VkQueryPool pool = app.query_pool();
         app.submit(app.graphics, app.rerecord(work, [&](auto commands) {
             vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
         }));
         poll_until([&] { return read_query(app, pool, VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) == VK_SUCCESS; });
     }},
};

constexpr Edge kNonProofs[] = {
    {"the GPU being done",
     [](App& app, VkCommandBuffer work) {
         fenced(app, app.graphics, work);
         gpu::finish();
     }},
    {"an earlier fence",
     [](App& app, VkCommandBuffer work) {
         VkFence earlier = fenced(app, app.graphics, app.record());
         app.submit(app.graphics, work);
         app.wait(earlier);
     }},
    {"a later submit on another queue",
     [](App& app, VkCommandBuffer work) {
         app.submit(app.graphics, work);
         wait_for_fence_after(app, app.graphics2);
         vkQueueWaitIdle(app.graphics2);
     }},
    {"a timeout",
     [](App& app, VkCommandBuffer work) {
         gpu::fail_call("vkWaitForFences", VK_TIMEOUT);
         app.wait(fenced(app, app.graphics, work), 1000);
     }},
    {"a fence that is not ready",
     [](App& app, VkCommandBuffer work) {
         gpu::fail_call("vkGetFenceStatus", VK_NOT_READY);
         vkGetFenceStatus(app.device, fenced(app, app.graphics, work));
     }},
    {"an idle wait that failed",
     [](App& app, VkCommandBuffer work) {
         app.submit(app.graphics, work);
         gpu::fail_call("vkQueueWaitIdle", VK_ERROR_OUT_OF_HOST_MEMORY);
         vkQueueWaitIdle(app.graphics);
     }},
    {"the other of two fences",
     [](App& app, VkCommandBuffer work) {
         gpu::set_progress(gpu::Progress::Paused);
         wait_for_any(app, {fenced(app, app.graphics, work), app.fence(true)});
         gpu::set_progress(gpu::Progress::Late);
     }},
    {"the previous timeline value",
     [](App& app, VkCommandBuffer work) {
         VkSemaphore progress = counted(app, app.record());
         app.submit(app.graphics, {.commands = {work}, .signals = {{progress, 2}}});
         app.wait(progress, 1);
     }},
    {"a wait that the initial value satisfies",
     [](App& app, VkCommandBuffer work) { wait_for_fence_after(app, app.compute, {.waits = {{counted(app, work)}}}); }},
    {"the signal that it waits for",
     [](App& app, VkCommandBuffer work) {
         VkSemaphore progress = app.timeline();
         app.submit(app.graphics, {.commands = {work}, .waits = {{progress, 1}}});
         app.signal(progress, 1);
         app.wait(progress, 1);
     }},
    {"a later bind's fence",
     [](App& app, VkCommandBuffer work) {
         app.submit(app.graphics, work);
         wait_for_bind(app, app.graphics);
     }},
    {"an event that the host had set",
     [](App& app, VkCommandBuffer work) {
         VkEvent done = app.event();
         vkSetEvent(app.device, done);
         app.submit(app.graphics, app.rerecord(work, [&](auto commands) { app.set_event(commands, done); }));
         poll_until_set(app, done);
     }},
    {"an event set in its middle",
     [](App& app, VkCommandBuffer work) {
         VkEvent halfway = app.event();
         const Buffer target = app.buffer();
         app.submit(app.graphics, app.rerecord(work, [&](auto commands) {
             app.set_event(commands, halfway);
             app.fill(commands, target);
         }));
         poll_until_set(app, halfway);
     }},
    {"an earlier query",
     [](App& app, VkCommandBuffer work) {
         VkQueryPool pool = timestamp(app, app.graphics);
         app.submit(app.graphics, work);
         check(read_query(app, pool, VK_QUERY_RESULT_WAIT_BIT));
     }},
    {"an earlier query of the same pool",
     [](App& app, VkCommandBuffer work) {
         VkQueryPool pool = app.query_pool(2);
         for (const uint32_t query : {0, 1}) {
             app.submit(app.graphics, app.rerecord(query == 0 ? app.command_buffer() : work, [&](auto commands) {
                 vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
             }));
         }
         check(read_query(app, pool, VK_QUERY_RESULT_WAIT_BIT));
     }},
    {"a query on another queue",
     [](App& app, VkCommandBuffer work) {
         app.submit(app.graphics, work);
         check(read_query(app, timestamp(app, app.compute), VK_QUERY_RESULT_WAIT_BIT));
     }},
};

}  // namespace

SCENARIO(OrderingLegal, ProofsOfCompletion, .apis = kBothApis) {
    for (const Edge& edge : kProofs) {
        SCOPED_TRACE(edge.name);
        VkCommandBuffer work = record();
        edge.program(*this, work);
        rerecord(work);
        finish_run();
        expect_silent();
        restart();
    }
}

SCENARIO(Ordering, WhatProvesNothing) {
    for (const Edge& edge : kNonProofs) {
        SCOPED_TRACE(edge.name);
        VkCommandBuffer work = record();
        edge.program(*this, work);
        expect_silent();
        rerecord(work);
        finish_run();
        expect_error("command-buffer.reset-in-use");
        restart();
    }
}

SCENARIO(OrderingLegal, AHostSignalCarriesWhatTheHostHasSeen) {
    const Buffer shared = buffer();
    VkSemaphore gate = timeline();
    run(graphics2, [&](auto commands) { fill(commands, shared); }, {.waits = {{gate, 1}}});
    run(graphics, [&](auto commands) { fill(commands, shared); });
    vkQueueWaitIdle(graphics);
    signal(gate, 1);
}

SCENARIO(Ordering, AHeldBatchIsJudgedWhenItIsReleased) {
    const Buffer shared = buffer();
    VkSemaphore gate = timeline();
    run(graphics2, [&](auto commands) { fill(commands, shared); }, {.waits = {{gate, 1}}});
    run(graphics, [&](auto commands) { fill(commands, shared); });
    expect_silent();
    signal(gate, 1);
    expect_error("memory.cross-queue-race");
}

SCENARIO(Ordering, ABindsWaitDoesNotHoldBackLaterSubmits) {
    const Buffer shared = buffer();
    VkSemaphore filled = semaphore();
    run(graphics2, [&](auto commands) { fill(commands, shared); }, {.signals = {{filled}}});
    bind_sparse(graphics, {.waits = {{filled}}});
    run(graphics, [&](auto commands) { fill(commands, shared); });
    expect_error("memory.cross-queue-race");
}

SCENARIO(OrderingLegal, TheSignalIsSeenBeforeItsSubmitReturns, .speeds = kImmediate) {
    VkSemaphore progress = timeline();
    const Buffer target = buffer();
    VkCommandBuffer work = record([&](auto commands) { fill(commands, target); });
    gpu::Gate gate("vkQueueSubmit", gpu::Gate::When::AfterEffect);
    const std::jthread submitter = spawn("submitter", [&] { submit(graphics, {{work}, {}, {{progress, 1}}}); });
    EXPECT_TRUE(gate.wait_until_reached());
    wait(progress, 1);
    destroy(target.handle);
    gate.release();
}

SCENARIO(OrderingLegal, TwoThreadsSeeOneValueAndOneDestroysAtOnce) {
    VkSemaphore progress = timeline();
    const Buffer target = buffer();
    run(graphics, [&](auto commands) { fill(commands, target); }, {.signals = {{progress, 10}}});
    gpu::Gate gate("vkWaitSemaphores", gpu::Gate::When::AfterEffect);
    const std::jthread other = spawn("other", [&] { wait(progress, 10); });
    EXPECT_TRUE(gate.wait_until_reached());
    EXPECT_EQ(counter(progress), 10U);
    destroy(target.handle);
    gate.release();
}

SCENARIO(Ordering, ASlowWaiterDoesNotProveTheFencesNextUse) {
    VkFence done = fenced(*this, graphics, record());
    gpu::Gate gate("vkWaitForFences", gpu::Gate::When::AfterEffect);
    std::jthread slow = spawn("slow", [&] { wait(done); });
    EXPECT_TRUE(gate.wait_until_reached());
    VkCommandBuffer next = run(graphics, {});
    gate.release();
    slow.join();
    rerecord(next);
    expect_error("command-buffer.reset-in-use");
}

SCENARIO(OrderingLegal, AFenceWaitBeginsBeforeItsSubmit, .settings = {{"disable", "thread"}}) {
    VkFence done = fence();
    std::jthread waiter = spawn("waiter", [&] { wait(done); });
    EXPECT_TRUE(gpu::wait_until_blocked());
    VkCommandBuffer work = run(graphics, {}, {.fence = done});
    waiter.join();
    rerecord(work);
}

SCENARIO(OrderingLegal, AFailedSubmitLeavesNoTrace, .apis = kBothApis) {
    VkSemaphore before = semaphore();
    VkSemaphore progress = timeline();
    VkEvent flag = event();
    VkCommandBuffer work = record(
        [&](auto commands) {
            set_event(commands, flag);
            wait_event(commands, flag);
        },
        {.flags = kOneTime});
    const Batch batch{{work}, {{before}}, {{semaphore()}, {progress, 1}}, fence()};
    submit(compute, {.signals = {{before}}});
    gpu::fail_call(api == Api::Sync1 ? "vkQueueSubmit" : "vkQueueSubmit2", VK_ERROR_OUT_OF_DEVICE_MEMORY);
    EXPECT_EQ(submit(graphics, batch), VK_ERROR_OUT_OF_DEVICE_MEMORY);
    EXPECT_EQ(submit(graphics, batch), VK_SUCCESS);
    wait(progress, 1);
    rerecord(work);
}

SCENARIO(OrderingLegal, AFailedHostSignalIsRetried) {
    VkSemaphore gate = timeline();
    run(graphics, {}, {.waits = {{gate, 1}}});
    gpu::fail_call("vkSignalSemaphore", VK_ERROR_OUT_OF_HOST_MEMORY);
    EXPECT_EQ(signal(gate, 1), VK_ERROR_OUT_OF_HOST_MEMORY);
    EXPECT_EQ(signal(gate, 1), VK_SUCCESS);
}

SCENARIO(Ordering, DeviceLossEndsAllWork, .speeds = kPaused) {
    VkSemaphore gate = timeline();
    VkSemaphore link = semaphore();
    VkFence done = fence();
    const Buffer target = buffer();
    VkCommandBuffer work = run(graphics, [&](auto commands) { fill(commands, target); }, {{}, {}, {{link}}, done});
    VkCommandBuffer held = run(compute, {}, {.waits = {{gate, 1}}});
    gpu::lose_device(device);
    EXPECT_EQ(wait(done), VK_ERROR_DEVICE_LOST);
    reset(done);
    rerecord(held);
    EXPECT_EQ(submit(graphics, {{work}, {}, {{link}}, done}), VK_ERROR_DEVICE_LOST);
    destroy(target.handle);
    finish_run();
    expect_warning("hang.device-lost");
}
