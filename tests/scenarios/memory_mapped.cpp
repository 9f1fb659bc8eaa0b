// memory.host-write-in-flight

#include <array>

#include "resource_uses.h"

using namespace fencepost::test;
namespace gpu = fencepost::gpu;
namespace newer = fencepost::newer;

namespace {

constexpr const char* kHostWriteInFlight = "memory.host-write-in-flight";
constexpr uint32_t kFramesInFlight = 3;
constexpr uint32_t kMappedFrames = 12;

// Each frame waits for the fence of its slot, has the host write, and submits what `record` records.
void run_mapped_frames(App& app, const std::function<void(uint32_t frame, VkCommandBuffer)>& write_and_record) {
    std::array<VkFence, kFramesInFlight> fences{};
    for (uint32_t slot = 0; slot < kFramesInFlight; ++slot) {
        fences[slot] = app.named(app.fence(true), "frame[" + std::to_string(slot) + "]");
    }
    for (uint32_t frame = 0; frame < kMappedFrames; ++frame) {
        VkFence fence = fences[frame % kFramesInFlight];
        app.wait(fence);
        app.reset(fence);
        app.run(app.graphics, [&](auto commands) { write_and_record(frame, commands); }, {.fence = fence});
    }
    vkDeviceWaitIdle(app.device);
}

void read_on(App& app, VkQueue queue, const Buffer& buffer, const Batch& batch = {}) {
    app.run(
        queue, [&](auto commands) { copy_from(app, commands, buffer, kUsedOffset); }, batch);
}

}  // namespace

SCENARIO(HostWrite, OneRangeForThreeFramesInFlight) {
    FOR_EACH_CASE(use, buffer_reads()) {
        const Buffer data = mapped_buffer(*this);
        named(data.handle, "per-frame");
        run_mapped_frames(*this, [&](uint32_t frame, auto commands) {
            data.words[kUsedWord] = frame + 1;
            use.record(*this, commands, data);
        });
        const LoggedFinding found = expect_findings({use.verdict(kHostWriteInFlight)}).front();
        expect_mentions(found, {"per-frame", "frame[0]"});
        EXPECT_EQ(side_of(found, use.name).submit, 1U);
    }
}

SCENARIO(HostWrite, ReportNamesTheRangeTheReaderAndTheFence, .apis = kBothApis) {
    const Buffer staging = mapped_buffer(*this);
    const Buffer target = buffer();
    named(staging.handle, "staging");
    VkFence done = named(fence(), "upload-done");
    VkCommandBuffer upload = named(command_buffer(), "mesh-copies");
    int line = 0;
    spawn("loader", [&] {
        rerecord(upload, [&](auto commands) {
            begin_label(commands, "Meshes");
            const VkBufferCopy region{512, 0, 128};
            line = __LINE__ + 1;
            vkCmdCopyBuffer(commands, staging, target, 1, &region);
            end_label(commands);
        });
    });
    submit(graphics, upload, done);
    staging.words[639 / 4] = 1;
    wait(done);
    const LoggedFinding found = expect_error(kHostWriteInFlight);
    expect_mentions(found, {"staging", "512", "upload-done", "mesh-copies"});
    const LoggedSide& read = side_of(found, "vkCmdCopyBuffer");
    EXPECT_EQ(line_of(read), line);
    EXPECT_NE(read.thread.find("loader"), std::string::npos);
    EXPECT_NE(read.queue.find("graphics"), std::string::npos);
    EXPECT_EQ(read.labels, std::vector<std::string>{"Meshes"});
}

SCENARIO(HostWrite, EveryReadEndsAtItsLastByte) {
    FOR_EACH_CASE(use, buffer_reads()) {
        const Buffer data = mapped_buffer(*this);
        const size_t end = kUsedWord + use.bytes / 4;
        VkCommandBuffer commands = run(graphics, [&](auto c) { use.record(*this, c, data); });
        std::fill(data.words, data.words + kUsedWord, 1);
        std::fill(data.words + end, data.words + kUsedBufferSize / 4, 1);
        vkQueueWaitIdle(graphics);
        expect_silent();
        submit(graphics, commands);
        data.words[end - 1] = 1U << 24;
        vkQueueWaitIdle(graphics);
        expect_findings({use.verdict(kHostWriteInFlight)});
    }
}

