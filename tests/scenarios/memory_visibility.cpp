// barrier.host-read, memory.unflushed, and memory.host-read-in-flight without traps

#include "resource_uses.h"

using namespace fencepost::test;

namespace {

constexpr const char* kHostRead = "barrier.host-read";
constexpr const char* kUnflushed = "memory.unflushed";
constexpr const char* kEarlyRead = "memory.host-read-in-flight";
constexpr VkDeviceSize kSize = 1024;
constexpr VkBufferUsageFlags kReceives = VK_BUFFER_USAGE_TRANSFER_DST_BIT;
constexpr VkBufferUsageFlags kAnyUsage = BufferOptions{}.usage;
const Barrier kToHost{.source = VK_PIPELINE_STAGE_TRANSFER_BIT,
                      .destination = VK_PIPELINE_STAGE_HOST_BIT,
                      .source_access = VK_ACCESS_TRANSFER_WRITE_BIT,
                      .destination_access = VK_ACCESS_HOST_READ_BIT};

Buffer read_back(App& app) {
    const Buffer made = app.buffer({.size = kSize, .mapped = true, .usage = kReceives});
    app.named(made.handle, "results");
    return made;
}

Buffer not_coherent(App& app, VkBufferUsageFlags usage = kAnyUsage) {
    constexpr uint32_t kNotCoherentType = 3;
    VkDeviceMemory heap =
        app.create(vkAllocateMemory, {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, kSize, kNotCoherentType});
    Buffer made = app.buffer({.size = kSize, .usage = usage, .memory = heap});
    made.words = app.map(heap);
    return made;
}

void flush(App& app, const Buffer& buffer, VkDeviceSize offset = 0, VkDeviceSize size = VK_WHOLE_SIZE) {
    const VkMappedMemoryRange range{VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, nullptr, buffer.memory, offset, size};
    check(vkFlushMappedMemoryRanges(app.device, 1, &range));
}

void invalidate(App& app, const Buffer& buffer) {
    const VkMappedMemoryRange range{VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, nullptr, buffer.memory, 0, VK_WHOLE_SIZE};
    check(vkInvalidateMappedMemoryRanges(app.device, 1, &range));
}

void run_and_wait(App& app, const App::Commands& body) {
    app.run(app.graphics, body);
    check(vkQueueWaitIdle(app.graphics));
}

App::Commands copy_into(App& app, const Buffer& results, const std::optional<Barrier>& after = {}) {
    return [&app, results, after](VkCommandBuffer commands) {
        app.copy(commands, app.buffer({.size = kSize}), results);
        if (after) app.barrier(commands, *after);
    };
}

void upload(App& app, const Buffer& staging, VkDeviceSize offset = 0) {
    run_and_wait(app, [&](auto commands) { copy_from(app, commands, staging, offset, 256); });
}

}  // namespace

SCENARIO(HostRead, AReadBackIsUnmappedDestroyedOrRewrittenWithNoBarrier) {
    const std::vector<std::function<void(const Buffer&)>> endings{
        [&](const Buffer& results) { vkUnmapMemory(device, results.memory); },
        [&](const Buffer& results) { destroy(results.handle); },
        [&](const Buffer& results) { destroy(results.memory); },
        [&](const Buffer& results) { run_and_wait(*this, copy_into(*this, results, kToHost)); }};
    for (const auto& end : endings) {
        restart();
        const Buffer results = read_back(*this);
        run_and_wait(*this, copy_into(*this, results));
        expect_silent();
        end(results);
        const LoggedFinding found = expect_warning(kHostRead);
        expect_mentions(found, {"results", "from TRANSFER and TRANSFER_WRITE to HOST and HOST_READ"});
        EXPECT_EQ(side_of(found, "vkCmdCopyBuffer").submit, 1U);
    }
}

SCENARIO(HostRead, ABarrierThatMissesTheHostOrTheWrite, .apis = kBothApis) {
    const std::vector<std::function<void(Barrier&)>> flaws{
        [](Barrier& barrier) { barrier = {}; },
        [](Barrier& barrier) { barrier.destination_access = VK_ACCESS_HOST_WRITE_BIT; },
        [](Barrier& barrier) { barrier.source_access = VK_ACCESS_TRANSFER_READ_BIT; },
        [](Barrier& barrier) {
            barrier.source = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
            barrier.source_access = VK_ACCESS_SHADER_WRITE_BIT;
        },
        [&](Barrier& barrier) { barrier.buffer = buffer(); }};
    for (const auto& spoil : flaws) {
        restart();
        const Buffer results = read_back(*this);
        Barrier flawed = kToHost;
        spoil(flawed);
        run_and_wait(*this, copy_into(*this, results, flawed));
        vkUnmapMemory(device, results.memory);
        expect_warning(kHostRead);
    }
}

