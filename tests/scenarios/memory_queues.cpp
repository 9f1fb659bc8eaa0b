// memory.cross-queue-race

#include "resource_uses.h"

using namespace fencepost::test;

namespace {

constexpr const char* kCrossQueueRace = "memory.cross-queue-race";

App::Commands filling(VkBuffer buffer, VkDeviceSize offset = 0, VkDeviceSize size = VK_WHOLE_SIZE) {
    return [=](VkCommandBuffer commands) { vkCmdFillBuffer(commands, buffer, offset, size, 1); };
}

Buffer shared_buffer(App& app) { return app.buffer({.size = kUsedBufferSize, .concurrent = true}); }

// Each frame's compute work fills the vertices of its own slot, and its draw waits for the value `lag` frames back.
void run_async_compute(App& app, uint64_t lag) {
    const Buffer particles = shared_buffer(app);
    app.named(particles.handle, "particles");
    VkSemaphore simulated = app.named(app.timeline(1), "simulated");
    VkSemaphore drawn = app.timeline(3);
    for (uint64_t frame = 2; frame < 14; ++frame) {
        const VkDeviceSize slot = frame % 3 * 256;
        app.wait(drawn, frame - 1);
        app.wait(simulated, std::max<uint64_t>(frame, 4) - 3);
        app.run(app.compute, Kernel(app, "write_storage.comp", storage(particles, slot)),
                {.signals = {{simulated, frame}}});
        app.run(app.graphics, [&](auto commands) { draw_vertices(app, commands, particles, slot); },
                {.waits = {{simulated, frame - lag}}, .signals = {{drawn, frame + 2}}});
    }
}

}  // namespace

SCENARIO(QueueRace, TwoQueuesWriteOneRange, .apis = kBothApis) {
    const Buffer counts = shared_buffer(*this);
    named(counts.handle, "counts");
    const int first_line = __LINE__ + 1;
    run(compute, [&](auto commands) { vkCmdFillBuffer(commands, counts, 0, 128, 1); });
    spawn("streamer", [&] {
        begin_label(transfer, "Stream");
        run(transfer, [&](auto commands) { vkCmdUpdateBuffer(commands, counts, 124, 8, "8 bytes"); });
        end_label(transfer);
    });
    const LoggedFinding found = expect_error(kCrossQueueRace);
    expect_mentions(found, {"counts", "124"});
    const LoggedSide& first = side_of(found, "vkCmdFillBuffer");
    const LoggedSide& second = side_of(found, "vkCmdUpdateBuffer");
    EXPECT_EQ(line_of(first), first_line);
    EXPECT_EQ(first.submit, 1U);
    EXPECT_NE(first.queue.find("compute"), std::string::npos);
    EXPECT_EQ(second.submit, 2U);
    EXPECT_NE(second.thread.find("streamer"), std::string::npos);
    EXPECT_EQ(second.labels, std::vector<std::string>{"Stream"});
}

SCENARIO(QueueRace, DrawWaitsForThePreviousFramesValue, .apis = kBothApis) {
    run_async_compute(*this, 1);
    expect_mentions(expect_error(kCrossQueueRace), {"particles", "vkCmdDispatch", "vkCmdDraw", "simulated"});
}

SCENARIO(QueueRaceLegal, DrawWaitsForThisFramesValue, .apis = kBothApis) { run_async_compute(*this, 0); }

SCENARIO(QueueRace, EveryBufferAccessAgainstAWrite) {
    for (const auto& uses : {buffer_reads(), buffer_writes()}) {
        FOR_EACH_CASE(use, uses) {
            const Buffer data = shared_buffer(*this);
            const VkDeviceSize end = kUsedOffset + use.bytes;
            run(transfer, filling(data, 0, kUsedOffset));
            run(graphics, [&](auto commands) { use.record(*this, commands, data); });
            run(transfer, filling(data, end));
            expect_silent();
            run(compute, filling(data, end - 4, 4));
            side_of(expect_findings({use.verdict(kCrossQueueRace)}).front(), use.name);
        }
    }
}

SCENARIO(QueueRace, ReadsAtAnUnknownPlaceAgainstAWrite) {
    FOR_EACH_CASE(use, unplaced_buffer_reads()) {
        const Buffer data = shared_buffer(*this);
        run(graphics, [&](auto commands) { use.record(*this, commands, data); });
        run(compute, filling(data));
        side_of(expect_findings({use.verdict(kCrossQueueRace)}).front(), use.name);
    }
}

