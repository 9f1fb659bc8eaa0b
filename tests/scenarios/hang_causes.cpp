// Each kind of hang is traced to its root.

#include "hang_support.h"

using namespace fencepost::test;
using namespace std::chrono_literals;
namespace gpu = fencepost::gpu;

namespace {

// The value of one field in a thread's row of the table.
std::string thread_field(const LoggedFinding& finding, const std::string& thread, const std::string& field) {
    for (int row = 0;; ++row) {
        const std::string prefix = "/threads/" + std::to_string(row);
        const auto name = finding.fields.find(prefix + "/last_call/thread");
        if (name == finding.fields.end()) return "no such thread";
        if (name->second != thread) continue;
        const auto value = finding.fields.find(prefix + field);
        return value == finding.fields.end() ? "" : value->second;
    }
}

}  // namespace

SCENARIO(HangDeadlock, TwoQueuesAreReportedByTheSubmitThatClosesTheCycle, .settings = kNoWatchdog, .apis = kBothApis) {
    VkSemaphore drawn = named(timeline(), "drawn");
    VkSemaphore culled = named(timeline(), "culled");
    submit(graphics, {.waits = {{culled, 1}}, .signals = {{drawn, 1}}});
    expect_silent();
    submit(compute, {.waits = {{drawn, 1}}, .signals = {{culled, 1}}});
    const LoggedFinding finding = expect_error("hang.deadlock");
    EXPECT_TRUE(says(finding, "drawn") && says(finding, "culled"));
    for (const char* queue : {"graphics", "compute"}) {
        EXPECT_GT(std::ranges::count(finding.sides, queue, &LoggedSide::queue), 0) << queue;
    }
}

SCENARIO(HangDeadlock, ThreeQueuesAndABystander) {
    const VkSemaphore links[] = {timeline(), timeline(), timeline()};
    submit(graphics2, {.waits = {{links[0], 1}}});
    submit(graphics, {.waits = {{links[0], 1}}, .signals = {{links[1], 1}}});
    submit(compute, {.waits = {{links[1], 1}}});
    submit(compute, {.signals = {{links[2], 1}}});
    expect_silent();
    submit(transfer, {.waits = {{links[2], 1}}, .signals = {{links[0], 1}}});
    submit(graphics, {.waits = {{links[2], 1}}});
    EXPECT_EQ(std::ranges::count(expect_error("hang.deadlock").sides, "graphics2", &LoggedSide::queue), 0);
}

SCENARIO(HangDeadlock, ACycleBehindAWaitForTheHost) {
    VkSemaphore start = timeline();
    VkSemaphore frames = timeline();
    submit(graphics, {.waits = {{start, 1}}});
    submit(graphics, {.waits = {{frames, 1}}, .signals = {{frames, 1}}});
    signal(start, 1);
    expect_error("hang.deadlock");
}

SCENARIO(HangDeadlock, ABatchWaitsForItsOwnSignal) {
    VkSemaphore frames = timeline();
    submit(graphics, {.waits = {{frames, 1}}, .signals = {{frames, 1}}});
    expect_error("hang.deadlock");
}

SCENARIO(HangDeadlock, AWaitBlocksItsOwnSignalAndIsReportedOnce, .settings = kImpatient) {
    VkSemaphore upload = named(timeline(), "upload");
    submit(graphics, {.waits = {{upload, 1}}});
    submit(graphics, {.signals = {{upload, 1}}});
    EXPECT_TRUE(says(expect_error("hang.deadlock"), "upload"));
    const auto stuck = spawn("render", [&] { vkQueueWaitIdle(graphics); });
    EXPECT_TRUE(gpu::wait_until_blocked());
    std::this_thread::sleep_for(kSeveralImpatientTimeouts);
    expect_error("hang.deadlock");
    gpu::drain();
}

