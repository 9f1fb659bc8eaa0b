// Call sequences reduced from public bug reports.

#include "hang_support.h"

namespace fencepost::test {
namespace {

const LoggedSide* side_with_role(const LoggedFinding& finding, std::string_view role) {
    const auto found = std::ranges::find(finding.sides, role, &LoggedSide::role);
    return found != finding.sides.end() ? &*found : nullptr;
}

}  // namespace

SCENARIO(Field, TwoFramesInFlightShareAVertexBuffer) {
    const Buffer staging = buffer();
    const Buffer vertices = buffer();
    for (const RenderTarget& target : {render_target(), render_target()}) {
        const Pipeline pipeline = graphics_pipeline(target);
        run(graphics, [&](VkCommandBuffer commands) {
            copy(commands, staging, vertices);
            const VkMemoryBarrier upload{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                         VK_ACCESS_VERTEX_ATTRIBUTE_READ_BIT};
            vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_VERTEX_INPUT_BIT, 0, 1,
                                 &upload, 0, nullptr, 0, nullptr);
            begin_pass(commands, target);
            bind(commands, pipeline);
            const VkDeviceSize offset = 0;
            vkCmdBindVertexBuffers(commands, 0, 1, &vertices.handle, &offset);
            vkCmdDraw(commands, 3, 1, 0, 0);
            vkCmdEndRenderPass(commands);
        });
    }
    expect_error("barrier.write-after-read");
}

SCENARIO(Field, TwoBlitsIntoOneImage) {
    const Image target = image();
    const std::vector<Image> sources{image(), image()};
    run(graphics, [&](VkCommandBuffer commands) {
        const VkImageSubresourceLayers layer{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
        const VkImageBlit whole{layer, {{}, {16, 16, 1}}, layer, {{}, {16, 16, 1}}};
        for (const Image& source : sources) {
            vkCmdBlitImage(commands, source.handle, VK_IMAGE_LAYOUT_GENERAL, target.handle, VK_IMAGE_LAYOUT_GENERAL, 1,
                           &whole, VK_FILTER_NEAREST);
        }
    });
    EXPECT_TRUE(expect_error("barrier.write-after-write").mentions("16x16 R8G8B8A8_UNORM"));
}

SCENARIO(Field, ABarrierWithTheWrongSourceStage) {
    VkDescriptorSetLayout layout = set_layout({{.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER}});
    VkDescriptorSet set = descriptor_set(layout);
    write(set, {.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .buffer = buffer()});
    const Pipeline writer = compute_pipeline("write_storage.comp", {layout});
    const Pipeline reader = compute_pipeline("read_storage.comp", {layout});
    run(graphics, [&](VkCommandBuffer commands) {
        dispatch(commands, writer, {set});
        const VkMemoryBarrier wrong{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                    VK_ACCESS_SHADER_READ_BIT};
        vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1,
                             &wrong, 0, nullptr, 0, nullptr);
        dispatch(commands, reader, {set});
    });
    const LoggedFinding found = expect_error("barrier.read-after-write");
    EXPECT_TRUE(has_link(found, "vkCmdPipelineBarrier"));
    EXPECT_TRUE(says(found, "TRANSFER")) << sandbox->text_log();
}

SCENARIO(Field, AThirdAcquireWithNoTimeout, .speeds = kImmediate) {
    gpu::set_min_image_count(2);
    const Swapchain chain = swapchain({.presentable = false});
    for (int count = 0; count < 2; ++count) acquire(chain, semaphore());
    expect_silent();
    gpu::fail_call("vkAcquireNextImageKHR", VK_ERROR_OUT_OF_DATE_KHR);
    uint32_t index = 0;
    vkAcquireNextImageKHR(device, chain, UINT64_MAX, semaphore(), VK_NULL_HANDLE, &index);
    expect_error("swapchain.acquire-limit");
}