SCENARIO(QueueRace, AnUnprovedConflictHidesNoProvedOne) {
    const Buffer data = shared_buffer(*this);
    run(graphics, Kernel(*this, "read_anywhere.comp", storage(data)));
    run(transfer, filling(data, 0, 16));
    expect_silent();
    vkQueueWaitIdle(transfer);
    run(compute, filling(data));
    expect_error(kCrossQueueRace);
}

SCENARIO(QueueRace, EveryImageAccessAgainstAWrite) {
    for (const auto& uses : {image_reads(), image_writes()}) {
        FOR_EACH_CASE(use, uses) {
            Image picture = image({.levels = 2, .layers = 2});
            picture.view = view_of(*this, picture, {kColor, 0, 1, 0, 1});
            VkCommandBuffer user = record([&](auto commands) { use.record(*this, commands, picture); });
            run(graphics2, [&](auto commands) {
                clear(commands, picture, {kColor, 1, VK_REMAINING_MIP_LEVELS, 0, 2});
                clear(commands, picture, {kColor, 0, 1, 1, VK_REMAINING_ARRAY_LAYERS});
            });
            submit(graphics, user);
            vkDeviceWaitIdle(device);
            expect_silent();
            run(graphics2, [&](auto commands) { clear(commands, picture); });
            submit(graphics, user);
            side_of(expect_findings({use.verdict(kCrossQueueRace)}).front(), use.name);
        }
    }
}

SCENARIO(QueueRace, LayoutTransitionWrites, .apis = kBothApis) {
    const Image picture = image();
    run(graphics, [&](auto commands) { image_reads().front().record(*this, commands, picture); });
    run(graphics2, [&](auto commands) { barrier(commands, {.image = picture}); });
    expect_silent();
    run(graphics2, [&](auto c) { barrier(c, {.image = picture, .new_layout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL}); });
    expect_error(kCrossQueueRace);
}

SCENARIO(QueueRace, TwoPassesOnOneFramebufferAreOneFinding) {
    const RenderTarget target = render_target();
    for (VkQueue queue : {graphics, graphics2}) {
        run(queue, [&](auto commands) {
            begin_pass(commands, target);
            vkCmdEndRenderPass(commands);
        });
    }
    expect_error(kCrossQueueRace);
}

SCENARIO(QueueRace, ExclusiveBufferOnTwoFamiliesIsOneFinding) {
    const Buffer data = buffer();
    run(transfer, filling(data));
    run(graphics, [&](auto commands) { copy_from(*this, commands, data); });
    expect_error(kCrossQueueRace);
}

SCENARIO(QueueRace, JudgedWhenTheHeldBatchIsReleased) {
    const Buffer data = shared_buffer(*this);
    VkSemaphore gate = timeline();
    run(compute, filling(data), {.waits = {{gate, 1}}});
    run(graphics, filling(data));
    expect_silent();
    signal(gate, 1);
    expect_error(kCrossQueueRace);
}

SCENARIO(QueueRace, BuffersThatAliasOneMemory) {
    VkDeviceMemory heap = memory(1024);
    run(graphics, filling(buffer({.size = 512, .memory = heap})));
    run(graphics2, filling(buffer({.memory = heap, .offset = 512})));
    expect_silent();
    run(graphics2, filling(buffer({.memory = heap, .offset = 256})));
    expect_error(kCrossQueueRace);
}

SCENARIO(QueueRaceLegal, TwoReads) {
    const Buffer data = shared_buffer(*this);
    const Image picture = image();
    for (VkQueue queue : {graphics, graphics2}) {
        for (const auto& use : buffer_reads()) run(queue, [&](auto commands) { use.record(*this, commands, data); });
        for (const auto& use : image_reads()) run(queue, [&](auto commands) { use.record(*this, commands, picture); });
    }
}

SCENARIO(QueueRaceLegal, AccessesThatAreOnlyPossible) {
    const Buffer data = shared_buffer(*this);
    run(transfer, filling(data));
    for (const auto& uses : {possible_buffer_reads(), possible_buffer_writes()}) {
        for (const auto& use : uses) run(graphics, [&](auto commands) { use.record(*this, commands, data); });
    }
    const Kernel painter(*this, "maybe_write_image.comp",
                         {.type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, .view = image().view});
    run(graphics, painter);
    run(graphics2, painter);
}