SCENARIO(HangDeadlockLegal, AHostSignalCanFreeALowerValue) {
    VkSemaphore drawn = timeline();
    VkSemaphore culled = timeline();
    submit(graphics, {.waits = {{culled, 1}}, .signals = {{drawn, 1}}});
    submit(compute, {.waits = {{drawn, 1}}, .signals = {{culled, 2}}});
    signal(culled, 1);
    EXPECT_EQ(wait(culled, 2), VK_SUCCESS);
}

SCENARIO(HangDeadlockLegal, AnotherApiCanFreeASharedTimeline) {
    VkSemaphore shared = timeline();
    const VkSemaphoreGetFdInfoKHR info{VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, nullptr, shared,
                                       VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT};
    int fd = -1;
    check(proc<PFN_vkGetSemaphoreFdKHR>("vkGetSemaphoreFdKHR")(device, &info, &fd));
    gpu::close_descriptor(fd);
    submit(graphics, {.waits = {{shared, 1}}, .signals = {{shared, 2}}});
    gpu::signal_externally(shared, 1);
    EXPECT_EQ(wait(shared, 2), VK_SUCCESS);
}

SCENARIO(HangDeadlockLegal, QueuesPlayPingPongAheadOfTheirSignals) {
    VkSemaphore ball = timeline();
    for (uint64_t value = 1; value < 100; value += 2) {
        submit(graphics, {.waits = {{ball, value}}, .signals = {{ball, value + 1}}});
    }
    for (uint64_t value = 0; value < 100; value += 2) {
        submit(compute, {.waits = {{ball, value}}, .signals = {{ball, value + 1}}});
    }
    EXPECT_EQ(vkQueueWaitIdle(graphics), VK_SUCCESS);
}

SCENARIO(HangDeadlockLegal, WaitBeforeAHigherSignal) {
    VkSemaphore upload = timeline();
    submit(graphics, {.waits = {{upload, 1}}});
    submit(compute, {.signals = {{upload, 2}}});
    EXPECT_EQ(vkQueueWaitIdle(graphics), VK_SUCCESS);
}

SCENARIO(HangDeadlock, AnEndlessWaitBehindAnEventThatNothingSets, .settings = kImpatient) {
    gpu::set_real_blocking(true);
    VkEvent flag = named(event(), "shadow-done");
    VkFence done = fence();
    run(graphics, [&](auto commands) { wait_event(commands, flag); }, {.fence = done});
    const auto stuck = spawn("render", [&] { wait(done); });
    const LoggedFinding finding = await_finding("hang.deadlock");
    gpu::drain();
    EXPECT_TRUE(says(finding, "shadow-done"));
    EXPECT_TRUE(has_link(finding, "vkWaitForFences") && has_link(finding, "vkCmdWaitEvents"));
    expect_findings({error("event.wait-never-set"), error("hang.deadlock")});
}

SCENARIO(HangDeadlock, AnEndlessWaitBehindABinaryWaitWithNoSignal, .settings = kImpatient) {
    gpu::set_real_blocking(true);
    VkFence done = fence();
    submit(graphics, {.waits = {{named(semaphore(), "acquired")}}, .fence = done});
    const auto stuck = spawn("render", [&] { wait(done); });
    EXPECT_TRUE(says(await_finding("hang.deadlock"), "acquired"));
    gpu::drain();
    expect_findings({error("semaphore.wait-without-signal"), error("hang.deadlock")});
}

