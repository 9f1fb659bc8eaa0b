// Event programs that take more than a script of one event, and what the reports say.

#include <algorithm>

#include "event_script.h"

using namespace fencepost::test;
namespace gpu = fencepost::gpu;
using script::kColor, script::kCompute, script::kCopy, script::kFragment, script::kHost, script::kVertex;

namespace {

constexpr VkDependencyFlags kAsymmetric = 0x40;

LoggedSide side(const LoggedFinding& finding, std::string_view command) {
    const auto found = std::ranges::find(finding.sides, command, &LoggedSide::command);
    if (found != finding.sides.end()) return *found;
    ADD_FAILURE() << "no side is a call of " << command;
    return {};
}

int line_in_this_file(const LoggedSide& side) {
    return side.stack.empty() || !side.stack[0].file.ends_with("event_programs.cpp") ? 0 : side.stack[0].line;
}

bool cites(const LoggedFinding& finding, std::string_view vuid) {
    return std::ranges::any_of(finding.vuids, [&](const std::string& cited) { return cited.ends_with(vuid); });
}

void wait_events(VkCommandBuffer commands, const std::vector<VkEvent>& events, VkPipelineStageFlags source) {
    vkCmdWaitEvents(commands, static_cast<uint32_t>(events.size()), events.data(), source, kCompute, 0, nullptr, 0,
                    nullptr, 0, nullptr);
}

// A VkDependencyInfo that owns its barriers.
struct Dependency {
    operator VkDependencyInfo() const {
        return {.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                .dependencyFlags = flags,
                .memoryBarrierCount = static_cast<uint32_t>(memory.size()),
                .pMemoryBarriers = memory.data(),
                .bufferMemoryBarrierCount = static_cast<uint32_t>(buffers.size()),
                .pBufferMemoryBarriers = buffers.data()};
    }
    void set(VkCommandBuffer commands, VkEvent event) const {
        const VkDependencyInfo info = *this;
        vkCmdSetEvent2(commands, event, &info);
    }
    void wait(VkCommandBuffer commands, VkEvent event) const {
        const VkDependencyInfo info = *this;
        vkCmdWaitEvents2(commands, 1, &event, &info);
    }

    std::vector<VkMemoryBarrier2> memory;
    std::vector<VkBufferMemoryBarrier2> buffers;
    VkDependencyFlags flags = 0;
};

VkMemoryBarrier2 stages(VkPipelineStageFlags2 source, VkPipelineStageFlags2 destination = 0) {
    return {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, .srcStageMask = source, .dstStageMask = destination};
}

VkBufferMemoryBarrier2 bytes(VkBuffer buffer, VkDeviceSize size) {
    return {.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER_2,
            .srcStageMask = kCopy,
            .dstStageMask = kCompute,
            .buffer = buffer,
            .size = size};
}

void cycle(App& app, VkCommandBuffer commands, VkEvent flag) {
    app.set_event(commands, flag, kCopy, kCompute);
    app.wait_event(commands, flag, kCopy, kCompute);
    app.reset_event(commands, flag, kCompute);
}

// Records an empty render pass with one dependency on what comes before it.
void pass_with_dependency(App& app, VkCommandBuffer commands, VkPipelineStageFlags source) {
    const VkSubpassDescription subpass{};
    const VkSubpassDependency dependency{VK_SUBPASS_EXTERNAL, 0, source, kFragment};
    RenderTarget target{.extent = {1, 1}};
    target.render_pass = app.create(vkCreateRenderPass, {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 0,
                                                         nullptr, 1, &subpass, 1, &dependency});
    target.framebuffer = app.create(vkCreateFramebuffer, {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0,
                                                          target.render_pass, 0, nullptr, 1, 1, 1});
    app.begin_pass(commands, target);
    vkCmdEndRenderPass(commands);
}

}  // namespace

