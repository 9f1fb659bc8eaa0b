// Every family of hooks on a guarded fiber of 16 KB, with a finding and without.

#include <algorithm>

#include "harness/fiber.h"
#include "harness/scenario.h"

using namespace fencepost;
using namespace fencepost::test;

namespace {

// Also leaves the most stack that it needed in the test's results.
void on_fiber(const std::function<void()>& body) {
    Fiber fiber(body);
    fiber.resume();
    ::testing::Test::RecordProperty("stack_bytes", static_cast<int>(fiber.bytes_used()));
}

void draw_a_frame(App& app) {
    const Buffer staging = app.buffer({.mapped = true});
    const Buffer data = app.buffer();
    app.named(data.handle, "data");
    VkDescriptorSetLayout layout = app.set_layout();
    VkDescriptorSet set = app.descriptor_set(layout);
    app.write(set, {.buffer = staging});
    const Pipeline compute = app.compute_pipeline("nothing.comp", {layout});
    const RenderTarget target = app.render_target();
    const Pipeline graphics = app.graphics_pipeline(target);
    const Swapchain swapchain = app.swapchain();
    VkSemaphore acquired = app.semaphore();
    VkSemaphore drawn = app.semaphore();
    VkSemaphore uploaded = app.timeline();
    VkEvent flag = app.event();
    VkQueryPool queries = app.query_pool();
    VkFence done = app.fence();

    const uint32_t image = app.acquire(swapchain, acquired);
    app.run(app.transfer,
            [&](auto commands) {
                app.copy(commands, staging, data);
                app.barrier(commands, {.buffer = data, .from = app.transfer, .to = app.graphics});
            },
            {.signals = {{uploaded, 1}}});
    VkCommandBuffer secondary = app.record([&](auto commands) { app.barrier(commands); }, {.secondary = true});
    app.run(app.graphics,
            [&](auto commands) {
                app.begin_label(commands, "frame");
                app.barrier(commands, {.buffer = data, .from = app.transfer, .to = app.graphics});
                vkCmdResetQueryPool(commands, queries, 0, 1);
                app.set_event(commands, flag);
                app.dispatch(commands, compute, {set});
                app.wait_event(commands, flag);
                vkCmdExecuteCommands(commands, 1, &secondary);
                app.begin_pass(commands, target);
                app.bind(commands, graphics);
                const VkDeviceSize offset = 0;
                vkCmdBindVertexBuffers(commands, 0, 1, &data.handle, &offset);
                vkCmdDraw(commands, 3, 1, 0, 0);
                vkCmdEndRenderPass(commands);
                vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, queries, 0);
                app.end_label(commands);
            },
            {.waits = {{uploaded, 1}, {acquired}}, .signals = {{drawn}}, .fence = done});
    app.present(app.graphics, swapchain, {.image = image, .waits = {drawn}});
    app.bind_sparse(app.graphics, {});
    app.wait(uploaded, 1);
    app.wait(done);
    app.reset(done);
    vkResetEvent(app.device, flag);
}

}  // namespace

SCENARIO(FiberLegal, AWholeFrame, .apis = kBothApis) {
    on_fiber([&] { draw_a_frame(*this); });
}

SCENARIO(FiberLegal, EveryCallOnAnotherThread, .speeds = kLate) {
    bool finished = false;
    Fiber* self = nullptr;
    Fiber fiber([&] {
        VkFence done = fence();
        const Buffer data = buffer();
        run(graphics,
            [&](auto commands) {
                self->yield();
                fill(commands, data);
                self->yield();
            },
            {.fence = done});
        self->yield();
        wait(done);
        finished = true;
    });
    self = &fiber;
    while (!finished) spawn("worker", [&] { fiber.resume(); }).join();
}

// The loader alone needs much of a small stack for these.
SCENARIO(FiberLegal, CreatingAnInstanceAndADevice, .speeds = kImmediate) {
    finish_run();
    const auto stack_needed = [](const AppOptions& options) {
        Fiber fiber([&] { App(options).close(); }, 1 << 20);
        fiber.resume();
        return fiber.bytes_used();
    };
    const size_t without_layer = stack_needed({});
    const size_t with_layer = stack_needed({.layers = {kLayerName}});
    RecordProperty("stack_bytes", std::to_string(with_layer) + " against " + std::to_string(without_layer));
    EXPECT_LT(with_layer, without_layer + Fiber::kSmall / 2);
}

