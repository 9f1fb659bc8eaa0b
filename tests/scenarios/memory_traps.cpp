// host_access = trap

#include <array>
#include <cstring>

#include "resource_uses.h"

using namespace fencepost::test;
namespace gpu = fencepost::gpu;

#define TRAPPING .settings = {{"host_access", "trap"}}

namespace {

constexpr const char* kWrite = "memory.host-write-in-flight";
constexpr const char* kRead = "memory.host-read-in-flight";

constexpr int kLineOfStore = __LINE__ + 1;
[[gnu::noinline]] void store(volatile uint32_t* word, uint32_t value = 1) { *word = value; }
[[gnu::noinline]] uint32_t load(const volatile uint32_t* word) { return *word; }

void start_reading(App& app, const Buffer& data, const Batch& batch = {}) {
    app.run(
        app.graphics, [&](auto commands) { copy_from(app, commands, data, kUsedOffset); }, batch);
}

void expect_culprit(const LoggedFinding& found, const std::string& role) {
    ASSERT_FALSE(found.sides.empty());
    const LoggedSide& first = found.sides.front();
    EXPECT_EQ(first.role, role);
    ASSERT_GT(first.stack.size(), 1U);
    EXPECT_NE(first.stack.front().function.find(role), std::string::npos);
}

}  // namespace

SCENARIO(Trap, TheStoreIsTheFirstSide, TRAPPING) {
    FOR_EACH_CASE(use, buffer_reads()) {
        const Buffer data = mapped_buffer(*this);
        run(graphics, [&](auto commands) { use.record(*this, commands, data); }, {.fence = named(fence(), "frame")});
        spawn("animator", [&] { store(data.words + kUsedWord); });
        vkQueueWaitIdle(graphics);
        const LoggedFinding found = expect_findings({use.verdict(kWrite)}).front();
        expect_culprit(found, "store");
        expect_mentions(found, {"animator", "byte 256 ", "Wait for VkFence \"frame\""});
        EXPECT_EQ(found.sides.at(0).stack.at(0).line, kLineOfStore);
        EXPECT_EQ(found.fields.at("/ordering/missing/to"), "0");
        EXPECT_EQ(data.words[kUsedWord], 1U);
    }
}

SCENARIO(Trap, ALoadOfEveryKindOfWrite, TRAPPING) {
    FOR_EACH_CASE(use, buffer_writes()) {
        if (use.name.find("count.comp") != std::string::npos) continue;  // atomic, so it may be polled
        const Buffer results = mapped_buffer(*this);
        run(graphics, [&](auto commands) { use.record(*this, commands, results); });
        load(results.words + kUsedWord - 1);
        load(results.words + kUsedWord);
        vkQueueWaitIdle(graphics);
        expect_culprit(expect_findings({use.verdict(kRead)}).front(), "load");
    }
}

SCENARIO(Trap, InnocentNeighboursDoNotHideTheStore, TRAPPING) {
    const Buffer data = mapped_buffer(*this);
    start_reading(*this, data);
    for (size_t word = 0; word < kUsedWord; ++word) store(data.words + word);
    store(data.words + kUsedWord + 3);
    vkQueueWaitIdle(graphics);
    const LoggedFinding found = expect_error(kWrite);
    expect_culprit(found, "store");
    expect_mentions(found, {"byte 268 "});
}

SCENARIO(Trap, ACopyOverManyPagesIsOneFindingAtItsCaller, TRAPPING) {
    const Buffer data = mapped_buffer(*this, 1 << 20);
    const std::vector<std::byte> next(data.size, std::byte{7});
    run(graphics, [&](auto commands) { copy(commands, data, buffer({.size = data.size})); });
    const int line = __LINE__ + 1;
    std::memcpy(data.words, next.data(), next.size());
    vkQueueWaitIdle(graphics);
    const std::vector<LoggedFrame> stack = expect_error(kWrite).sides.at(0).stack;
    // A fortified memcpy is an inlined frame of its own.
    EXPECT_TRUE(stack.at(0).line == line || stack.at(1).line == line);
    EXPECT_EQ(std::memcmp(data.words, next.data(), next.size()), 0);
}

SCENARIO(Trap, MappedAtAnOffsetAfterTheSubmit, TRAPPING) {
    const Buffer results = buffer({.size = kUsedBufferSize, .offset = 8192});
    run(graphics, [&](auto commands) { fill(commands, results); });
    void* address = nullptr;
    check(vkMapMemory(device, results.memory, 8192 + 256, 256, 0, &address));
    load(static_cast<uint32_t*>(address));
    vkUnmapMemory(device, results.memory);
    const LoggedFinding found = expect_error(kRead);
    expect_culprit(found, "load");
    expect_mentions(found, {"byte 256 "});
}

