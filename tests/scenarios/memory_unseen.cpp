// Writes of the device that the layer's model is wrong or silent about must not pass for the host's.

#include "resource_uses.h"

using namespace fencepost::test;
namespace gpu = fencepost::gpu;

namespace {

void fill_then_read(App& app, const Buffer& data, const Batch& filling, const std::function<void()>& between = {}) {
    app.run(
        app.graphics, [&](auto commands) { app.fill(commands, data, 7); }, filling);
    if (between) between();
    app.run(app.graphics, [&](auto commands) {
        app.barrier(commands);
        copy_from(app, commands, data);
    });
    vkQueueWaitIdle(app.graphics);
    EXPECT_EQ(data.words[0], 7U);
}

}  // namespace

SCENARIO(UnseenWriteLegal, BehindAnExportedSignal) {
    fill_then_read(*this, buffer({.mapped = true}), {.signals = {{exported_timeline(*this), 1}}});
}

SCENARIO(UnseenWriteLegal, BeforeAQueryWithAnOldResult, .speeds = kLate) {
    VkQueryPool clock = query_pool();
    const auto stamp = [&](auto commands) {
        vkCmdResetQueryPool(commands, clock, 0, 1);
        vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, clock, 0);
    };
    run(graphics, stamp);
    vkQueueWaitIdle(graphics);
    fill_then_read(*this, buffer({.mapped = true}), {}, [&] {
        run(graphics, stamp);
        uint32_t time = 0;
        EXPECT_EQ(vkGetQueryPoolResults(device, clock, 0, 1, sizeof time, &time, sizeof time, 0), VK_SUCCESS);
    });
}

SCENARIO(UnseenWrite, TheCheckResumesAfterARealWait) {
    const Buffer data = buffer({.mapped = true});
    fill_then_read(*this, data, {.signals = {{exported_timeline(*this), 1}}});
    run(graphics, [&](auto commands) { copy_from(*this, commands, data); });
    data.words[0] = 8;
    vkQueueWaitIdle(graphics);
    expect_error("memory.host-write-in-flight");
}

SCENARIO(UnseenWriteLegal, InWorkThatAnotherApiLetsGo) {
    const Buffer data = buffer({.mapped = true});
    VkSemaphore gate = exported_timeline(*this);
    VkFence read = fence();
    run(graphics, [&](auto commands) { copy_from(*this, commands, data); }, {.fence = read});
    const auto overwrite = [&](auto commands) {
        barrier(commands);
        fill(commands, data, 7);
    };
    run(graphics, overwrite, {.waits = {{gate, 1}}});
    gpu::signal_externally(gate, 1);
    gpu::finish();
    EXPECT_EQ(data.words[0], 7U);
    wait(read);
}

SCENARIO(UnseenWriteLegal, ThroughAnAliasInABindlessTable) {
    VkDeviceMemory heap = memory(kUsedBufferSize);
    uint32_t* words = map(heap);
    const Buffer written = buffer({.memory = heap});
    const Buffer read = buffer({.memory = heap});
    const Kernel kernel(*this, "write_table.comp", storage(written),
                        {.flags = VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT, .count = 100});
    run(graphics, [&](auto commands) {
        kernel.dispatch(commands);
        barrier(commands);
        copy_from(*this, commands, read);
    });
    words[0] = 7;  // the simulated GPU runs no shaders
    vkQueueWaitIdle(graphics);
}

SCENARIO(UnseenWriteLegal, AnExportedSignalProvesWhatItsHeldBatchWaitsFor) {
    VkSemaphore shared = exported_timeline(*this);
    VkSemaphore link = semaphore();
    VkCommandBuffer first = run(compute, {}, {.signals = {{link}}});
    run(graphics, {}, {.waits = {{link}, {shared, 1}}, .signals = {{shared, 2}}});
    gpu::signal_externally(shared, 1);
    gpu::finish();
    rerecord(first);
}

SCENARIO(UnseenWriteLegal, AnExportedSignalProvesAHeldRelease) {
    VkSemaphore shared = exported_timeline(*this);
    const Buffer data = buffer();
    const auto hand_over = [&](auto commands) { barrier(commands, {.buffer = data, .from = compute, .to = graphics}); };
    run(compute, hand_over, {.waits = {{shared, 1}}, .signals = {{shared, 2}}});
    gpu::signal_externally(shared, 1);
    gpu::finish();
    run(graphics, hand_over);
}

SCENARIO(UnseenWrite, AnEventThatFollowsEveryStageIsRealProof) {
    const Buffer data = buffer({.mapped = true});
    VkEvent done = event();
    run(graphics, [&](auto commands) { set_event(commands, done); });
    while (vkGetEventStatus(device, done) != VK_EVENT_SET) std::this_thread::yield();
    run(graphics, [&](auto commands) { copy_from(*this, commands, data); });
    data.words[0] = 8;
    vkQueueWaitIdle(graphics);
    expect_error("memory.host-write-in-flight");
}
