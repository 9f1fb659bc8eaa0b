// command-buffer.*

#include "resource_uses.h"

using namespace fencepost::test;
namespace gpu = fencepost::gpu;

namespace {

constexpr const char* kReset = "command-buffer.reset-in-use";
constexpr const char* kResubmit = "command-buffer.resubmit-in-use";

App::Commands executing(VkCommandBuffer secondary) {
    return [=](VkCommandBuffer commands) { vkCmdExecuteCommands(commands, 1, &secondary); };
}

struct Recycling {
    const char* name;
    const char* vuid;
    void (*recycle)(App&, VkCommandPool, VkCommandBuffer);
};
const Recycling kRecyclings[] = {
    {"vkBeginCommandBuffer", "00049", [](App& app, VkCommandPool, VkCommandBuffer c) { app.rerecord(c); }},
    {"vkResetCommandBuffer", "00045", [](App&, VkCommandPool, VkCommandBuffer c) { vkResetCommandBuffer(c, 0); }},
    {"vkFreeCommandBuffers", "00047",
     [](App& app, VkCommandPool p, VkCommandBuffer c) { vkFreeCommandBuffers(app.device, p, 1, &c); }},
    {"vkResetCommandPool", "00040",
     [](App& app, VkCommandPool p, VkCommandBuffer) { vkResetCommandPool(app.device, p, 0); }},
    {"vkDestroyCommandPool", "00041", [](App& app, VkCommandPool p, VkCommandBuffer) { app.destroy(p); }},
};

}  // namespace

SCENARIO(CommandBuffer, RecycledWhilePending) {
    for (const bool secondary : {false, true}) {
        FOR_EACH_CASE(way, kRecyclings) {
            VkCommandPool pool = command_pool();
            VkCommandBuffer commands = named(record({}, {.secondary = secondary, .pool = pool}), "scene");
            VkFence done = named(fence(), "scene-done");
            submit(graphics, secondary ? record(executing(commands)) : commands, done);
            way.recycle(*this, pool, commands);
            wait(done);
            finish_run();
            expect_mentions(expect_error(kReset), {"\"scene\"", "scene-done", way.name, way.vuid});
        }
    }
}

SCENARIO(CommandBuffer, WaitedForTheOtherFramesFence, .apis = kBothApis) {
    VkFence fences[] = {named(fence(), "frame[0]"), named(fence(), "frame[1]")};
    VkCommandPool pool = command_pool();
    submit(graphics, record(), fences[0]);
    submit(graphics, {.commands = {record({}, {.pool = pool}), record({}, {.pool = pool})}, .fence = fences[1]});
    wait(fences[0]);
    const int line = __LINE__ + 1;
    spawn("recycler", [&] { vkResetCommandPool(device, pool, 0); });
    reset(fences[1]);
    const LoggedFinding found = expect_findings({error(kReset), error("fence.reset-in-use")}).front();
    expect_mentions(found, {"frame[0]", "frame[1]"});
    EXPECT_EQ(line_of(side_of(found, "vkResetCommandPool")), line);
    EXPECT_NE(side_of(found, "vkResetCommandPool").thread.find("recycler"), std::string::npos);
    EXPECT_EQ(side_of(found, api == Api::Sync1 ? "vkQueueSubmit" : "vkQueueSubmit2").submit, 2U);
}

SCENARIO(CommandBuffer, RerecordedAndSubmittedEachFrameIsOneFinding) {
    VkCommandBuffer commands = command_buffer();
    const Buffer target = buffer();
    for (int frame = 0; frame < 12; ++frame) {
        vkResetCommandBuffer(commands, 0);
        submit(graphics, rerecord(commands, [&](auto c) {
                   barrier(c);
                   fill(c, target);
               }));
    }
    expect_error(kReset);
}

SCENARIO(CommandBuffer, SimultaneousUseStillPendingOnTheOtherQueue) {
    VkCommandBuffer commands = record({}, {.flags = kSimultaneous});
    submit(graphics2, commands);
    submit(graphics, commands);
    vkQueueWaitIdle(graphics);
    vkResetCommandBuffer(commands, 0);
    expect_mentions(expect_error(kReset), {"graphics2"});
}

SCENARIO(CommandBuffer, TimeoutProvesNothing, .speeds = kPaused) {
    VkFence done = fence();
    VkCommandBuffer commands = run(graphics, {}, {.fence = done});
    EXPECT_EQ(wait(done, 0), VK_TIMEOUT);
    vkResetCommandBuffer(commands, 0);
    expect_error(kReset);
}