SCENARIO(EventReport, CrossQueueResetGivesBothSidesInFull) {
    VkEvent flag = named(event(), "shadow-done");
    VkCommandBuffer lighting = VK_NULL_HANDLE;
    VkCommandBuffer cull = VK_NULL_HANDLE;
    const int wait_line = __LINE__ + 4;
    spawn("worker-1", [&] {
        lighting = record([&](auto commands) {
            vkCmdSetEvent(commands, flag, kCopy);
            vkCmdWaitEvents(commands, 1, &flag, kCopy, kCompute, 0, nullptr, 0, nullptr, 0, nullptr);
            barrier(commands);
        });
    });
    const int reset_line = __LINE__ + 4;
    spawn("worker-3", [&] {
        begin(cull = command_buffer({.queue = compute}));
        begin_label(cull, "Cull");
        vkCmdResetEvent(cull, flag, kCompute);
        end_label(cull);
        vkEndCommandBuffer(cull);
    });
    insert_label(graphics, "frame_end");
    submit(graphics, named(lighting, "lighting[1]"));
    begin_label(compute, "Frame 1");
    submit(compute, named(cull, "cull[2]"));
    end_label(compute);

    const LoggedFinding finding = expect_error("event.cross-queue-reset");
    EXPECT_EQ(finding.frame, 1U);
    for (const char* name : {"shadow-done", "lighting[1]", "cull[2]"}) EXPECT_TRUE(finding.mentions(name)) << name;
    EXPECT_TRUE(cites(finding, "00065"));
    const LoggedSide resets = side(finding, "vkCmdResetEvent");
    const LoggedSide waits = side(finding, "vkCmdWaitEvents");
    EXPECT_EQ(resets.thread, "worker-3");
    EXPECT_EQ(resets.queue, "compute");
    EXPECT_EQ(resets.labels, (std::vector<std::string>{"Frame 1", "Cull"}));
    EXPECT_EQ(line_in_this_file(resets), reset_line);
    EXPECT_EQ(waits.thread, "worker-1");
    EXPECT_EQ(waits.queue, "graphics");
    EXPECT_EQ(line_in_this_file(waits), wait_line);
    EXPECT_EQ(resets.submit, waits.submit.value_or(0) + 1);
}

SCENARIO(EventReport, NeverSetShowsTheLastReset) {
    VkEvent flag = named(event(), "shadow-done");
    vkSetEvent(device, flag);
    const int reset_line = __LINE__ + 1;
    vkResetEvent(device, flag);
    run(graphics, [&](auto commands) { wait_event(commands, flag); });
    const LoggedFinding finding = expect_error("event.wait-never-set");
    EXPECT_TRUE(finding.mentions("shadow-done"));
    EXPECT_EQ(side(finding, "vkCmdWaitEvents").queue, "graphics");
    EXPECT_EQ(line_in_this_file(side(finding, "vkResetEvent")), reset_line);
}

SCENARIO(EventReport, AMissingSetInEveryFrameIsOneRecord, .apis = kBothApis) {
    VkEvent flag = event();
    VkCommandBuffer frame = record([&](auto commands) { wait_event(commands, flag); });
    for (int i = 0; i < 5; ++i) {
        submit(graphics, frame);
        vkQueueWaitIdle(graphics);
    }
    expect_error("event.wait-never-set");
}

SCENARIO(EventReport, AResubmittedRecordingFindsItsOwnSet) {
    VkEvent flag = named(event(), "upload-done");
    VkCommandBuffer frame = record([&](auto commands) {
        set_event(commands, flag);
        wait_event(commands, flag);
    });
    for (int i = 0; i < 4; ++i) {
        submit(graphics, frame);
        vkQueueWaitIdle(graphics);
        if (i == 0) expect_silent();
    }
    const LoggedFinding finding = expect_warning("event.stale-wait");
    EXPECT_TRUE(finding.mentions("upload-done"));
    EXPECT_EQ(std::ranges::count(finding.sides, "vkCmdSetEvent", &LoggedSide::command), 2);
    EXPECT_EQ(side(finding, "vkCmdWaitEvents").submit, 2U);
}

SCENARIO(EventReport, CrossQueueWaitNamesBothQueues) {
    api = Api::Sync2;
    VkEvent flag = event();
    run(graphics, [&](auto commands) { set_event(commands, flag); });
    run(compute, [&](auto commands) { wait_event(commands, flag); });
    const LoggedFinding finding = expect_error("event.cross-queue-wait");
    EXPECT_EQ(side(finding, "vkCmdSetEvent2").queue, "graphics");
    EXPECT_EQ(side(finding, "vkCmdWaitEvents2").queue, "compute");
    EXPECT_TRUE(cites(finding, "03841"));
}

SCENARIO(EventReportLegal, CrossQueuePendingCitesTheSubmitsVersion, .apis = kBothApis) {
    VkEvent flag = event();
    VkSemaphore turn = semaphore();
    run(graphics, [&](auto commands) { cycle(*this, commands, flag); }, {.signals = {{turn}}});
    run(compute, [&](auto commands) { cycle(*this, commands, flag); }, {.waits = {{turn}}});
    const LoggedFinding finding = expect_note("event.cross-queue-pending");
    EXPECT_TRUE(cites(finding, api == Api::Sync1 ? "00065" : "03867"));
    EXPECT_EQ(finding.sides.size(), 2U);
}

