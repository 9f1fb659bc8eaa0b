// Long runs and large programs. FENCEPOST_LONG_TESTS=1 runs them at full size, and each prints its time a step.
// Not on Windows: these measure the heap and processor time with glibc.

#include <malloc.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "harness/scenario.h"

using namespace fencepost::test;

namespace {

// Read before a sandbox hides it.
const bool kLong = std::getenv("FENCEPOST_LONG_TESTS") != nullptr;

size_t full_or(size_t full, size_t brief) { return kLong ? full : brief; }

size_t heap_in_use() {
    const auto heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

// The first half of the steps may fill the layer's caches; the second must add nothing.
void expect_steady(size_t steps, const std::function<void(size_t)>& step) {
    constexpr size_t kSlack = 256 << 10;
    size_t done = 0;
    const auto half = [&] {
        const auto start = std::chrono::steady_clock::now();
        for (const size_t end = done + steps / 2; done < end; ++done) step(done);
        const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
        std::printf("after %zu steps: %.0f ns a step, %zu KiB\n", done, time.count() * 2 / steps, heap_in_use() >> 10);
        return heap_in_use();
    };
    const size_t midway = half();
    EXPECT_LT(half(), midway + kSlack);
}

// Processor time, of the quickest of several tries.
int64_t least_nanoseconds(const std::function<void()>& work) {
    const auto now = [] {
        timespec time{};
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        return time.tv_sec * 1'000'000'000 + time.tv_nsec;
    };
    int64_t least = INT64_MAX;
    for (int i = 0; i < 20; ++i) {
        const int64_t start = now();
        work();
        least = std::min(least, now() - start);
    }
    return least;
}

void expect_no_slower(const std::function<void()>& work, const std::function<void()>& after) {
    const int64_t before = least_nanoseconds(work);
    after();
    EXPECT_LT(least_nanoseconds(work), 4 * before + 20'000);
}

// The do-nothing driver keeps no history of its own that could be mistaken for the layer's.
class NullDriver {
  public:
    NullDriver() { set_variable("FENCEPOST_GPU_MODE", "null"); }
    NullDriver(const NullDriver&) = delete;
    ~NullDriver() { unset_variable("FENCEPOST_GPU_MODE"); }
};

}  // namespace

SCENARIO(ScaleSlow, ManyFrames, .speeds = kImmediate) {
    const NullDriver driver;
    restart();
    struct Slot {
        VkCommandBuffer commands;
        VkFence fence;
        VkEvent event;
        Buffer staging;
    };
    std::vector<Slot> slots(3);
    for (Slot& slot : slots) slot = {command_buffer(), fence(true), event(), buffer({.mapped = true})};
    const Buffer target = buffer();
    VkSemaphore frames = timeline();
    VkCommandBuffer side_work = record({}, {.queue = compute, .flags = kSimultaneous});
    expect_steady(full_or(1'000'000, 20'000), [&](size_t frame) {
        Slot& slot = slots[frame % 3];
        wait(slot.fence);
        reset(slot.fence);
        rerecord(slot.commands, [&](auto commands) {
            begin_label(commands, "frame " + std::to_string(frame));
            copy(commands, slot.staging, target);
            set_event(commands, slot.event);
            wait_event(commands, slot.event);
            reset_event(commands, slot.event);
            end_label(commands);
        });
        destroy(named(event(), "short-lived " + std::to_string(frame)));
        submit(compute, {.commands = {side_work}, .signals = {{frames, frame + 1}}});
        submit(graphics, {.commands = {slot.commands}, .waits = {{frames, frame + 1}}, .fence = slot.fence});
        insert_label(graphics, "frame_end");
    });
    finish_run();
    EXPECT_TRUE(findings().empty());
}

SCENARIO(ScaleSlow, NeverWaitsForAnything, .speeds = kImmediate) {
    const NullDriver driver;
    restart();
    VkEvent flag = event();
    VkSemaphore progress = timeline();
    const Buffer source = buffer({.mapped = true});
    const Buffer target = buffer({.mapped = true});
    const auto cycle = [&](auto commands) {
        copy(commands, source, target);
        set_event(commands, flag);
        wait_event(commands, flag);
        reset_event(commands, flag);
        barrier(commands);
    };
    VkCommandBuffer commands = record(cycle, {.flags = kSimultaneous});
    expect_steady(full_or(1'000'000, 280'000), [&](size_t step) {
        submit(graphics, {.commands = {commands}, .signals = {{progress, step + 1}}});
    });
    const auto notes = expect_findings({note("layer.limit"), note("layer.limit")});
    EXPECT_TRUE(notes[0].mentions("256 unfinished sets and resets"));
    EXPECT_TRUE(notes[1].mentions("The oldest submits"));
}

SCENARIO(ScaleSlow, ManyLiveObjects, .speeds = kImmediate) {
    const NullDriver driver;
    restart();
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 16, .usage = 3};
    std::vector<VkBuffer> buffers(full_or(1'000'000, 50'000));
    for (VkBuffer& each : buffers) check(vkCreateBuffer(device, &info, nullptr, &each));
    expect_steady(2 * buffers.size(), [&](size_t step) {
        VkBuffer& each = buffers[step * 7919 % buffers.size()];
        vkDestroyBuffer(device, each, nullptr);
        check(vkCreateBuffer(device, &info, nullptr, &each));
    });
    run(graphics, [&](auto commands) { fill(commands, buffers[buffers.size() / 2]); });
    for (VkBuffer each : buffers) vkDestroyBuffer(device, each, nullptr);
    expect_error("lifetime.destroyed-in-use");
}

SCENARIO(ScaleSlow, ShortLivedThreads, .speeds = kImmediate) {
    const NullDriver driver;
    restart();
    VkCommandBuffer commands = command_buffer();
    VkFence done = fence();
    expect_steady(10'000, [&](size_t) {
        spawn("job", [&] {
            submit(graphics, rerecord(commands), done);
            wait(done);
            reset(done);
        });
    });
    finish_run();
    EXPECT_TRUE(findings().empty());
}

SCENARIO(ScaleSlow, ManyInstances, .speeds = kImmediate) {
    finish_run();
    const AppOptions options{.layers = {kLayerName}};
    const size_t count = full_or(1000, 100);
    expect_steady(count, [&](size_t) {
        App app(options);
        VkFence done = app.fence();
        app.run(app.graphics, [](auto) {}, {.fence = done});
        app.wait(done);
    });
    const Log log = sandbox->log();
    EXPECT_EQ(log.summaries.size(), count + 1);
    EXPECT_TRUE(log.findings.empty());
}

SCENARIO(ScaleLegal, ManyResultsDoNotSlowTheHostsCalls, .speeds = kImmediate) {
    constexpr VkDeviceSize kSlot = 256;
    constexpr VkDeviceSize kSize = 8000 * kSlot;
    constexpr uint32_t kNotCoherentType = 3;
    VkDeviceMemory heap =
        create(vkAllocateMemory, {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, kSize, kNotCoherentType});
    const Buffer ring = buffer({.size = kSize, .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT, .memory = heap});
    map(heap);
    const auto invalidate = [&](VkDeviceSize offset, VkDeviceSize size) {
        const VkMappedMemoryRange range{VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, nullptr, heap, offset, size};
        check(vkInvalidateMappedMemoryRanges(device, 1, &range));
    };
    const auto read_back = [&](VkDeviceSize size) {
        run(graphics, [&](auto commands) {
            for (VkDeviceSize at = 0; at < size; at += kSlot) vkCmdFillBuffer(commands, ring, at, kSlot, 1);
            barrier(commands,
                    {.destination = VK_PIPELINE_STAGE_HOST_BIT, .destination_access = VK_ACCESS_HOST_READ_BIT});
        });
        vkQueueWaitIdle(graphics);
        for (VkDeviceSize at = 0; at < size; at += kSlot) invalidate(at, kSlot);
    };
    const auto use_and_map_again = [&] {
        read_back(kSlot);
        invalidate(0, VK_WHOLE_SIZE);
        vkUnmapMemory(device, heap);
        map(heap);
    };
    expect_no_slower(use_and_map_again, [&] { read_back(kSize); });
}

SCENARIO(ScaleLegal, ATrappedUploadDoesNotSlowOtherWaits, .settings = {{"host_access", "trap"}}, .speeds = kLate) {
    constexpr VkDeviceSize kSize = 32 << 20;
    const Buffer staging = buffer({.size = kSize, .mapped = true});
    const Buffer target = buffer({.size = kSize});
    VkCommandBuffer nothing = record({});
    const auto frame = [&] {
        submit(graphics, nothing);
        vkQueueWaitIdle(graphics);
    };
    expect_no_slower(frame, [&] { run(transfer, [&](auto commands) { copy(commands, staging, target); }); });
}

SCENARIO(ScaleLegal, TheSummaryAdmitsThatALongSubmitWasOnlySampled, .speeds = kLate) {
    constexpr VkDeviceSize kCopies = 8000;
    const Buffer source = buffer({.size = 4 * kCopies, .mapped = true});
    const Buffer target = buffer({.size = 4 * kCopies});
    run(graphics, [&](auto commands) {
        for (VkBufferCopy word{0, 0, 4}; word.srcOffset < source.size; word.dstOffset = word.srcOffset += 4)
            vkCmdCopyBuffer(commands, source, target, 1, &word);
    });
    finish_run();
    EXPECT_GT(std::stoull(sandbox->log().summaries.at(0).at("/mapped_bytes")), source.size * 3 / 4);
}

SCENARIO(ScaleSlow, ManyFramesWithAdvice, .speeds = kImmediate) {
    const NullDriver driver;
    restart({{"advice", "on"}});
    const std::vector<VkFence> done{fence(true), fence(true)};
    const std::vector<VkCommandBuffer> slots{command_buffer(), command_buffer()};
    const Buffer ring = buffer({.size = 1 << 20});
    const Buffer source = buffer();
    const Buffer target = buffer();
    expect_steady(full_or(1'000'000, 8'000), [&](size_t frame) {
        wait(done[frame % 2]);
        reset(done[frame % 2]);
        rerecord(slots[frame % 2], [&](auto commands) {
            vkCmdFillBuffer(commands, ring, frame % 4096 * 256, 256, 0);
            barrier(commands);
            copy(commands, source, target);
            barrier(commands);
        });
        submit(graphics, {.commands = {slots[frame % 2]}, .fence = done[frame % 2]});
    });
    finish_run();
    // Each half of the steps has its own call stack.
    expect_findings({note("advice.barrier-unneeded"), note("advice.barrier-unneeded")});
}