SCENARIO(Fiber, DestroyingADeviceAndAnInstance, .speeds = kLate) {
    VkEvent never_set = event();
    run(graphics, [&](auto commands) { wait_event(commands, never_set, VK_PIPELINE_STAGE_HOST_BIT); });
    on_fiber([&] { close(); });
    expect_error("event.wait-never-set");
    EXPECT_EQ(sandbox->log().summaries.size(), 1U);
}

SCENARIO(Fiber, FindingsOfHostCalls, .speeds = kLate) {
    on_fiber([&] {
        const Buffer staging = buffer({.mapped = true});
        const Buffer data = buffer();
        VkDescriptorSetLayout layout = set_layout();
        VkDescriptorSet set = descriptor_set(layout);
        write(set, {.buffer = buffer()});
        const Pipeline pipeline = compute_pipeline("nothing.comp", {layout});
        VkFence done = fence();
        VkCommandBuffer pending = run(graphics, [&](auto commands) { dispatch(commands, pipeline, {set}); });
        run(graphics, [&](auto commands) { copy(commands, staging, data); }, {.fence = done});
        write(set, {.buffer = buffer()});
        destroy(pipeline.handle);
        vkResetCommandBuffer(pending, 0);
        reset(done);
        vkSetEvent(device, event(VK_EVENT_CREATE_DEVICE_ONLY_BIT));
        submit(graphics, {.fence = fence(true)});
        staging.words[0] = 7;
        vkDeviceWaitIdle(device);
    });
    const auto found = expect_findings({error("fence.reset-in-use"), error("descriptor.update-in-use"),
                                        error("lifetime.destroyed-in-use"), error("command-buffer.reset-in-use"),
                                        error("event.device-only"), error("fence.submit-signaled"),
                                        error("memory.host-write-in-flight")});
    const auto reaches_the_test = [](const auto& side) {
        return std::ranges::any_of(side.stack, [](const auto& frame) { return frame.file.ends_with("fibers.cpp"); });
    };
    EXPECT_TRUE(std::ranges::any_of(found[0].sides, reaches_the_test));
}

SCENARIO(Fiber, FindingsOfSwapchainCalls, .speeds = kLate) {
    on_fiber([&] {
        const Swapchain images = swapchain();
        VkSemaphore acquired = semaphore();
        const uint32_t image = acquire(images, acquired);
        acquire(images, acquired);
        present(graphics, images, {.image = image, .waits = {semaphore()}});
    });
    expect_findings({error("semaphore.double-signal"), error("semaphore.wait-without-signal")});
}

SCENARIO(Fiber, FindingsOfRecordedCommands, .settings = {{"ownership", "strict"}}, .speeds = kImmediate) {
    VkCommandPool pool = command_pool();
    VkCommandBuffer first = command_buffer({.pool = pool});
    VkCommandBuffer second = command_buffer({.pool = pool});
    begin(first);
    begin(second);
    gpu::Gate inside("vkCmdSetLineWidth");
    const std::jthread worker = spawn("worker", [&] { on_fiber([&] { vkCmdSetLineWidth(first, 1); }); });
    EXPECT_TRUE(inside.wait_until_reached());
    on_fiber([&] { vkCmdSetDepthBias(second, 0, 0, 0); });
    inside.release();
    expect_findings({error("thread.ownership"), error("thread.race")});
}

SCENARIO(Fiber, AMessengerRunsOnTheFiber, .speeds = kImmediate) {
    Fiber fiber([&] { submit(graphics, {.fence = fence(true)}); });
    std::pair<Fiber*, bool> state{&fiber, false};
    VkDebugUtilsMessengerEXT listener = messenger({.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                   .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                   .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                   .pfnUserCallback = [](auto, auto, auto, void* user) -> VkBool32 {
                                                       auto& [caller, was_on_it] =
                                                           *static_cast<std::pair<Fiber*, bool>*>(user);
                                                       was_on_it = caller->is_current();
                                                       return VK_FALSE;
                                                   },
                                                   .pUserData = &state});
    fiber.resume();
    destroy(listener);
    EXPECT_TRUE(state.second);
}