SCENARIO(EventReport, ResetRaceNamesTheStages, .apis = kBothApis) {
    VkEvent flag = event();
    run(graphics, [&](auto commands) {
        set_event(commands, flag, kCopy, kFragment);
        wait_event(commands, flag, kCopy, kFragment);
        reset_event(commands, flag, kVertex);
    });
    const LoggedFinding finding = expect_error("event.reset-race");
    EXPECT_TRUE(finding.mentions("FRAGMENT_SHADER") && finding.mentions("VERTEX_SHADER"));
    EXPECT_TRUE(cites(finding, api == Api::Sync1 ? "03834" : "03832"));
}

SCENARIO(EventReport, HostResetShowsThePendingWait, .apis = kBothApis) {
    VkEvent flag = event();
    run(graphics, [&](auto commands) { cycle(*this, commands, flag); });
    spawn("recycler", [&] { vkResetEvent(device, flag); });
    const LoggedFinding finding = expect_error("event.host-reset-in-use");
    EXPECT_EQ(side(finding, "vkResetEvent").thread, "recycler");
    EXPECT_EQ(side(finding, api == Api::Sync1 ? "vkCmdWaitEvents" : "vkCmdWaitEvents2").submit, 1U);
    EXPECT_TRUE(cites(finding, api == Api::Sync1 ? "03821" : "03822"));
}

SCENARIO(EventReport, ALateHostSetFreesAQueueThatReallyWaits) {
    gpu::set_real_blocking(true);
    VkEvent flag = event();
    VkFence done = fence();
    run(graphics, [&](auto commands) { wait_event(commands, flag, kHost); }, {.fence = done});
    const int set_line = __LINE__ + 1;
    vkSetEvent(device, flag);
    EXPECT_EQ(wait(done), VK_SUCCESS);
    const LoggedFinding finding = expect_error("event.host-set-late");
    EXPECT_EQ(line_in_this_file(side(finding, "vkSetEvent")), set_line);
    EXPECT_TRUE(cites(finding, "09543"));
}

SCENARIO(EventReport, AHostSetFromAnotherThreadDuringTheFenceWaitIsOneFinding) {
    gpu::set_real_blocking(true);
    VkEvent flag = event();
    VkFence done = fence();
    run(graphics, [&](auto commands) { wait_event(commands, flag, kHost); }, {.fence = done});
    const auto setter = spawn("setter", [&] {
        EXPECT_TRUE(gpu::wait_until_blocked());
        vkSetEvent(device, flag);
    });
    EXPECT_EQ(wait(done), VK_SUCCESS);
    EXPECT_EQ(findings().size(), 1U);
}

SCENARIO(EventDeviceOnly, EachHostCallIsReported, .speeds = kImmediate) {
    VkEvent flag = named(event(VK_EVENT_CREATE_DEVICE_ONLY_BIT), "gpu-only");
    vkSetEvent(device, flag);
    vkResetEvent(device, flag);
    vkGetEventStatus(device, flag);
    const auto found = expect_findings(std::vector(3, error("event.device-only")));
    EXPECT_TRUE(cites(found[0], "03941") && cites(found[1], "03823") && cites(found[2], "03940"));
    EXPECT_TRUE(found[0].mentions("gpu-only"));
}

SCENARIO(EventDeviceOnlyLegal, DeviceCycleAndDestroy, .apis = kBothApis) {
    VkEvent flag = event(VK_EVENT_CREATE_DEVICE_ONLY_BIT);
    run(graphics, [&](auto commands) { cycle(*this, commands, flag); });
    vkQueueWaitIdle(graphics);
    destroy(flag);
}

SCENARIO(EventMismatch, VersionsMixed, .apis = kBothApis) {
    VkEvent flag = event();
    const bool sets_with_first = api == Api::Sync1;
    run(graphics, [&](auto commands) {
        set_event(commands, flag);
        api = sets_with_first ? Api::Sync2 : Api::Sync1;
        wait_event(commands, flag);
    });
    EXPECT_TRUE(cites(expect_error("event.wait-mismatch"), sets_with_first ? "03837" : "03847"));
}