SCENARIO(HostWrite, BufferAndMappingAtOffsetsOfTheirMemory) {
    VkDeviceMemory heap = memory(1 << 16);
    const Buffer data = buffer({.size = kUsedBufferSize, .memory = heap, .offset = 8192});
    void* address = nullptr;
    const newer::MemoryMapInfo info{.memory = heap, .offset = 4096, .size = 4096 + kUsedOffset + 8};
    check(proc<newer::MapMemory2>("vkMapMemory2KHR")(device, &info, &address));
    read_on(*this, graphics, data);
    static_cast<uint32_t*>(address)[1024 + kUsedWord] = 1;
    vkQueueWaitIdle(graphics);
    expect_error(kHostWriteInFlight);
}

SCENARIO(HostWrite, SeenWhenTheMemoryIsUnmapped) {
    const Buffer data = mapped_buffer(*this);
    read_on(*this, graphics, data);
    data.words[kUsedWord] = 1;
    vkUnmapMemory(device, data.memory);
    vkQueueWaitIdle(graphics);
    expect_error(kHostWriteInFlight);
}

SCENARIO(HostWrite, MappedOnlyForEachWrite) {
    const Buffer data = buffer({.size = kUsedBufferSize});
    run_mapped_frames(*this, [&](uint32_t frame, auto commands) {
        map(data.memory)[kUsedWord] = frame + 1;
        vkUnmapMemory(device, data.memory);
        copy_from(*this, commands, data, kUsedOffset);
    });
    expect_error(kHostWriteInFlight);
}

SCENARIO(HostWrite, AfterTheHostSignalThatLetTheWorkStart) {
    const Buffer data = mapped_buffer(*this);
    VkSemaphore gate = timeline();
    VkSemaphore done = named(timeline(), "done");
    read_on(*this, transfer, data, {.waits = {{gate, 1}}, .signals = {{done, 5}}});
    signal(gate, 1);
    data.words[kUsedWord] = 1;
    wait(done, 5);
    expect_mentions(expect_error(kHostWriteInFlight), {"\"done\""});
}

SCENARIO(HostWrite, ADeviceWriteElsewhereIsNoExcuse) {
    const Buffer data = mapped_buffer(*this);
    run(graphics, [&](auto commands) {
        vkCmdFillBuffer(commands, data, 0, kUsedOffset, 7);
        copy_from(*this, commands, data, kUsedOffset);
    });
    data.words[kUsedWord] = 1;
    vkQueueWaitIdle(graphics);
    expect_error(kHostWriteInFlight);
}

SCENARIO(HostWrite, MemoryFreedInFlightIsNotTouched) {
    const Buffer data = mapped_buffer(*this);
    read_on(*this, graphics, data);
    destroy(data.memory);
    vkQueueWaitIdle(graphics);
    expect_error("lifetime.destroyed-in-use");
}

SCENARIO(HostWrite, SummarySaysThatAllWasChecked) {
    const Buffer data = mapped_buffer(*this);
    run_mapped_frames(*this, [&](uint32_t, auto commands) { copy_from(*this, commands, data, 0, 100); });
    finish_run();
    Fields summary = sandbox->log().summaries.at(0);
    EXPECT_EQ(summary["/mapped_submits_checked"], std::to_string(kMappedFrames));
    EXPECT_EQ(summary["/mapped_bytes"], std::to_string(100 * kMappedFrames));
    EXPECT_EQ(summary["/mapped_bytes_checked"], summary["/mapped_bytes"]);
}

