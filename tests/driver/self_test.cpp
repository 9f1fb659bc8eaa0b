// The simulated GPU through the loader, with no layer.

#include "harness/scenario.h"

namespace fencepost::test {
namespace {

using gpu::Progress;

class SimulatedGpu : public ::testing::Test, public Sandbox, public App {
  protected:
    SimulatedGpu() : App(AppOptions{}) {}
    ~SimulatedGpu() override { gpu::drain(); }

    void reopen_with(const char* variable, const char* value) {
        close();
        set_variable(variable, value);
        open({});
    }
};

TEST_F(SimulatedGpu, QueueLayoutFollowsTheEnvironment) {
    EXPECT_EQ(family_of(graphics2), family_of(graphics));
    EXPECT_NE(family_of(compute), family_of(transfer));
    reopen_with("FENCEPOST_GPU_QUEUES", "one-family");
    EXPECT_EQ(queues.size(), 1U);
    EXPECT_NE(graphics, graphics2);
    reopen_with("FENCEPOST_GPU_QUEUES", "one-queue");
    EXPECT_EQ(graphics, graphics2);
}

TEST_F(SimulatedGpu, TransfersMoveBytesThroughSecondaries) {
    const Buffer from = buffer(), to = buffer({.mapped = true});
    VkCommandBuffer secondary = record([&](auto commands) { fill(commands, from, 7); }, {.secondary = true});
    run(graphics, [&](auto commands) {
        vkCmdExecuteCommands(commands, 1, &secondary);
        copy(commands, from, to);
    });
    EXPECT_EQ(to.words[63], 7U);
}

TEST_F(SimulatedGpu, LateRunsOnlyWhatAWaitForces) {
    gpu::set_progress(Progress::Late);
    for (const Api version : kBothApis) {
        api = version;
        VkSemaphore link = semaphore();
        VkFence done = fence();
        submit(compute, {.signals = {{link}}});
        submit(compute, record());
        submit(transfer, record());
        submit(graphics, {.waits = {{link}}, .fence = done});
        EXPECT_EQ(gpu::pending_submits(graphics), 1U);
        EXPECT_EQ(wait(done), VK_SUCCESS);
        EXPECT_EQ(gpu::pending_submits(graphics), 0U);
        EXPECT_EQ(gpu::pending_submits(compute), 1U);
        EXPECT_EQ(gpu::pending_submits(transfer), 1U);
        vkDeviceWaitIdle(device);
    }
}

TEST_F(SimulatedGpu, LatePollingEnds) {
    gpu::set_progress(Progress::Late);
    VkFence done = fence();
    VkEvent flag = event();
    VkSemaphore progress = timeline();
    run(graphics, [&](auto commands) { set_event(commands, flag); }, {.signals = {{progress, 4}}, .fence = done});
    for (const VkResult next : {VK_EVENT_RESET, VK_EVENT_RESET, VK_EVENT_SET})
        EXPECT_EQ(vkGetEventStatus(device, flag), next);
    for (const uint64_t next : {0, 0, 4}) EXPECT_EQ(counter(progress), next);
    for (const VkResult next : {VK_NOT_READY, VK_NOT_READY, VK_SUCCESS})
        EXPECT_EQ(vkGetFenceStatus(device, done), next);
}

TEST_F(SimulatedGpu, TimelineWaitMayComeBeforeItsSignal) {
    for (const Progress speed : {Progress::Immediate, Progress::Late}) {
        gpu::set_progress(speed);
        VkSemaphore order = timeline();
        submit(graphics, {.waits = {{order, 2}}, .signals = {{order, 3}}});
        bind_sparse(compute, {.waits = {{order, 1}}, .signals = {{order, 2}}});
        EXPECT_EQ(wait(order, 3, 1000), VK_TIMEOUT);
        signal(order, 1);
        EXPECT_EQ(wait(order, 3), VK_SUCCESS);
    }
}

TEST_F(SimulatedGpu, PausedBlocksTheHostUntilStepped) {
    gpu::set_progress(Progress::Paused);
    VkFence first = fence(), second = fence();
    submit(graphics, record(), first);
    submit(graphics, record(), second);
    const auto waiter = spawn("waiter", [&] { EXPECT_EQ(wait(first), VK_SUCCESS); });
    EXPECT_TRUE(gpu::wait_until_blocked());
    EXPECT_TRUE(gpu::run_submits(graphics));
    EXPECT_EQ(vkGetFenceStatus(device, second), VK_NOT_READY);
}

TEST_F(SimulatedGpu, ImpossibleWaitsPassUnlessBlockingIsReal) {
    VkEvent flag = event();
    VkSemaphore never = semaphore();
    VkCommandBuffer waits = record([&](auto commands) { wait_event(commands, flag); });
    submit(graphics, {.commands = {waits}, .waits = {{never}}});
    EXPECT_EQ(gpu::pending_submits(graphics), 0U);
    gpu::set_real_blocking(true);
    submit(graphics, {.commands = {waits}, .waits = {{never}}});
    gpu::signal_externally(never);
    EXPECT_EQ(gpu::pending_submits(graphics), 1U);
    vkSetEvent(device, flag);
    EXPECT_EQ(gpu::pending_submits(graphics), 0U);
}

TEST_F(SimulatedGpu, QueryResultsWaitForTheirCommand) {
    gpu::set_progress(Progress::Late);
    VkQueryPool pool = query_pool();
    run(graphics, [&](auto commands) { vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, pool, 0); });
    uint32_t value = 0;
    EXPECT_EQ(vkGetQueryPoolResults(device, pool, 0, 1, 4, &value, 4, 0), VK_NOT_READY);
    EXPECT_EQ(vkGetQueryPoolResults(device, pool, 0, 1, 4, &value, 4, VK_QUERY_RESULT_WAIT_BIT), VK_SUCCESS);
    EXPECT_EQ(gpu::pending_submits(graphics), 0U);
}

TEST_F(SimulatedGpu, SurvivesDestructionOfWhatIsInUse) {
    gpu::set_progress(Progress::Late);
    const Buffer from = buffer({.mapped = true}), to = buffer({.mapped = true});
    from.words[0] = 5;
    VkCommandPool pool = command_pool();
    VkCommandBuffer commands = record([&](auto recording) { copy(recording, from, to); }, {.pool = pool});
    submit(graphics, commands);
    destroy(pool);
    destroy(from.handle);
    destroy(from.memory);
    EXPECT_EQ(submit(graphics, rerecord(commands)), VK_SUCCESS);
    vkQueueWaitIdle(graphics);
    EXPECT_EQ(to.words[0], 5U);
}

TEST_F(SimulatedGpu, UnmappedMemoryIsProtected) {
    const Buffer mapped = buffer({.mapped = true});
    EXPECT_TRUE(is_writable(mapped.words));
    const newer::MemoryUnmapInfo info{.memory = mapped.memory};
    proc<newer::UnmapMemory2>("vkUnmapMemory2")(device, &info);
    EXPECT_FALSE(is_writable(mapped.words));
}

TEST_F(SimulatedGpu, SwapchainRotatesAndGoesOutOfDate) {
    gpu::set_progress(Progress::Late);
    const Swapchain chain = swapchain({.images = 2});
    VkFence acquired = fence(), presented = fence();
    for (const uint32_t expected : {0, 1, 0}) {
        EXPECT_EQ(acquire(chain, VK_NULL_HANDLE, acquired), expected);
        EXPECT_EQ(wait(acquired), VK_SUCCESS);
        reset(acquired);
        present(graphics, chain, {.image = expected});
    }
    EXPECT_EQ(gpu::pending_submits(graphics), 2U);
    const uint32_t image = acquire(chain, semaphore());
    gpu::make_out_of_date(chain);
    EXPECT_EQ(present(graphics, chain, {.image = image, .fence = presented, .id = 9}), VK_ERROR_OUT_OF_DATE_KHR);
    const newer::PresentWait2Info info{.presentId = 9};
    EXPECT_EQ(proc<newer::WaitForPresent2>("vkWaitForPresent2KHR")(device, chain, &info), VK_SUCCESS);
    EXPECT_EQ(wait(presented), VK_SUCCESS);
}

TEST_F(SimulatedGpu, SyncFileCarriesAPendingSignal) {
    gpu::set_progress(Progress::Late);
    VkFence exported = fence(), imported = fence();
    submit(graphics, record(), exported);
    VkImportFenceFdInfoKHR in{VK_STRUCTURE_TYPE_IMPORT_FENCE_FD_INFO_KHR, nullptr, imported,
                              VK_FENCE_IMPORT_TEMPORARY_BIT, VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT};
    const VkFenceGetFdInfoKHR out{VK_STRUCTURE_TYPE_FENCE_GET_FD_INFO_KHR, nullptr, exported, in.handleType};
    check(proc<PFN_vkGetFenceFdKHR>("vkGetFenceFdKHR")(device, &out, &in.fd));
    check(proc<PFN_vkImportFenceFdKHR>("vkImportFenceFdKHR")(device, &in));
    EXPECT_EQ(wait(imported), VK_SUCCESS);
    EXPECT_EQ(gpu::pending_submits(graphics), 0U);
    EXPECT_EQ(vkGetFenceStatus(device, exported), VK_NOT_READY);
}

TEST_F(SimulatedGpu, GateHoldsACallAndCollisionsAreSeen) {
    VkCommandPool pool = command_pool();
    VkCommandBuffer held = command_buffer({.pool = pool}), sibling = command_buffer({.pool = pool});
    gpu::Gate gate("vkCmdDraw");
    const auto worker = spawn("worker", [&] { vkCmdDraw(held, 3, 1, 0, 0); });
    EXPECT_TRUE(gate.wait_until_reached());
    record();
    EXPECT_TRUE(gpu::collisions().empty());
    begin(sibling);
    gate.release();
    ASSERT_EQ(gpu::collisions().size(), 1U);
    EXPECT_EQ(gpu::collisions()[0].second, "vkBeginCommandBuffer");
}

TEST_F(SimulatedGpu, StaysWholeUnderUnsynchronizedUse) {
    constexpr uint32_t kThreads = 4, kRounds = 200;
    gpu::set_progress(Progress::Late);
    VkCommandBuffer shared = command_buffer();
    VkEvent flag = event();
    const auto hammer = [&] {
        for (uint32_t round = 0; round < kRounds; ++round) {
            submit(graphics, rerecord(shared, [&](auto commands) { set_event(commands, flag); }));
            vkQueueWaitIdle(graphics);
        }
    };
    std::vector<std::jthread> threads(kThreads);
    for (std::jthread& thread : threads) thread = spawn("hammer", hammer);
    threads.clear();
    EXPECT_EQ(gpu::call_count("vkQueueSubmit"), kThreads * kRounds);
    EXPECT_EQ(gpu::pending_submits(graphics), 0U);
}

TEST_F(SimulatedGpu, ChosenCallFails) {
    gpu::fail_call("vkQueueSubmit", VK_ERROR_OUT_OF_HOST_MEMORY, 2);
    VkFence done = fence();
    EXPECT_EQ(submit(graphics, record()), VK_SUCCESS);
    EXPECT_EQ(submit(graphics, record(), done), VK_ERROR_OUT_OF_HOST_MEMORY);
    EXPECT_EQ(vkGetFenceStatus(device, done), VK_NOT_READY);
    EXPECT_EQ(gpu::call_count("vkQueueSubmit"), 2U);
}

TEST_F(SimulatedGpu, DeviceLossEndsAWait) {
    const auto waiter = spawn("waiter", [&] { EXPECT_EQ(wait(fence()), VK_ERROR_DEVICE_LOST); });
    EXPECT_TRUE(gpu::wait_until_blocked());
    gpu::lose_device(device);
}

TEST_F(SimulatedGpu, HandleValuesRecurOrAreShared) {
    VkEvent first = event();
    destroy(first);
    EXPECT_NE(event(), first);
    gpu::set_handles(gpu::Handles::Recurring);
    first = event();
    destroy(first);
    EXPECT_EQ(event(), first);
    gpu::set_handles(gpu::Handles::Shared);
    EXPECT_EQ(sampler(), sampler());
}

TEST_F(SimulatedGpu, NullDeviceCompletesAtOnceAndIsNotTraced) {
    reopen_with("FENCEPOST_GPU_MODE", "null");
    gpu::set_progress(Progress::Paused);
    VkSemaphore progress = timeline();
    const Pipeline pipeline = compute_pipeline();
    run(graphics, [&](auto commands) { dispatch(commands, pipeline); }, {.signals = {{progress, 3}}});
    EXPECT_EQ(counter(progress), 3U);
    EXPECT_NE(event(), event());
    EXPECT_EQ(gpu::call_count("vkQueueSubmit"), 0U);
}

}  // namespace
}  // namespace fencepost::test