SCENARIO(EventMismatchLegal, EitherResetVersion, .apis = kBothApis) {
    VkEvent flag = event();
    run(graphics, [&](auto commands) {
        set_event(commands, flag);
        wait_event(commands, flag);
        api = api == Api::Sync1 ? Api::Sync2 : Api::Sync1;
        reset_event(commands, flag);
    });
}

SCENARIO(EventMismatch, SeveralEventsNeedTheUnionOfTheirStages) {
    const std::vector events{event(), event(), event()};
    vkSetEvent(device, events[2]);
    run(graphics, [&](auto commands) {
        set_event(commands, events[0], kCopy);
        set_event(commands, events[1], kVertex);
        set_event(commands, events[1], kColor);
        wait_events(commands, events, kCopy | kVertex | kHost);
        wait_events(commands, events, kCopy | kVertex | kColor | kHost);
    });
    expect_silent();
    run(graphics, [&](auto commands) { wait_events(commands, events, kCopy | kHost); });
    const LoggedFinding finding = expect_error("event.wait-mismatch");
    EXPECT_TRUE(cites(finding, "01158"));
    EXPECT_TRUE(finding.mentions("VERTEX_SHADER"));
}

SCENARIO(EventNeverSet, OneOfSeveralIsNamedAndTheMaskIsNotBlamed) {
    const std::vector events{named(event(), "kept"), named(event(), "forgotten")};
    run(graphics, [&](auto commands) {
        set_event(commands, events[0], kCopy);
        wait_events(commands, events, kCopy | kVertex);
    });
    EXPECT_NE(expect_error("event.wait-never-set").message.find("forgotten"), std::string::npos);
}

SCENARIO(EventMismatch, DependencyInfosAreComparedByValue) {
    const std::vector events{event(), event()};
    const Buffer data = buffer();
    run(graphics, [&](auto commands) {
        const Dependency waits[] = {{.buffers = {bytes(data, 64)}}, {.memory = {stages(kVertex, kColor)}}};
        const VkDependencyInfo infos[] = {waits[0], waits[1]};
        Dependency(waits[0]).set(commands, events[0]);
        Dependency(waits[1]).set(commands, events[1]);
        vkCmdWaitEvents2(commands, 2, events.data(), infos);
    });
    expect_silent();
    run(graphics, [&](auto commands) { Dependency{.buffers = {bytes(data, 128)}}.wait(commands, events[0]); });
    EXPECT_TRUE(cites(expect_error("event.wait-mismatch"), "10788"));
}

SCENARIO(EventMismatch, AsymmetricWaitsNeedOnlyTheSameSourceStages) {
    VkEvent flag = event();
    VkEvent symmetric = event();
    const Dependency waits{.memory = {stages(kCopy, kCompute), stages(kVertex, kColor)}, .flags = kAsymmetric};
    run(graphics, [&](auto commands) {
        Dependency{.memory = {stages(kCopy | kVertex)}, .flags = kAsymmetric}.set(commands, flag);
        Dependency{.memory = waits.memory}.set(commands, symmetric);
        waits.wait(commands, flag);
    });
    expect_silent();
    run(graphics, [&](auto commands) {
        Dependency{.memory = {stages(kCopy, kCompute)}, .flags = kAsymmetric}.wait(commands, flag);
    });
    EXPECT_TRUE(cites(expect_error("event.wait-mismatch"), "10790"));
    restart();
    symmetric = event();
    run(graphics, [&](auto commands) {
        Dependency{.memory = waits.memory}.set(commands, symmetric);
        waits.wait(commands, symmetric);
    });
    EXPECT_TRUE(cites(expect_error("event.wait-mismatch"), "10789"));
}

SCENARIO(EventResetRace, ASubpassDependencyLinksOnlyItsOwnStages) {
    for (const VkPipelineStageFlags source : {kCompute, kCopy}) {
        expect_silent();
        VkEvent flag = event();
        run(graphics, [&](auto commands) {
            set_event(commands, flag, kVertex);
            wait_event(commands, flag, kVertex, kCompute);
            pass_with_dependency(*this, commands, source);
            reset_event(commands, flag, kFragment);
        });
    }
    expect_error("event.reset-race");
}

SCENARIO(EventResetRace, AnotherEventLinksOnlyWhatPrecedesItsSet, .apis = kBothApis) {
    for (const bool set_first : {false, true}) {
        expect_silent();
        VkEvent flag = event();
        VkEvent link = event();
        run(graphics, [&](auto commands) {
            if (set_first) set_event(commands, link);
            reset_event(commands, flag, kCompute);
            if (!set_first) set_event(commands, link);
            wait_event(commands, link);
            set_event(commands, flag, kCopy);
        });
    }
    expect_error("event.reset-race");
}