SCENARIO(HostRead, AnInvalidateShowsThatAnyBufferIsRead) {
    const Buffer results = not_coherent(*this);
    run_and_wait(*this, Kernel(*this, "write_storage.comp", storage(results)));
    invalidate(*this, results);
    expect_mentions(expect_warning(kHostRead), {"COMPUTE_SHADER and SHADER_WRITE", "vkInvalidateMappedMemoryRanges"});
}

SCENARIO(HostRead, NoInvalidateAfterTheWait) {
    for (const bool invalidates_too_early : {false, true}) {
        restart();
        const Buffer results = not_coherent(*this, kReceives);
        run(graphics, copy_into(*this, results, kToHost));
        if (invalidates_too_early) invalidate(*this, results);
        vkQueueWaitIdle(graphics);
        vkUnmapMemory(device, results.memory);
        expect_mentions(expect_warning(kHostRead), {"never invalidated"});
    }
}

SCENARIO(HostReadLegal, EveryFormOfTheBarrier, .apis = kBothApis) {
    const Buffer results = read_back(*this);
    Barrier ranged = kToHost;
    ranged.buffer = results;
    Barrier any_read = kToHost;
    any_read.destination_access = VK_ACCESS_MEMORY_READ_BIT;
    for (const Barrier& each : {kToHost, ranged, any_read}) run_and_wait(*this, copy_into(*this, results, each));
    run_and_wait(*this, [&](auto commands) {
        copy_into(*this, results)(commands);
        VkEvent copied = event();
        set_event(commands, copied, kToHost);
        wait_event(commands, copied, kToHost);
    });
    run_and_wait(*this, [&](auto commands) {
        copy_into(*this, results, Barrier{})(commands);
        barrier(commands, {.source = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                           .destination = VK_PIPELINE_STAGE_HOST_BIT,
                           .source_access = 0,
                           .destination_access = VK_ACCESS_HOST_READ_BIT});
    });
}

SCENARIO(HostReadLegal, TheBarrierIsInALaterSubmit) {
    const Buffer results = read_back(*this);
    run(graphics, copy_into(*this, results));
    run_and_wait(*this, [&](auto commands) { barrier(commands, kToHost); });
    run_and_wait(*this, copy_into(*this, results));
    run_and_wait(*this, [&](auto commands) { barrier(commands, kToHost); });
}

SCENARIO(HostReadLegal, BuffersThatTheDeviceCanReadOrTheHostNeverMaps) {
    run_and_wait(*this, copy_into(*this, buffer({.size = kSize, .mapped = true})));
    run_and_wait(*this, copy_into(*this, buffer({.size = kSize, .usage = kReceives})));
}

SCENARIO(HostReadLegal, AClearBeforeTheRealResult) {
    const Buffer results = read_back(*this);
    run_and_wait(*this, [&](auto commands) { fill(commands, results); });
    run_and_wait(*this, copy_into(*this, results, kToHost));
}

SCENARIO(HostReadLegal, AWideInvalidateWithOneGoodResult) {
    const Buffer both = not_coherent(*this);
    run_and_wait(*this, [&](auto commands) {
        vkCmdFillBuffer(commands, both, 0, 256, 1);
        barrier(commands, kToHost);
        vkCmdFillBuffer(commands, both, 512, 256, 1);
    });
    invalidate(*this, both);
}

SCENARIO(HostReadLegal, TheLastResultIsNeverRead) {
    const Buffer results = not_coherent(*this, kReceives);
    run_and_wait(*this, copy_into(*this, results, kToHost));
    invalidate(*this, results);
    run_and_wait(*this, copy_into(*this, results, kToHost));
}