SCENARIO(HangStall, AFiniteWaitBehindAnEventThatNothingSets, .settings = kImpatient) {
    gpu::set_real_blocking(true);
    VkEvent flag = named(event(), "from-host");
    VkFence done = fence();
    run(graphics, [&](auto commands) { wait_event(commands, flag, VK_PIPELINE_STAGE_HOST_BIT); }, {.fence = done});
    const auto stuck = spawn("render", [&] { wait(done, 60'000 * kMillisecondNs); });
    EXPECT_TRUE(says(await_finding("hang.stall"), "from-host"));
    gpu::drain();
}

SCENARIO(HangStall, AFenceResetAndNeverSubmitted, .settings = kImpatient) {
    VkFence done = named(fence(), "frame[0]");
    const Swapchain chain = swapchain();
    submit(graphics, {.fence = done});
    insert_label(graphics, "frame_end");
    insert_label(graphics, "frame_end");
    const int reset_line = __LINE__ + 3;
    auto stuck = spawn("render", [&] {
        wait(done);
        vkResetFences(device, 1, &done);
        gpu::make_out_of_date(chain);
        uint32_t image = 0;
        vkAcquireNextImageKHR(device, chain, UINT64_MAX, semaphore(), VK_NULL_HANDLE, &image);
        insert_label(graphics, "frame_end");
        EXPECT_EQ(wait(done), VK_SUCCESS);
    });
    const LoggedFinding finding = await_finding("hang.stall");
    std::this_thread::sleep_for(kSeveralImpatientTimeouts);
    expect_warning("hang.stall");
    gpu::signal_externally(done);
    stuck.join();

    expect_findings({warning("hang.stall"), note("hang.ended")});
    EXPECT_TRUE(says(finding, "frame[0]") && says(finding, "never submitted"));
    ASSERT_EQ(finding.sides.size(), 3U);
    EXPECT_EQ(finding.sides[0].command, "vkWaitForFences");
    EXPECT_EQ(finding.sides[0].thread, "render");
    EXPECT_EQ(finding.sides[1].command, "vkAcquireNextImageKHR");
    EXPECT_EQ(finding.sides[2].command, "vkResetFences");
    EXPECT_EQ(finding.sides[2].stack.at(0).line, reset_line);
    EXPECT_EQ(finding.fields.at("/sides/2/frame"), "2");
}

SCENARIO(HangStall, ATimelineValueThatNobodySignalsTwoQueuesAway, .settings = kImpatient) {
    VkSemaphore upload = named(timeline(), "upload");
    VkSemaphore culled = named(timeline(), "culled");
    VkFence done = fence();
    submit(transfer, {.signals = {{upload, 7}}});
    begin_label(compute, "Cull");
    submit(compute, {.waits = {{upload, 8}}, .signals = {{culled, 1}}});
    end_label(compute);
    submit(graphics, {.waits = {{culled, 1}}});
    submit(graphics, {.fence = done});
    const auto stuck = spawn("render", [&] { wait(done); });
    const LoggedFinding finding = await_finding("hang.stall");
    wait(upload, 7);
    signal(upload, 8);

    expect_warning("hang.stall");
    for (const char* text : {"culled", "upload", "to reach 8", "is 7"}) EXPECT_TRUE(says(finding, text)) << text;
    const auto link = std::ranges::find(finding.sides, "compute", &LoggedSide::queue);
    ASSERT_NE(link, finding.sides.end());
    EXPECT_EQ(link->submit, 2U);
    EXPECT_EQ(link->labels, std::vector<std::string>{"Cull"});
    EXPECT_FALSE(link->stack.empty());
}

SCENARIO(HangStall, IdleWaits, .settings = kImpatient, .speeds = kLate) {
    for (const bool whole_device : {false, true}) {
        restart();
        VkSemaphore upload = named(timeline(), "upload");
        submit(graphics, Batch{});
        submit(compute, {.waits = {{upload, 1}}});
        const auto stuck = spawn("render", [&] { whole_device ? vkDeviceWaitIdle(device) : vkQueueWaitIdle(compute); });
        const LoggedFinding finding = await_finding("hang.stall");
        signal(upload, 1);
        expect_warning("hang.stall");
        EXPECT_TRUE(has_link(finding, whole_device ? "vkDeviceWaitIdle" : "vkQueueWaitIdle"));
        EXPECT_TRUE(says(finding, "upload"));
    }
}

SCENARIO(HangStall, AWaitForSeveralFencesBlamesTheUnsubmittedOne, .settings = kImpatient) {
    const VkFence fences[] = {named(fence(), "submitted"), named(fence(), "forgotten")};
    submit(graphics, {.fence = fences[0]});
    const auto stuck = spawn("render", [&] { vkWaitForFences(device, 2, fences, VK_TRUE, UINT64_MAX); });
    EXPECT_TRUE(says(await_finding("hang.stall"), "forgotten"));
    gpu::signal_externally(fences[1]);
    expect_warning("hang.stall");
}

SCENARIO(HangStall, LoopsOfTimeoutsAndPollsKeepTheirResults, .settings = kImpatient, .speeds = kImmediate) {
    VkFence done = VK_NULL_HANDLE;
    VkFence other = VK_NULL_HANDLE;
    VkSemaphore upload = VK_NULL_HANDLE;
    VkEvent flag = VK_NULL_HANDLE;
    const std::pair<const char*, std::function<bool()>> loops[] = {
        {"vkWaitForFences", [&] { return wait(done, 10 * kMillisecondNs) == VK_TIMEOUT; }},
        {"vkWaitForFences", [&] { return wait(done, 0) == VK_TIMEOUT; }},
        {"vkGetFenceStatus", [&] { return vkGetFenceStatus(device, done) == VK_NOT_READY; }},
        {"vkGetFenceStatus", [&] { return vkGetFenceStatus(device, other) != vkGetFenceStatus(device, done); }},
        {"vkWaitSemaphores", [&] { return wait(upload, 2, kMillisecondNs) == VK_TIMEOUT; }},
        {"vkGetSemaphoreCounterValue", [&] { return counter(upload) == 0; }},
        {"vkGetEventStatus", [&] { return vkGetEventStatus(device, flag) == VK_EVENT_RESET; }},
    };
    for (const auto& [command, fails] : loops) {
        SCOPED_TRACE(command);
        restart();
        done = fence();
        other = fence(true);
        upload = timeline();
        flag = event();
        run(graphics, [&](auto commands) { set_event(commands, flag); },
            {.waits = {{upload, 1}}, .signals = {{upload, 2}}, .fence = done});
        const auto deadline = std::chrono::steady_clock::now() + gpu::kPatience;
        while (findings().empty() && std::chrono::steady_clock::now() < deadline) {
            ASSERT_TRUE(fails());
            std::this_thread::sleep_for(1ms);
        }
        signal(upload, 1);
        EXPECT_FALSE(fails());
        const auto found = expect_findings({warning("hang.stall"), note("hang.ended")});
        EXPECT_TRUE(has_link(found[0], command));
        EXPECT_TRUE(says(found[0], "to reach 1"));
    }
}

SCENARIO(HangStall, AnotherThreadsFramesDoNotHideIt, .settings = kImpatient) {
    VkFence forgotten = named(fence(), "forgotten");
    VkFence done = fence();
    const auto stuck = spawn("loader", [&] { wait(forgotten); });
    const auto busy = spawn("render", [&, deadline = std::chrono::steady_clock::now() + gpu::kPatience] {
        while (findings().empty() && std::chrono::steady_clock::now() < deadline) {
            submit(graphics, {.fence = done});
            wait(done);
            reset(done);
            std::this_thread::sleep_for(1ms);
        }
    });
    EXPECT_TRUE(says(await_finding("hang.stall"), "forgotten"));
    gpu::signal_externally(forgotten);
}

SCENARIO(HangStall, TwoRootsAreTwoReports, .settings = kImpatient, .speeds = kImmediate) {
    VkFence done = fence();
    VkSemaphore upload = timeline();
    submit(graphics, {.waits = {{upload, 1}}});
    const auto first = spawn("loader", [&] { wait(done); });
    const auto second = spawn("render", [&] { vkQueueWaitIdle(graphics); });
    EXPECT_TRUE(eventually([&] { return findings().size() == 2; }));
    signal(upload, 1);
    gpu::signal_externally(done);
    expect_findings({warning("hang.stall"), warning("hang.stall")});
}

SCENARIO(HangStall, TwoThreadsBehindOneRootAreOneReport, .settings = kImpatient, .speeds = kImmediate) {
    VkSemaphore upload = timeline();
    VkFence done = fence();
    submit(graphics, {.waits = {{upload, 1}}, .fence = done});
    const auto first = spawn("render", [&] { wait(done); });
    const auto second = spawn("resize", [&] { vkQueueWaitIdle(graphics); });
    await_finding("hang.stall");
    std::this_thread::sleep_for(kSeveralImpatientTimeouts);
    signal(upload, 1);
    expect_warning("hang.stall");
}

SCENARIO(HangStall, ANoteDoesNotHideALaterHangOfTheSameWait, .settings = kImpatient, .speeds = kImmediate) {
    VkSemaphore frames = timeline();
    const auto helper = spawn("helper", [&] { wait(frames, 1); });
    await_finding("hang.stall");
    VkSemaphore upload = named(timeline(), "upload");
    submit(graphics, {.waits = {{upload, 1}}, .signals = {{frames, 1}}});
    EXPECT_TRUE(eventually([&] { return findings().size() == 2; }));
    signal(upload, 1);
    EXPECT_TRUE(says(expect_warning("hang.stall"), "upload"));
}

SCENARIO(HangStall, TheThreadTableShowsAWorkerStoppedInMidRecording, .settings = kImpatient, .speeds = kImmediate) {
    VkFence done = fence(true);
    VkCommandBuffer shadows = named(command_buffer(), "shadows");
    std::mutex scene;
    Latch locked;
    Latch begun;

    const auto render = spawn("render", [&] {
        const std::lock_guard lock(scene);
        reset(done);
        locked.open();
        begun.wait();
        spawn("loader", [&] { submit(transfer, Batch{}); });
        wait(done);
    });
    const int last_line = __LINE__ + 4;
    const auto worker = spawn("worker", [&] {
        locked.wait();
        begin(shadows);
        vkCmdSetLineWidth(shadows, 1);
        begun.open();
        const std::lock_guard lock(scene);
        vkEndCommandBuffer(shadows);
    });
    const LoggedFinding finding = await_finding("hang.stall");
    gpu::signal_externally(done);

    EXPECT_EQ(thread_field(finding, "render", "/last_call/command"), "vkWaitForFences");
    EXPECT_EQ(thread_field(finding, "render", "/inside"), "true");
    EXPECT_EQ(thread_field(finding, "worker", "/last_call/command"), "vkCmdSetLineWidth");
    EXPECT_EQ(thread_field(finding, "worker", "/last_call/stack/0/line"), std::to_string(last_line));
    EXPECT_EQ(thread_field(finding, "worker", "/inside"), "false");
    EXPECT_NE(thread_field(finding, "worker", "/open_recordings/0").find("shadows"), std::string::npos);
    EXPECT_GT(std::stoi(thread_field(finding, "worker", "/idle_ms")), 0);
    EXPECT_EQ(thread_field(finding, "loader", "/exited"), "true");
}

SCENARIO(HangStall, APresentThatWasNeverQueued, .settings = kImpatient, .speeds = kImmediate) {
    const Swapchain chain = swapchain();
    const auto stuck =
        spawn("pacer", [&] { proc<PFN_vkWaitForPresentKHR>("vkWaitForPresentKHR")(device, chain, 1, UINT64_MAX); });
    const LoggedFinding finding = await_finding("hang.stall");
    EXPECT_TRUE(has_link(finding, "vkWaitForPresentKHR") && says(finding, "No present with id 1"));
    VkSemaphore acquired = semaphore();
    present(graphics, chain, {.image = acquire(chain, acquired), .waits = {acquired}, .id = 1});
}

SCENARIO(HangDeadlock, AnEndlessAcquireWithEveryImageTaken, .settings = kImpatient, .speeds = kImmediate) {
    const Swapchain chain = swapchain({.images = 2});
    acquire(chain, semaphore());
    acquire(chain, semaphore());
    const auto stuck = spawn("render", [&] {
        uint32_t image = 0;
        vkAcquireNextImageKHR(device, chain, UINT64_MAX, semaphore(), VK_NULL_HANDLE, &image);
    });
    const LoggedFinding finding = await_finding("hang.deadlock");
    gpu::make_out_of_date(chain);
    EXPECT_TRUE(finding.mentions("07783"));
    expect_findings({error("swapchain.acquire-limit"), error("hang.deadlock")});
}

SCENARIO(HangStallLegal, AHiddenWindowIsANote, .settings = kImpatient, .speeds = kImmediate) {
    const Swapchain chain = swapchain();
    gpu::Gate hidden("vkAcquireNextImageKHR");
    const auto stuck = spawn("render", [&] { acquire(chain, semaphore()); });
    EXPECT_EQ(await_finding("hang.stall").severity, "note");
    hidden.release();
}

SCENARIO(HangStallLegal, ABlockedPresentIsANote, .settings = kImpatient, .speeds = kImmediate) {
    const Swapchain chain = swapchain();
    VkSemaphore acquired = semaphore();
    const uint32_t image = acquire(chain, acquired);
    gpu::Gate hidden("vkQueuePresentKHR");
    const auto stuck = spawn("render", [&] { present(graphics, chain, {.image = image, .waits = {acquired}}); });
    EXPECT_TRUE(has_link(await_finding("hang.stall"), "vkQueuePresentKHR"));
    hidden.release();
}

SCENARIO(HangStallLegal, ABusyGpuIsANote, .settings = kImpatient, .speeds = kPaused) {
    VkFence done = fence();
    submit(graphics, {.fence = fence()});
    submit(graphics, Batch{});
    submit(graphics, {.fence = fence()});
    submit(graphics, {.fence = done});
    gpu::run_submits(graphics);
    const auto stuck = spawn("render", [&] { wait(done); });
    const LoggedFinding finding = await_finding("hang.stall");
    gpu::finish();
    EXPECT_TRUE(says(finding, "still executing submit 2") && says(finding, "up to submit 3"));
}

SCENARIO(HangStallLegal, AParkedHelperIsANote, .settings = kImpatient, .speeds = kImmediate) {
    VkSemaphore quit = timeline();
    const auto helper = spawn("helper", [&] { wait(quit, 1'000'000); });
    EXPECT_EQ(await_finding("hang.stall").severity, "note");
    signal(quit, 1'000'000);
}

SCENARIO(HangStall, AThreadThatSubmitsIsNoParkedHelper, .settings = kImpatient, .speeds = kImmediate) {
    VkSemaphore frames = timeline();
    const auto stuck = spawn("render", [&] {
        submit(graphics, {.signals = {{frames, 1}}});
        wait(frames, 2);
    });
    await_finding("hang.stall");
    submit(graphics2, {.waits = {{frames, 1}}, .signals = {{frames, 2}}});
    expect_warning("hang.stall");
}

SCENARIO(HangDeviceLost, OneReportListsTheWorkInFlight, .speeds = kPaused) {
    VkFence finished = fence();
    VkFence done = fence();
    submit(transfer, {.fence = finished});
    gpu::finish();
    wait(finished);
    VkCommandBuffer lighting = run(graphics, [&](auto commands) { barrier(commands); }, {.fence = done});
    begin_label(compute, "Cull");
    run(compute, [&](auto commands) { barrier(commands); });
    end_label(compute);
    gpu::lose_device(device);
    EXPECT_EQ(wait(done), VK_ERROR_DEVICE_LOST);
    EXPECT_EQ(vkQueueWaitIdle(compute), VK_ERROR_DEVICE_LOST);
    vkResetCommandBuffer(lighting, 0);
    destroy(done);
    finish_run();

    const LoggedFinding finding = expect_warning("hang.device-lost");
    std::vector<std::string> in_flight;
    for (const LoggedSide& side : finding.sides) {
        if (side.submit) in_flight.push_back(side.queue + " " + std::to_string(*side.submit));
    }
    EXPECT_EQ(in_flight, (std::vector<std::string>{"graphics 2", "compute 3"}));
    EXPECT_TRUE(finding.mentions("Cull"));
}