// No machine hashes 200 GB within the budget.
SCENARIO(HostWrite, SummarySaysWhatShareTheBudgetAllowed, .speeds = kPaused) {
    constexpr VkDeviceSize kSize = 32 << 20;
    constexpr uint64_t kSubmits = 6400;
    const Buffer data = mapped_buffer(*this, kSize);
    const Image target = image({.size = 2048, .layers = 2});
    const VkBufferImageCopy region{0, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 2}, {}, {2048, 2048, 1}};
    VkCommandBuffer upload = record(
        [&](auto commands) { vkCmdCopyBufferToImage(commands, data, target, VK_IMAGE_LAYOUT_GENERAL, 1, &region); });
    for (uint64_t i = 0; i < kSubmits; ++i) {
        submit(graphics, upload);
        gpu::finish();
        vkQueueWaitIdle(graphics);
    }
    finish_run();
    Fields summary = sandbox->log().summaries.at(0);
    EXPECT_EQ(summary["/mapped_submits"], std::to_string(kSubmits));
    EXPECT_GT(std::stoull(summary["/mapped_bytes_checked"]), 0U);
    EXPECT_LT(std::stoull(summary["/mapped_bytes_checked"]), kSubmits * kSize);
    EXPECT_NE(sandbox->text_log().find("mapped"), std::string::npos);
    expect_silent();
}

SCENARIO(HostWriteLegal, TripleBufferedSlicesOfOneBuffer) {
    const Buffer data = mapped_buffer(*this);
    const Kernel kernel(*this, "read_uniform.comp",
                        {.type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, .buffer = data, .range = 256});
    run_mapped_frames(*this, [&](uint32_t frame, auto commands) {
        const uint32_t offset = frame % kFramesInFlight * 256;
        std::fill_n(data.words + offset / 4, 64, frame + 1);
        kernel.dispatch(commands, {offset});
        copy_from(*this, commands, data, offset, 256);
        draw_vertices(*this, commands, data, offset);
    });
}

SCENARIO(HostWriteLegal, RingAppendsBehindBindingsThatRunToItsEnd) {
    const Buffer ring = mapped_buffer(*this, VkDeviceSize{256} * kMappedFrames);
    run_mapped_frames(*this, [&](uint32_t frame, auto commands) {
        const uint32_t offset = frame * 256;
        std::fill_n(ring.words + offset / 4, 64, frame + 1);
        Kernel(*this, "read_uniform.comp", {.buffer = ring, .offset = offset}).dispatch(commands);
        Kernel(*this, "read_array.comp", storage(ring)).dispatch(commands);
        draw_vertices(*this, commands, ring, 0, offset / 16);
    });
}

SCENARIO(HostWriteLegal, RangesMerelyBound) {
    const Buffer data = mapped_buffer(*this);
    for (const auto& uses : {possible_buffer_reads(), unplaced_buffer_reads()}) {
        for (const auto& use : uses) {
            SCOPED_TRACE(use.name);
            run(graphics, [&](auto commands) { use.record(*this, commands, data); });
            ++data.words[kUsedWord];
            vkQueueWaitIdle(graphics);
            expect_silent();
        }
    }
}

SCENARIO(HostWriteLegal, RowsBetweenThoseThatACopyReads) {
    const Buffer data = mapped_buffer(*this);
    const VkBufferImageCopy region{0, 16, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {}, {8, 4, 1}};
    run(graphics, [&](auto c) { vkCmdCopyBufferToImage(c, data, image(), VK_IMAGE_LAYOUT_GENERAL, 1, &region); });
    data.words[8] = 1;
}

SCENARIO(HostWriteLegal, WriteBeforeTheHostSignalThatGatesTheWork, .apis = kBothApis) {
    const Buffer data = buffer({.size = kUsedBufferSize, .mapped = true, .concurrent = true});
    VkSemaphore gate = timeline();
    VkSemaphore onward = timeline();
    read_on(*this, graphics, data, {.waits = {{gate, 1}}, .signals = {{onward, 1}}});
    read_on(*this, graphics, data);
    read_on(*this, compute, data, {.waits = {{onward, 1}}});
    data.words[kUsedWord] = 1;
    signal(gate, 1);
}