SCENARIO(CommandBufferLegal, CompletionKnownIndirectly, .apis = kBothApis) {
    VkSemaphore values = timeline();
    uint64_t value = 0;
    const std::function<void()> proofs[] = {
        [&] {
            VkFence later = fence();
            submit(graphics, {.fence = later});
            wait(later);
        },
        [&] {
            VkSemaphore link = semaphore();
            submit(graphics, {.signals = {{link}}});
            submit(compute, {.waits = {{link}}});
            vkQueueWaitIdle(compute);
        },
        [&] { wait(values, value); },
        [&] {
            while (counter(values) < value) continue;
        },
        [&] { spawn("waiter", [&] { vkDeviceWaitIdle(device); }); },
    };
    for (const auto& prove : proofs) {
        for (const Recycling& way : kRecyclings) {
            VkCommandPool pool = command_pool();
            VkCommandBuffer commands = record({}, {.pool = pool});
            submit(graphics, {.commands = {commands}, .signals = {{values, ++value}}});
            vkTrimCommandPool(device, pool, 0);
            prove();
            way.recycle(*this, pool, commands);
        }
    }
}

SCENARIO(CommandBufferLegal, CompletionKnownByReacquiringTheImage) {
    const Swapchain chain = swapchain();
    std::vector<VkCommandBuffer> of_image;
    while (of_image.size() < chain.images.size()) of_image.push_back(command_buffer());
    for (int frame = 0; frame < 9; ++frame) {
        VkFence acquired = fence();
        VkSemaphore drawn = semaphore();
        const uint32_t index = acquire(chain, VK_NULL_HANDLE, acquired);
        wait(acquired);
        submit(graphics, {.commands = {rerecord(of_image[index])}, .signals = {{drawn}}});
        present(graphics, chain, {.image = index, .waits = {drawn}});
    }
}

SCENARIO(CommandBufferLegal, SiblingOfAPendingBufferAndNullsInAFree) {
    VkCommandPool pool = command_pool();
    submit(graphics, record({}, {.pool = pool}));
    const VkCommandBuffer idle[] = {VK_NULL_HANDLE, rerecord(record({}, {.pool = pool}))};
    vkFreeCommandBuffers(device, pool, 2, idle);
}

SCENARIO(CommandBufferLegal, FailedSubmitLeavesItExecutable) {
    VkCommandBuffer commands = record({}, {.flags = kOneTime});
    gpu::fail_call("vkQueueSubmit", VK_ERROR_OUT_OF_HOST_MEMORY, 1);
    EXPECT_EQ(submit(graphics, commands), VK_ERROR_OUT_OF_HOST_MEMORY);
    submit(graphics, commands);
}

SCENARIO(CommandBuffer, SubmittedWhilePending, .apis = kBothApis) {
    VkCommandBuffer commands = named(record(), "scene");
    submit(graphics, commands, named(fence(), "scene-done"));
    submit(graphics2, commands);
    const LoggedFinding found = expect_error(kResubmit);
    expect_mentions(found, {"\"scene\"", "scene-done", "graphics2", api == Api::Sync1 ? "00071" : "03875"});
    EXPECT_EQ(found.sides.size(), 2U);
}

SCENARIO(CommandBuffer, TwiceInOneCall) {
    VkCommandBuffer commands = record();
    submit(graphics, {.commands = {commands, commands}});
    expect_error(kResubmit);
    restart();
    commands = record();
    submit_batches(graphics, {{.commands = {commands}}, {.commands = {commands}}});
    expect_error(kResubmit);
}

SCENARIO(CommandBuffer, OneTimeBufferSubmittedWhilePendingIsOneFinding) {
    VkCommandBuffer commands = record(executing(record({}, {.secondary = true})), {.flags = kOneTime});
    submit(graphics, commands);
    submit(graphics, commands);
    expect_error(kResubmit);
}

SCENARIO(CommandBuffer, SecondaryNeedsItsOwnSimultaneousFlag) {
    VkCommandBuffer primary =
        record(executing(named(record({}, {.secondary = true}), "inner")), {.flags = kSimultaneous});
    submit(graphics, primary);
    submit(graphics, primary);
    expect_mentions(expect_error(kResubmit), {"inner", "00073"});
}

SCENARIO(CommandBuffer, SecondaryExecutedWhilePending) {
    const Commands body = executing(record({}, {.secondary = true}));
    run(graphics, body);
    run(graphics, body);
    expect_mentions(expect_error(kResubmit), {"vkCmdExecuteCommands", "00091"});
}

SCENARIO(CommandBufferLegal, SimultaneousUseOrAfterCompletion, .apis = kBothApis) {
    const Commands shared = executing(record({}, {.flags = kSimultaneous, .secondary = true}));
    VkCommandBuffer first = record(shared, {.flags = kSimultaneous});
    VkCommandBuffer second = record(shared);
    VkCommandBuffer plain = record(executing(record({}, {.secondary = true})));
    for (int frame = 0; frame < 3; ++frame) {
        submit(graphics, {.commands = {first, second, first, plain}});
        submit(graphics2, first);
        vkQueueWaitIdle(graphics);
    }
}