SCENARIO(Trap, ReportedAtExitIfNoCallFollows, TRAPPING, .speeds = kLate) {
    const ChildResult child = in_child([&] {
        const Buffer results = mapped_buffer(*this);
        run(graphics, [&](auto commands) { fill(commands, results); });
        load(results.words);
        std::exit(0);
    });
    EXPECT_EQ(child.status, 0) << child.output;
    expect_culprit(expect_error(kRead), "load");
}

SCENARIO(Trap, ASampledFindingPointsToItAndBlamesNoCall) {
    const Buffer data = mapped_buffer(*this);
    start_reading(*this, data);
    store(data.words + kUsedWord);
    vkQueueWaitIdle(graphics);
    const LoggedFinding found = expect_error(kWrite);
    EXPECT_NE(found.fix.find("host_access = trap"), std::string::npos);
    EXPECT_FALSE(found.fields.contains("/ordering/missing/to"));
}

SCENARIO(TrapLegal, SlicesOfOnePageAreWrittenAndReadBackInTurn, TRAPPING) {
    const Buffer both = mapped_buffer(*this, 4096);
    const std::array fences{fence(true), fence(true), fence(true)};
    for (uint32_t frame = 0; frame < 12; ++frame) {
        const size_t slot = frame % fences.size();
        uint32_t* input = both.words + slot * 64;
        wait(fences[slot]);
        reset(fences[slot]);
        EXPECT_EQ(load(input + 512), frame < 3 ? 0 : frame - 2);
        std::fill_n(input, 64, frame + 1);
        const VkBufferCopy region{slot * 256, 2048 + slot * 256, 256};
        run(graphics, [&](auto commands) { vkCmdCopyBuffer(commands, both, both, 1, &region); },
            {.fence = fences[slot]});
    }
}

SCENARIO(TrapLegal, ThreadsWriteBesideWorkThatComesAndGoes, TRAPPING) {
    const Buffer data = mapped_buffer(*this);
    VkCommandBuffer reader = record([&](auto commands) { copy_from(*this, commands, data, kUsedOffset); });
    std::atomic<int> writers = 2;
    const auto count_in = [&](size_t word) {
        for (int i = 0; i < 20000; ++i) store(data.words + word, load(data.words + word) + 1);
        --writers;
    };
    const auto first = spawn("first", [&] { count_in(0); });
    const auto second = spawn("second", [&] { count_in(1); });
    while (writers > 0) {
        submit(graphics, reader);
        vkQueueWaitIdle(graphics);
    }
    EXPECT_EQ(data.words[0] + data.words[1], 40000U);
}

SCENARIO(TrapLegal, LoadsOfWhatIsReadAndAccessesOfWhatIsMerelyBound, TRAPPING) {
    const Buffer data = mapped_buffer(*this);
    start_reading(*this, data);
    load(data.words + kUsedWord);
    for (const auto& uses : {possible_buffer_reads(), possible_buffer_writes()}) {
        for (const auto& use : uses) {
            const Buffer bound = mapped_buffer(*this);
            run(graphics, [&](auto commands) { use.record(*this, commands, bound); });
            store(bound.words + kUsedWord);
        }
    }
}

SCENARIO(TrapLegal, PollingAWordThatAShaderUpdatesAtomically, TRAPPING) {
    const Buffer counter = mapped_buffer(*this);
    run(graphics, Kernel(*this, "count.comp", storage(counter)));
    load(counter.words);
}

SCENARIO(TrapLegal, StoresBeforeTheSignalThatGatesTheWork, TRAPPING) {
    const Buffer data = mapped_buffer(*this);
    VkSemaphore gate = timeline();
    start_reading(*this, data, {.waits = {{gate, 1}}});
    store(data.words + kUsedWord);
    signal(gate, 1);
}

SCENARIO(TrapLegal, PagesAreProtectedOnlyWhileTheWorkIsPending, TRAPPING, .speeds = kLate) {
    const Buffer data = mapped_buffer(*this);
    VkCommandBuffer reader = record([&](auto commands) { copy_from(*this, commands, data, kUsedOffset); });
    submit(graphics, reader);
    EXPECT_FALSE(is_writable(data.words));
    vkQueueWaitIdle(graphics);
    EXPECT_TRUE(is_writable(data.words));
    gpu::fail_call("vkQueueSubmit", VK_ERROR_OUT_OF_DEVICE_MEMORY);
    EXPECT_EQ(submit(graphics, reader), VK_ERROR_OUT_OF_DEVICE_MEMORY);
    EXPECT_TRUE(is_writable(data.words));
}

SCENARIO(Trap, ALostDeviceLeavesNoPageProtected, TRAPPING, .speeds = kLate) {
    const Buffer data = mapped_buffer(*this);
    start_reading(*this, data);
    gpu::lose_device(device);
    EXPECT_EQ(vkQueueWaitIdle(graphics), VK_ERROR_DEVICE_LOST);
    EXPECT_TRUE(is_writable(data.words));
}