SCENARIO(EventResetRace, ASimultaneousRecordingRacesWithItself, .apis = kBothApis) {
    VkEvent flag = event();
    VkCommandBuffer frame = record([&](auto commands) { cycle(*this, commands, flag); }, {.flags = kSimultaneous});
    submit(graphics, {.commands = {frame, frame}});
    expect_error("event.reset-race");
}

SCENARIO(EventLegal, OneEventForEachFrameInFlight, .apis = kBothApis) {
    std::vector<Batch> slots;
    for (int slot = 0; slot < 3; ++slot) {
        VkEvent flag = event();
        VkCommandBuffer pass = record([&](auto commands) { cycle(*this, commands, flag); }, {.secondary = true});
        VkCommandBuffer frame = record([&](auto commands) { vkCmdExecuteCommands(commands, 1, &pass); });
        slots.push_back({.commands = {frame}, .fence = fence(true)});
    }
    for (size_t frame = 0; frame < 300; ++frame) {
        const Batch& slot = slots[frame % slots.size()];
        wait(slot.fence);
        reset(slot.fence);
        submit(frame % 2 == 0 ? graphics : graphics2, slot);
    }
    finish_run();
    EXPECT_TRUE(findings().empty());
}

SCENARIO(EventLegal, SetAndWaitInBatchesOfOneCall, .apis = kBothApis) {
    VkEvent flag = event();
    VkCommandBuffer waits = record([&](auto commands) { wait_event(commands, flag); });
    VkCommandBuffer sets = record([&](auto commands) { set_event(commands, flag); });
    submit_batches(graphics, {{.commands = {sets}}, {.commands = {waits}}});
}

SCENARIO(EventLegal, WhatIsOnlyRecordedDoesNotCount, .apis = kBothApis) {
    VkEvent flag = event();
    VkCommandBuffer frame = record([&](auto commands) { wait_event(commands, flag); });
    vkSetEvent(device, flag);
    vkResetEvent(device, flag);
    submit(graphics, rerecord(frame));
}

SCENARIO(EventLegal, ARefusedSubmitSetsNothing, .apis = kBothApis) {
    VkEvent flag = event();
    VkCommandBuffer frame = record([&](auto commands) {
        set_event(commands, flag, kCopy);
        wait_event(commands, flag, kCopy);
    });
    gpu::fail_call(api == Api::Sync1 ? "vkQueueSubmit" : "vkQueueSubmit2", VK_ERROR_OUT_OF_DEVICE_MEMORY);
    EXPECT_EQ(submit(graphics, frame), VK_ERROR_OUT_OF_DEVICE_MEMORY);
    EXPECT_EQ(submit(graphics, frame), VK_SUCCESS);
}

SCENARIO(EventLegal, ANewEventWithAnOldHandleStartsUnset, .apis = kBothApis) {
    gpu::set_handles(gpu::Handles::Recurring);
    for (int frame = 0; frame < 3; ++frame) {
        VkEvent flag = event();
        run(graphics, [&](auto commands) {
            set_event(commands, flag);
            wait_event(commands, flag);
        });
        vkQueueWaitIdle(graphics);
        destroy(flag);
    }
}

SCENARIO(EventLegal, APolledSetAtTheEndRetiresItsCommandBuffer, .apis = kBothApis) {
    VkEvent flag = event();
    VkCommandBuffer frame = command_buffer();
    for (int i = 0; i < 20; ++i) {
        vkResetEvent(device, flag);
        submit(graphics, rerecord(frame, [&](auto commands) { set_event(commands, flag); }));
        while (vkGetEventStatus(device, flag) != VK_EVENT_SET) {
        }
    }
}

SCENARIO(EventLegal, MetalMaySetASharedEvent, .apis = kBothApis) {
    // VkExportMetalObjectCreateInfoEXT, whose header is for Apple systems only.
    const struct {
        VkStructureType type = VK_STRUCTURE_TYPE_EXPORT_METAL_OBJECT_CREATE_INFO_EXT;
        const void* next = nullptr;
        VkFlags shared_event = 0x20;
    } exported;
    VkEvent flag = create(vkCreateEvent, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO, &exported});
    run(graphics, [&](auto commands) { wait_event(commands, flag, kHost); });
    vkQueueWaitIdle(graphics);
}