SCENARIO(HostReadLegal, ARefusedSubmitHasNoResult) {
    const Buffer results = read_back(*this);
    VkCommandBuffer commands = record(copy_into(*this, results));
    fencepost::gpu::fail_call("vkQueueSubmit", VK_ERROR_OUT_OF_DEVICE_MEMORY);
    EXPECT_EQ(submit(graphics, commands), VK_ERROR_OUT_OF_DEVICE_MEMORY);
    run_and_wait(*this, [](auto) {});
}

SCENARIO(EarlyRead, MappedAndUnmappedBeforeTheWait) {
    const Buffer results = buffer({.size = kSize});
    run(graphics, copy_into(*this, results, kToHost), {.fence = named(fence(), "copied")});
    map(results.memory);
    vkUnmapMemory(device, results.memory);
    expect_mentions(expect_warning(kEarlyRead), {"copied", "vkMapMemory", "host_access = trap"});
}

SCENARIO(EarlyRead, InvalidatedAndUnmappedBeforeTheWait) {
    const Buffer results = not_coherent(*this);
    run(graphics, copy_into(*this, results, kToHost));
    invalidate(*this, results);
    vkUnmapMemory(device, results.memory);
    expect_warning(kEarlyRead);
}

SCENARIO(EarlyReadLegal, MappedFirstAndWaitedForAfterwards) {
    const Buffer results = buffer({.size = kSize});
    run(graphics, copy_into(*this, results, kToHost));
    map(results.memory);
    vkQueueWaitIdle(graphics);
    vkUnmapMemory(device, results.memory);
}

SCENARIO(EarlyReadLegal, TheMappingHasOtherBytes) {
    const Buffer results = buffer({.size = kSize});
    run(graphics, [&](auto commands) { vkCmdFillBuffer(commands, results, 0, kSize / 2, 1); });
    map(results.memory);
    vkUnmapMemory(device, results.memory);
}

SCENARIO(Unflushed, EveryReadOfBytesThatWereNeverFlushed) {
    FOR_EACH_CASE(use, buffer_reads()) {
        const Buffer data = not_coherent(*this);
        data.words[kUsedWord] = 1;
        flush(*this, data, 0, kUsedOffset);
        run_and_wait(*this, [&](auto commands) { use.record(*this, commands, data); });
        expect_warning(kUnflushed);
    }
}

SCENARIO(Unflushed, UnmappingDoesNotFlush) {
    const Buffer staging = not_coherent(*this);
    staging.words[0] = 1;
    vkUnmapMemory(device, staging.memory);
    upload(*this, staging);
    expect_warning(kUnflushed);
}

SCENARIO(Unflushed, ChangedAfterTheLastFlush) {
    const Buffer staging = not_coherent(*this);
    flush(*this, staging);
    upload(*this, staging);
    staging.words[63] = 1;
    upload(*this, staging);
    EXPECT_EQ(side_of(expect_error(kUnflushed), "vkFlushMappedMemoryRanges").role, "flush");
}

SCENARIO(UnflushedLegal, EachSliceIsFlushedWhileTheNextIsBeingWritten) {
    const Buffer ring = not_coherent(*this);
    flush(*this, ring);
    for (uint32_t frame = 0; frame < 8; ++frame) {
        const VkDeviceSize offset = VkDeviceSize{frame % 4} * 256;
        ring.words[offset / 4] = frame + 1;
        flush(*this, ring, offset, 256);
        ring.words[(offset + 256) % kSize / 4] = ~frame;
        upload(*this, ring, offset);
    }
}

SCENARIO(UnflushedLegal, FlushedBeforeAHeldBatchIsReleased) {
    const Buffer staging = not_coherent(*this);
    VkSemaphore gate = timeline();
    run(graphics, [&](auto commands) { copy_from(*this, commands, staging); }, {.waits = {{gate, 1}}});
    staging.words[0] = 1;
    flush(*this, staging);
    signal(gate, 1);
}

SCENARIO(UnflushedLegal, TheDeviceWroteThem) {
    for (const bool flushes_first : {false, true}) {
        const Buffer scratch = not_coherent(*this);
        if (flushes_first) flush(*this, scratch);
        run_and_wait(*this, [&](auto commands) { fill(commands, scratch, 7); });
        upload(*this, scratch);
    }
}

SCENARIO(UnflushedLegal, CoherentMemory) {
    const Buffer staging = buffer({.size = kSize, .mapped = true});
    flush(*this, staging);
    staging.words[0] = 1;
    upload(*this, staging);
}
