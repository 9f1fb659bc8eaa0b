// The layer's life in a process, and beside what it does not know.

#include <csignal>

#include "driver/newer_vulkan.h"
#include "harness/scenario.h"

using namespace fencepost;
using namespace fencepost::test;

SCENARIO(Process, ExitWithoutCleanUpWritesTheSummary, .speeds = kLate) {
    const ChildResult child = in_child([&] {
        VkEvent never_set = event();
        run(graphics, [&](auto commands) { wait_event(commands, never_set, VK_PIPELINE_STAGE_HOST_BIT); });
        std::exit(4);
    });
    EXPECT_EQ(child.status, 4) << child.output;
    expect_error("event.wait-never-set");
    EXPECT_EQ(sandbox->log().summaries.size(), 1U);
}

SCENARIO(Process, AnExitHandlerMayStillUseTheDevice, .speeds = kLate) {
    static App* app = this;
    const ChildResult child = in_child([&] {
        std::atexit([] {
            VkFence signaled = app->fence(true);
            app->submit(app->graphics, {.fence = signaled});
            app->close();
        });
        std::exit(0);
    });
    EXPECT_EQ(child.status, 0) << child.output;
    expect_error("fence.submit-signaled");
    const Log log = sandbox->log();
    ASSERT_EQ(log.summaries.size(), 1U);
    EXPECT_EQ(log.summaries[0].at("/errors"), "1");
}

SCENARIO(Process, ASignalHandlerExitsWhileTheLayerHoldsItsLock, .speeds = kLate) {
    const ChildResult child = in_child([&] {
        // The layer reads the semaphores of a submit under the lock.
        auto* values = static_cast<uint64_t*>(guarded_page());
        VkSemaphore progress = timeline();
        const VkTimelineSemaphoreSubmitInfo unreadable{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                                       .signalSemaphoreValueCount = 1,
                                                       .pSignalSemaphoreValues = values};
        const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                .pNext = &unreadable,
                                .signalSemaphoreCount = 1,
                                .pSignalSemaphores = &progress};
        std::signal(SIGSEGV, [](int) { std::exit(5); });  // NOLINT(bugprone-signal-handler): programs do this
        vkQueueSubmit(graphics, 1, &info, VK_NULL_HANDLE);
    });
    EXPECT_EQ(child.status, 5) << child.output;
    EXPECT_EQ(sandbox->log().summaries.size(), 1U);
}

SCENARIO(Process, AMessengerThatThrowsStopsNothing, .speeds = kImmediate) {
    messenger({.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
               .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
               .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
               .pfnUserCallback = [](auto, auto, auto, auto) -> VkBool32 { throw std::runtime_error("validation"); }});
    submit(graphics, {.fence = fence(true)});
    vkSetEvent(device, event(VK_EVENT_CREATE_DEVICE_ONLY_BIT));
    expect_findings({error("fence.submit-signaled"), error("event.device-only")});
}

SCENARIO(Process, ASecondInstanceSaysWhichSettingsCannotApply, .speeds = kImmediate) {
    const ChildResult child = in_child([&] {
        set_variable("VK_FENCEPOST_SYNC_ON_ERROR", "abort");
        set_variable("VK_FENCEPOST_SYNC_PROVOKE", "sometimes");
        const App second({.layers = {kLayerName}});
    });
    EXPECT_NE(child.output.find("first live instance"), std::string::npos) << child.output;
    EXPECT_NE(child.output.find("sometimes"), std::string::npos) << child.output;
}

SCENARIO(Process, AThreadOutlivesItsInstance, .speeds = kImmediate) {
    Latch has_recorded;
    Latch has_restarted;
    std::jthread worker = spawn("worker", [&] {
        record([&](auto commands) { barrier(commands); });
        has_recorded.open();
        has_restarted.wait();
        VkEvent never_set = event();
        run(graphics, [&](auto commands) { wait_event(commands, never_set); });
    });
    has_recorded.wait();
    restart();
    has_restarted.open();
    worker.join();
    EXPECT_EQ(expect_error("event.wait-never-set").sides.at(0).thread, "worker");
}

SCENARIO(Newer, UnknownStructsAreSteppedOver) {
    VkSemaphore progress = timeline();
    const VkBaseInStructure unknown{VK_STRUCTURE_TYPE_MAX_ENUM, nullptr};
    VkCommandBuffer commands = run(graphics, [](auto) {}, {.signals = {{progress, 1}}, .next = &unknown});
    wait(progress, 1);
    rerecord(commands);
    expect_silent();
}