SCENARIO(CommandBuffer, RecordedObjectDestroyed, .apis = kBothApis) {
    const Buffer target = buffer();
    named(target.handle, "counts");
    const int line = __LINE__ + 1;
    VkCommandBuffer commands = record([&](auto c) { vkCmdFillBuffer(c, target, 0, 4, 0); });
    spawn("collector", [&] { destroy(target.handle); });
    submit(graphics, named(commands, "scene"));
    const LoggedFinding found = expect_error(kInvalidated);
    expect_mentions(found, {"counts", "\"scene\"", api == Api::Sync1 ? "00070" : "03874"});
    EXPECT_EQ(line_of(side_of(found, "vkCmdFillBuffer")), line);
    EXPECT_NE(side_of(found, "vkDestroyBuffer").thread.find("collector"), std::string::npos);
}

SCENARIO(CommandBuffer, DestroyedHandleIsReusedBeforeTheSubmit) {
    gpu::set_handles(gpu::Handles::Recurring);
    const Buffer first = buffer();
    VkCommandBuffer commands = record([&](auto c) { fill(c, first); });
    destroy(first.handle);
    ASSERT_EQ(buffer().handle, first.handle);
    submit(graphics, commands);
    expect_error(kInvalidated);
}

SCENARIO(CommandBuffer, BoundSetUpdatedOrFreed) {
    for (const bool freed : {false, true}) {
        restart();
        const Kernel kernel(*this, "read_uniform.comp", {.buffer = buffer()});
        named(kernel.set, "material");
        VkCommandBuffer commands = record(kernel);
        if (freed) vkResetDescriptorPool(device, kernel.pool, 0);
        if (!freed) write(kernel.set, {.buffer = buffer()});
        submit(graphics, commands);
        expect_mentions(expect_error(kInvalidated),
                        {"material", freed ? "vkResetDescriptorPool" : "vkUpdateDescriptorSets"});
    }
}

SCENARIO(CommandBuffer, SecondaryRecycled) {
    FOR_EACH_CASE(way, kRecyclings) {
        VkCommandPool pool = command_pool();
        VkCommandBuffer inner = named(record({}, {.secondary = true, .pool = pool}), "inner");
        VkCommandBuffer primary = record(executing(inner));
        way.recycle(*this, pool, inner);
        submit(graphics, primary);
        expect_mentions(expect_error(kInvalidated), {"inner", way.name});
    }
}

SCENARIO(CommandBuffer, SecondaryTakenByAnotherPrimary) {
    const Commands body = executing(record({}, {.secondary = true}));
    VkCommandBuffer first = record(body);
    run(graphics, body);
    vkQueueWaitIdle(graphics);
    expect_silent();
    submit(graphics, first);
    expect_error(kInvalidated);
}

SCENARIO(CommandBuffer, InvalidSecondaryExecuted) {
    const Buffer target = buffer();
    VkCommandBuffer inner = record([&](auto c) { fill(c, target); }, {.secondary = true});
    destroy(target.handle);
    run(graphics, executing(inner));
    expect_error(kInvalidated);
}

SCENARIO(CommandBuffer, OneTimeBufferSubmittedAgain) {
    VkCommandBuffer commands = record({}, {.flags = kOneTime});
    submit(graphics, commands);
    vkQueueWaitIdle(graphics);
    submit(graphics, commands);
    expect_mentions(expect_error(kInvalidated), {"ONE_TIME_SUBMIT"});
}

SCENARIO(CommandBufferLegal, InvalidBufferMerelyRecycled) {
    for (const Recycling& way : kRecyclings) {
        VkCommandPool pool = command_pool();
        const Buffer target = buffer();
        VkCommandBuffer commands = record([&](auto c) { fill(c, target); }, {.pool = pool});
        destroy(target.handle);
        way.recycle(*this, pool, commands);
    }
}

SCENARIO(CommandBufferLegal, HandleValuesRecur) {
    gpu::set_handles(gpu::Handles::Recurring);
    VkCommandBuffer commands = command_buffer();
    for (int frame = 0; frame < 4; ++frame) {
        const Buffer target = buffer();
        const Kernel kernel(*this, "write_storage.comp", storage(target));
        rerecord(commands,
                 [&](auto c) {
                     destroy(buffer().handle);
                     fill(c, buffer());
                     fill(c, target);
                     barrier(c);
                     kernel.dispatch(c);
                 },
                 {.flags = kOneTime});
        submit(graphics, commands);
        vkQueueWaitIdle(graphics);
        destroy(target.handle);
        destroy(kernel.pool);
        destroy(kernel.pipeline.handle);
    }
}

SCENARIO(CommandBufferLegal, ExemptBindingsUpdatedAndLayoutsDestroyedAfterRecording) {
    for (const VkDescriptorBindingFlags flags :
         {VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT, VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT}) {
        const Kernel kernel(*this, "nothing.comp", storage(buffer()), {.flags = flags});
        VkCommandBuffer commands = record(kernel);
        write(kernel.set, storage(buffer()));
        destroy(kernel.pipeline.layout);
        destroy(kernel.layout);
        submit(graphics, commands);
    }
}