SCENARIO(HostWriteLegal, WriteBeforeASignalFromAnotherApi) {
    const Buffer data = mapped_buffer(*this);
    VkSemaphore gate = exported_timeline(*this);
    read_on(*this, graphics, data, {.waits = {{gate, 1}}});
    read_on(*this, graphics, data);
    data.words[kUsedWord] = 1;
    gpu::signal_externally(gate, 1);
}

SCENARIO(HostWriteLegal, WriteOnceAnEventShowsThatTheReadIsOver) {
    const Buffer data = mapped_buffer(*this);
    VkEvent copied = event();
    run(graphics, [&](auto commands) {
        copy_from(*this, commands, data, kUsedOffset);
        set_event(commands, copied, VK_PIPELINE_STAGE_TRANSFER_BIT);
        fill(commands, buffer());
    });
    while (vkGetEventStatus(device, copied) != VK_EVENT_SET) continue;
    data.words[kUsedWord] = 1;
}

// The simulated GPU runs no shader, so the host stores for it.
SCENARIO(HostWriteLegal, TheDeviceWritesMappedMemory) {
    for (const auto& uses : {buffer_writes(), possible_buffer_writes()}) {
        for (const auto& use : uses) {
            SCOPED_TRACE(use.name);
            const auto write = [&](const Buffer& data, const Batch& batch = {}) {
                run(
                    graphics2, [&](auto commands) { use.record(*this, commands, data); }, batch);
            };
            const Buffer written_first = mapped_buffer(*this);
            VkSemaphore written = semaphore();
            write(written_first, {.signals = {{written}}});
            read_on(*this, graphics, written_first, {.waits = {{written}}});
            ++written_first.words[kUsedWord];

            const Buffer read_first = mapped_buffer(*this);
            VkSemaphore read = semaphore();
            read_on(*this, graphics, read_first, {.signals = {{read}}});
            write(read_first, {.waits = {{read}}});
            ++read_first.words[kUsedWord];
            vkDeviceWaitIdle(device);
            expect_silent();
        }
    }
}

SCENARIO(HostWriteLegal, ShaderFillsAMappedIndexBuffer) {
    const Buffer indices = mapped_buffer(*this);
    const Kernel generator(*this, "write_array.comp", storage(indices));
    run_mapped_frames(*this, [&](uint32_t frame, auto commands) {
        indices.words[0] = frame;  // as the previous frame's shader would
        barrier(commands);
        generator.dispatch(commands);
        barrier(commands);
        in_pass(*this, commands, [&] {
            vkCmdBindIndexBuffer(commands, indices, 0, VK_INDEX_TYPE_UINT32);
            vkCmdDrawIndexed(commands, 3, 1, 0, 0, 0);
        });
    });
}

SCENARIO(HostWriteLegal, DeviceWritesThroughAnAliasQueryResultsOrAnAddress) {
    const Buffer data = mapped_buffer(*this);
    const auto read_then = [&](const Buffer& source, const Commands& write) {
        read_on(*this, graphics, source);
        run(graphics, [&](auto commands) {
            barrier(commands);
            write(commands);
        });
        ++source.words[kUsedWord];
        vkQueueWaitIdle(graphics);
        expect_silent();
    };
    read_then(data, [&](auto c) { fill(c, buffer({.memory = data.memory, .offset = kUsedOffset}), 9); });
    read_then(data, [&](auto c) { vkCmdCopyQueryPoolResults(c, query_pool(), 0, 1, data, kUsedOffset, 4, 0); });

    const Buffer addressed =
        buffer({.size = kUsedBufferSize,
                .mapped = true,
                .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT});
    const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, addressed};
    EXPECT_NE(vkGetBufferDeviceAddress(device, &info), 0U);
    const Kernel writer(*this, "write_address.comp", {.buffer = buffer()});
    read_then(addressed, writer);
    Buffer alias = buffer({.size = kUsedBufferSize, .memory = addressed.memory});
    alias.words = addressed.words;
    read_then(alias, writer);
}