// The driver reads the value after another thread has changed it.
SCENARIO(Field, AWaitStaysBlockedThoughItsValueWasReached, .settings = kImpatient, .speeds = kImmediate) {
    VkSemaphore frames = timeline();
    submit(graphics, {.signals = {{frames, 1}}});
    gpu::Gate gate("vkWaitSemaphores");
    const auto stuck = spawn("render", [&] { wait(frames, 1); });
    const LoggedFinding found = await_finding("hang.stall");
    gate.release();
    EXPECT_EQ(found.severity, "warning");
    EXPECT_TRUE(says(found, "changes the call's arguments"));
}

SCENARIO(Field, APresentBlocksBehindAnotherQueuesHeldSubmit, .settings = kImpatient, .speeds = kImmediate) {
    const Swapchain chain = swapchain();
    VkSemaphore acquired = semaphore();
    VkSemaphore upload = named(timeline(), "upload");
    const uint32_t index = acquire(chain, acquired);
    submit(compute, {.waits = {{upload, 1}}});
    gpu::Gate gate("vkQueuePresentKHR");
    const auto stuck = spawn("render", [&] { present(graphics, chain, {.image = index, .waits = {acquired}}); });
    const LoggedFinding found = await_finding("hang.stall");
    gate.release();
    signal(upload, 1);
    EXPECT_EQ(found.severity, "warning");
    EXPECT_TRUE(has_link(found, "vkQueueSubmit") && says(found, "queue \"compute\"") && says(found, "upload"));
    EXPECT_FALSE(says(found, "hidden"));
}

SCENARIO(Field, AnAcquiresFenceIsWaitedForTwice, .settings = kImpatient, .speeds = kImmediate) {
    VkFence acquired = fence();
    acquire(swapchain(), VK_NULL_HANDLE, acquired);
    wait(acquired);
    reset(acquired);
    const auto stuck = spawn("render", [&] { wait(acquired); });
    const LoggedFinding found = await_finding("hang.stall");
    gpu::signal_externally(acquired);
    EXPECT_TRUE(says(found, "already consumed"));
    EXPECT_FALSE(says(found, "successful acquire"));
    for (const char* role : {"stuck", "consumed"}) {
        const LoggedSide* side = side_with_role(found, role);
        EXPECT_TRUE(side != nullptr && side->command == "vkWaitForFences" && side->stack.size() > 2) << role;
    }
}

SCENARIO(Field, TwoFencesAreResetAndOneIsSubmitted, .settings = kImpatient, .speeds = kImmediate) {
    const std::array<VkFence, 2> fences{fence(true), named(fence(true), "spare")};
    vkResetFences(device, 2, fences.data());
    submit(graphics, {.fence = fences[0]});
    const auto stuck = spawn("render", [&] { vkWaitForFences(device, 2, fences.data(), VK_TRUE, UINT64_MAX); });
    const LoggedFinding found = await_finding("hang.stall");
    gpu::signal_externally(fences[1]);
    EXPECT_TRUE(says(found, "spare") && says(found, "wait only for those that were"));
    EXPECT_FALSE(says(found, "acquire"));
}

SCENARIO(Field, ASubmitWaitsOnAnotherSemaphoreThanTheAcquires) {
    acquire(swapchain(), named(semaphore(), "image[0]"));
    submit(graphics, {.waits = {{named(semaphore(), "image[1]")}}});
    const LoggedFinding found = expect_error("semaphore.wait-without-signal");
    EXPECT_TRUE(says(found, "The last acquire signaled VkSemaphore \"image[0]\", which nothing awaits"));
    EXPECT_FALSE(says(found, "fail"));
}

SCENARIO(Field, TheHostSetsAnEventThatTheDeviceHasYetToReset) {
    VkEvent ready = event();
    run(graphics, [&](VkCommandBuffer commands) { reset_event(commands, ready); });
    vkSetEvent(device, ready);
    run(graphics, [&](VkCommandBuffer commands) { wait_event(commands, ready, VK_PIPELINE_STAGE_HOST_BIT); });
    vkQueueWaitIdle(graphics);
    const auto found = findings();
    ASSERT_EQ(found.size(), 1U);
    EXPECT_TRUE(found[0].rule.starts_with("event.") && found[0].severity == "error");
}

}  // namespace fencepost::test