SCENARIO(QueueRaceLegal, ConditionalDraws, .app = {.device_extensions = {"VK_EXT_conditional_rendering"}}) {
    const Buffer data = shared_buffer(*this);
    const VkConditionalRenderingBeginInfoEXT condition{
        VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT, nullptr,
        buffer({.usage = VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT})};
    run(transfer, filling(data));
    run(graphics, [&](auto commands) {
        proc<PFN_vkCmdBeginConditionalRenderingEXT>("vkCmdBeginConditionalRenderingEXT")(commands, &condition);
        draw_vertices(*this, commands, data, 0);
        Kernel(*this, "write_storage.comp", storage(data)).dispatch(commands);
        proc<PFN_vkCmdEndConditionalRenderingEXT>("vkCmdEndConditionalRenderingEXT")(commands);
    });
}

SCENARIO(QueueRaceLegal, DisjointTexelsOfOneLevel) {
    const Image atlas = image();
    for (const int32_t x : {0, 8}) {
        const VkBufferImageCopy region{0, 0, 0, {kColor, 0, 0, 1}, {x, 0, 0}, {8, 8, 1}};
        run(x == 0 ? graphics : graphics2,
            [&](auto c) { vkCmdCopyBufferToImage(c, buffer(), atlas, VK_IMAGE_LAYOUT_GENERAL, 1, &region); });
    }
}

SCENARIO(QueueRaceLegal, EveryKindOfOrder, .apis = kBothApis) {
    const Buffer data = shared_buffer(*this);
    VkSemaphore first = semaphore();
    VkSemaphore second = semaphore();
    VkSemaphore values = timeline();
    VkFence done = fence();
    run(transfer, filling(data));
    submit(transfer, {.signals = {{first}}});
    submit(compute, {.waits = {{first}}, .signals = {{second}}});
    submit(graphics, {.waits = {{second}}});
    run(graphics, filling(data), {.fence = done});
    wait(done);
    run(compute, filling(data), {.waits = {{values, 1}}, .signals = {{values, 2}}});
    run(transfer, filling(data), {.signals = {{values, 1}}});
    run(graphics2, filling(data), {.waits = {{values, 3}}});
    wait(values, 2);
    signal(values, 3);
}

SCENARIO(QueueRaceLegal, BarrierOnOneQueue) {
    const Buffer data = buffer();
    run(graphics, filling(data));
    run(graphics, [&](auto commands) { barrier(commands); });
    run(graphics, filling(data));
}

SCENARIO(QueueRaceLegal, OrderedThroughAnotherApi) {
    const Buffer data = shared_buffer(*this);
    VkSemaphore outward = exported_timeline(*this);
    VkSemaphore inward = exported_timeline(*this);
    run(graphics, filling(data), {.waits = {{inward, 1}}});
    run(compute, filling(data), {.signals = {{outward, 1}}});
    fencepost::gpu::finish();
    fencepost::gpu::signal_externally(inward, 1);
}

SCENARIO(QueueRace, FirstOfManyUploadsThatNothingWaitedFor) {
    const Buffer first = shared_buffer(*this);
    run(transfer, filling(first));
    VkCommandBuffer other = record(
        [&](auto commands) {
            barrier(commands);
            fill(commands, buffer());
        },
        {.queue = transfer, .flags = kSimultaneous});
    for (int i = 0; i < 200; ++i) submit(transfer, other);
    run(graphics, [&](auto commands) { copy_from(*this, commands, first); });
    expect_error(kCrossQueueRace);
}

SCENARIO(QueueRaceLegal, AtomicsOnTwoQueues) {
    const Buffer counts = shared_buffer(*this);
    for (VkQueue queue : {graphics, compute}) run(queue, Kernel(*this, "count.comp", storage(counts)));
}

SCENARIO(QueueRaceLegal, AShaderOnlyAsksForAnImagesSize) {
    const Image picture = image();
    run(graphics, [&](auto commands) { clear(commands, picture); });
    run(graphics2, Kernel(*this, "image_size.comp", sampled(*this, picture.view)));
}

SCENARIO(QueueRace, AnAliasMadeAfterTheFirstBufferWasUsed) {
    VkDeviceMemory heap = memory(4096);
    const auto buffer_at = [&](VkDeviceSize offset) { return buffer({.size = 512, .memory = heap, .offset = offset}); };
    run(graphics, filling(buffer_at(0)));
    run(graphics2, filling(buffer_at(1024)));
    expect_silent();
    run(graphics2, filling(buffer_at(256)));
    expect_error(kCrossQueueRace);
}