SCENARIO(HostWriteLegal, MapFlushAndUnmapAlone) {
    const Buffer data = mapped_buffer(*this);
    read_on(*this, graphics, data);
    const VkMappedMemoryRange all{VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, nullptr, data.memory, 0, VK_WHOLE_SIZE};
    vkFlushMappedMemoryRanges(device, 1, &all);
    vkUnmapMemory(device, data.memory);
    map(data.memory)[0] = 1;
    read_on(*this, graphics, data);
    const newer::MemoryUnmapInfo info{.memory = data.memory};
    proc<newer::UnmapMemory2>("vkUnmapMemory2KHR")(device, &info);
    read_on(*this, graphics, data);
}

SCENARIO(HostWriteLegal, WriteAfterAFailedSubmit) {
    const Buffer data = mapped_buffer(*this);
    VkCommandBuffer upload = record([&](auto commands) { copy_from(*this, commands, data, kUsedOffset); });
    gpu::fail_call("vkQueueSubmit", VK_ERROR_OUT_OF_DEVICE_MEMORY);
    EXPECT_EQ(submit(graphics, upload), VK_ERROR_OUT_OF_DEVICE_MEMORY);
    data.words[kUsedWord] = 1;
    submit(graphics, upload);
}

SCENARIO(HostWriteLegal, TwoThreadsSeeOneCompletionAndOneWritesAtOnce) {
    constexpr VkDeviceSize kSize = 1 << 16;
    const Buffer data = mapped_buffer(*this, kSize);
    VkSemaphore done = timeline();
    VkCommandBuffer upload = record([&](auto commands) { copy_from(*this, commands, data, 0, kSize); });
    for (uint32_t round = 1; round <= 50; ++round) {
        submit(graphics, {.commands = {upload}, .signals = {{done, round}}});
        const auto watcher = spawn("watcher", [&] { wait(done, round); });
        wait(done, round);
        data.words[kSize / 4 - 1] = round;
    }
}

SCENARIO(HostWrite, OneWriteUnderSeveralReadersIsOneFinding) {
    const Buffer data = mapped_buffer(*this);
    run(graphics, [&](auto commands) {
        for (const auto& use : buffer_reads()) use.record(*this, commands, data);
    });
    data.words[kUsedWord] = 1;
    vkQueueWaitIdle(graphics);
    expect_error(kHostWriteInFlight);
}

SCENARIO(HostWrite, MemoryThatIsNotCoherent) {
    constexpr uint32_t kNotCoherent = 3;
    VkDeviceMemory heap =
        create(vkAllocateMemory, {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, 2 * kUsedBufferSize, kNotCoherent});
    const Buffer readback = buffer({.size = kUsedBufferSize, .memory = heap});
    const Buffer staging = buffer({.size = kUsedBufferSize,
                                   .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT,
                                   .memory = heap,
                                   .offset = kUsedBufferSize});
    uint32_t* words = map(heap);
    const VkMappedMemoryRange all{VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, nullptr, heap, 0, VK_WHOLE_SIZE};
    vkFlushMappedMemoryRanges(device, 1, &all);
    run(graphics, [&](auto commands) { fill(commands, readback); });
    vkQueueWaitIdle(graphics);
    read_on(*this, graphics, readback);
    words[kUsedWord] = 1;  // as that write of the device's would, on reaching the host's cache
    vkQueueWaitIdle(graphics);
    expect_silent();
    read_on(*this, graphics, staging);
    words[kUsedBufferSize / 4 + kUsedWord] = 1;
    vkQueueWaitIdle(graphics);
    expect_error(kHostWriteInFlight);
}