SCENARIO(Newer, MapMemory2IsFollowed) {
    const Buffer source = buffer();
    const Buffer target = buffer();
    const newer::MemoryMapInfo mapping{.memory = source.memory};
    const newer::MemoryUnmapInfo unmapping{.memory = source.memory};
    void* bytes = nullptr;
    check(proc<newer::MapMemory2>("vkMapMemory2")(device, &mapping, &bytes));
    run(graphics, [&](auto commands) { copy(commands, source, target); });
    *static_cast<uint32_t*>(bytes) = 7;
    // The simulated GPU makes unmapped memory fault, so a snapshot that outlived this would crash the test.
    check(proc<newer::UnmapMemory2>("vkUnmapMemory2")(device, &unmapping));
    vkDeviceWaitIdle(device);
    expect_error("memory.host-write-in-flight");
}

SCENARIO(Newer, BindDescriptorSets2ReplacesTheBoundSet) {
    VkDescriptorSetLayout layout = set_layout();
    VkDescriptorSet replaced = named(descriptor_set(layout), "replaced");
    VkDescriptorSet used = named(descriptor_set(layout), "used");
    const Buffer data = buffer();
    const Pipeline pipeline = compute_pipeline("nothing.comp", {layout});
    const newer::BindDescriptorSetsInfo info{.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                                             .layout = pipeline.layout,
                                             .descriptorSetCount = 1,
                                             .pDescriptorSets = &used};
    run(graphics, [&](auto commands) {
        bind(commands, pipeline, {replaced});
        proc<newer::CmdBindDescriptorSets2>("vkCmdBindDescriptorSets2")(commands, &info);
        vkCmdDispatch(commands, 1, 1, 1);
    });
    write(replaced, {.buffer = data});
    expect_silent();
    write(used, {.buffer = data});
    EXPECT_TRUE(expect_error("descriptor.update-in-use").mentions("used"));
}

SCENARIO(Newer, AnUnknownCommandGivesANoteAndEndsNoRule) {
    record([&](auto commands) { proc<newer::CmdWithInfo>("vkCmdWriteFromTheFutureEXT")(commands, nullptr); });
    EXPECT_EQ(gpu::call_count("vkCmdWriteFromTheFutureEXT"), 1U);
    const Buffer source = buffer({.mapped = true});
    const Buffer target = buffer();
    VkFence done = fence();
    run(graphics, [&](auto commands) { copy(commands, source, target); }, {.fence = done});
    source.words[0] = 7;
    reset(done);
    vkDeviceWaitIdle(device);
    const auto found =
        expect_findings({note("layer.limit"), error("fence.reset-in-use"), error("memory.host-write-in-flight")});
    EXPECT_TRUE(found[0].mentions("vkCmdWriteFromTheFutureEXT"));
}

// Loaders ask for every command that they know.
SCENARIO(Newer, AnUnknownCommandThatIsNeverCalledChangesNothing) {
    ASSERT_NE(proc<PFN_vkVoidFunction>("vkCmdWriteFromTheFutureEXT"), nullptr);
    const Buffer source = buffer({.mapped = true});
    run(graphics, [&](auto commands) { copy(commands, source, buffer()); });
    source.words[0] = 7;
    vkDeviceWaitIdle(device);
    expect_error("memory.host-write-in-flight");
    EXPECT_EQ(findings().size(), 1U);
}

SCENARIO(Tooling, ListsTheLayerAndHonoursTheCount, .speeds = kImmediate) {
    uint32_t count = 0;
    check(vkGetPhysicalDeviceToolProperties(physical_device, &count, nullptr));
    ASSERT_EQ(count, 1U);
    VkPhysicalDeviceToolProperties tool{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TOOL_PROPERTIES};
    check(vkGetPhysicalDeviceToolProperties(physical_device, &count, &tool));
    EXPECT_STREQ(tool.layer, kLayerName);
    count = 0;
    EXPECT_EQ(vkGetPhysicalDeviceToolProperties(physical_device, &count, &tool), VK_INCOMPLETE);
}

SCENARIO(Frames, EndAtALabelOrABoundary, .settings = {{"frame_label", "tick"}}, .speeds = kImmediate) {
    struct FrameBoundary {
        int32_t type = 1000375001;
        const void* next = nullptr;
        VkFlags ends_the_frame = 1;
        std::array<uint64_t, 8> rest{};
    } const boundary;
    insert_label(graphics, "tick");
    insert_label(graphics, "frame_end");
    submit(graphics, {.next = &boundary});
    submit(graphics, {.fence = fence(true)});
    EXPECT_EQ(expect_error("fence.submit-signaled").frame, 2U);
}
