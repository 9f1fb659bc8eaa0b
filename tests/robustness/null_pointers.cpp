// A null pointer that Vulkan requires is for the Khronos layer to explain, so the call must reach what lies below.

#include "harness/scenario.h"

using namespace fencepost;
using namespace fencepost::test;

SCENARIO(NullPointers, HostCallsAreForwardedUnjudged, .speeds = kImmediate) {
    // The simulated GPU would read the pointers too, so it refuses each call, as a validation layer does.
    const auto expect_forwarded = [](const std::function<VkResult()>& call) {
        gpu::fail_call("", VK_ERROR_VALIDATION_FAILED_EXT);
        EXPECT_EQ(call(), VK_ERROR_VALIDATION_FAILED_EXT);
    };
    VkCommandBuffer commands = command_buffer();
    VkSemaphore progress = timeline();
    VkFence made = VK_NULL_HANDLE;
    const VkSubmitInfo no_semaphores{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .signalSemaphoreCount = 1};
    const VkSemaphoreWaitInfo no_handles{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, .semaphoreCount = 1};
    const VkPresentInfoKHR no_waits{.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, .waitSemaphoreCount = 1};
    expect_forwarded([&] { return vkCreateFence(device, nullptr, nullptr, &made); });
    expect_forwarded([&] { return vkBeginCommandBuffer(commands, nullptr); });
    expect_forwarded([&] { return vkQueueSubmit(graphics, 1, nullptr, VK_NULL_HANDLE); });
    expect_forwarded([&] { return vkQueueSubmit(graphics, 1, &no_semaphores, VK_NULL_HANDLE); });
    expect_forwarded([&] { return vkQueueSubmit2(graphics, 1, nullptr, VK_NULL_HANDLE); });
    expect_forwarded([&] { return vkQueuePresentKHR(graphics, &no_waits); });
    expect_forwarded([&] { return vkWaitForFences(device, 1, nullptr, VK_TRUE, 1); });
    expect_forwarded([&] { return vkWaitSemaphores(device, &no_handles, 1); });
    expect_forwarded([&] { return vkSignalSemaphore(device, nullptr); });
    expect_forwarded([&] { return vkGetSemaphoreCounterValue(device, progress, nullptr); });
    expect_silent();
}

SCENARIO(NullPointers, RecordedCommandsAreForwardedUnjudged, .speeds = kImmediate) {
    set_variable("FENCEPOST_GPU_MODE", "null");  // which reads no parameter of a recorded command
    App app({.layers = {kLayerName}});
    const Buffer data = app.buffer();
    VkEvent flag = app.event();
    VkPipelineLayout layout = app.pipeline_layout({});
    const VkDependencyInfo no_barriers{.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .imageMemoryBarrierCount = 1};
    app.run(app.graphics, [&](auto commands) {
        vkCmdBeginRenderPass(commands, nullptr, VK_SUBPASS_CONTENTS_INLINE);
        vkCmdBindVertexBuffers(commands, 0, 1, nullptr, nullptr);
        vkCmdBindVertexBuffers(commands, 0, 1, &data.handle, nullptr);
        vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, nullptr, 0, nullptr);
        vkCmdEndRenderPass(commands);
        vkCmdBeginRendering(commands, nullptr);
        vkCmdCopyBuffer(commands, data, data, 1, nullptr);
        vkCmdCopyBuffer2(commands, nullptr);
        vkCmdPipelineBarrier2(commands, nullptr);
        vkCmdPipelineBarrier2(commands, &no_barriers);
        vkCmdSetEvent2(commands, flag, nullptr);
        app.wait_event(commands, flag);
        vkCmdWaitEvents2(commands, 1, &flag, &no_barriers);
        vkCmdExecuteCommands(commands, 1, nullptr);
    });
    app.close();
    expect_silent();
}

SCENARIO(NullPointers, ASubmitThatTheDriverAcceptsCausesNoFalseError, .speeds = kImmediate) {
    set_variable("FENCEPOST_GPU_MODE", "null");
    App app({.layers = {kLayerName}});
    VkSemaphore first = app.semaphore();
    VkSemaphore second = app.semaphore();
    app.submit(app.graphics, {.signals = {{first}}});
    const VkSubmitInfo no_stages{VK_STRUCTURE_TYPE_SUBMIT_INFO, nullptr, 1, &first, nullptr, 0, nullptr, 1, &second};
    check(vkQueueSubmit(app.graphics, 1, &no_stages, VK_NULL_HANDLE));
    app.submit(app.graphics, {.waits = {{second}}});
    EXPECT_TRUE(expect_note("layer.limit").mentions("vkQueueSubmit was given a null pointer"));
}

SCENARIO(NullPointers, ThoseThatAreAllowedHideNothing, .speeds = kImmediate) {
    vkQueueSubmit(graphics, 0, nullptr, fence(true));
    expect_error("fence.submit-signaled");
}
