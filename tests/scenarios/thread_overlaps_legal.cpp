// The overlaps that Vulkan allows.

#include "overlap.h"

using namespace fencepost;
using namespace fencepost::test;

SCENARIO(ThreadRaceLegal, APoolAndAQueueForEachThread) {
    VkCommandBuffer one = begun(*this);
    VkCommandBuffer two = begun(*this);
    overlap(CALL(vkCmdSetLineWidth, one, 1), CALL(vkCmdSetLineWidth, two, 1));
    overlap(VIA(vkQueueSubmit, submit(graphics, Batch{})), VIA(vkQueueSubmit, submit(graphics2, Batch{})));
    overlap(CALL(vkQueueWaitIdle, graphics), VIA(vkQueueSubmit, submit(compute, Batch{})));
}

SCENARIO(ThreadRaceLegal, SubmittingOrExecutingWhileASiblingRecords) {
    VkCommandPool pool = command_pool();
    VkCommandBuffer finished = record({}, {.flags = kSimultaneous, .pool = pool});
    VkCommandBuffer secondary = record({}, {.flags = kSimultaneous, .secondary = true, .pool = pool});
    VkCommandBuffer sibling = begun(*this, pool);
    VkCommandBuffer primary = begun(*this);
    const Step recording = CALL(vkCmdSetLineWidth, sibling, 1);
    for (const Step& use :
         {VIA(vkQueueSubmit, submit(graphics, finished)), CALL(vkCmdExecuteCommands, primary, 1, &secondary)}) {
        overlap(use, recording);
        overlap(recording, use);
    }
}

SCENARIO(ThreadRaceLegal, TwoReaders) {
    VkFence done = fence(true);
    VkEvent flag = event();
    VkSemaphore progress = timeline();
    VkCommandBuffer one = begun(*this);
    VkCommandBuffer two = begun(*this);
    VkDeviceMemory heap = memory(4096);
    const SharedSets table(*this);
    overlap(VIA(vkWaitForFences, wait(done)), CALL(vkGetFenceStatus, device, done));
    overlap(VIA(vkCmdSetEvent, set_event(one, flag)), VIA(vkCmdWaitEvents, wait_event(two, flag)));
    overlap(VIA(vkCmdSetEvent, set_event(one, flag)), CALL(vkGetEventStatus, device, flag));
    overlap(VIA(vkWaitSemaphores, wait(progress, 1)), VIA(vkSignalSemaphore, signal(progress, 1)));
    overlap(VIA(vkQueueSubmit, submit(graphics, {.waits = {{progress, 1}}})),
            VIA(vkQueueSubmit, submit(compute, {.signals = {{progress, 2}}})));
    overlap(VIA(vkBindBufferMemory, buffer({.memory = heap})),
            VIA(vkBindBufferMemory, buffer({.memory = heap, .offset = 1024})));
    overlap(table.bind(), table.bind());
}

SCENARIO(ThreadRaceLegal, NullHandles) {
    overlap(CALL(vkDestroyFence, device, VK_NULL_HANDLE, nullptr),
            CALL(vkDestroyFence, device, VK_NULL_HANDLE, nullptr));
    overlap(compile_with(*this, VK_NULL_HANDLE), compile_with(*this, VK_NULL_HANDLE));
}

SCENARIO(ThreadRaceLegal, OneCallNamesAnObjectTwice) {
    VkFence done = fence();
    const VkFence twice[] = {done, done};
    check(vkResetFences(device, 2, twice));
    const SharedSets table(*this);
    table.write(0).run();
    table.copy_from(table).run();
}

SCENARIO(ThreadRaceLegal, SetsOfOnePool) {
    const SharedSets table(*this);
    const SharedSets sibling(*this, 0, table.pool);
    const SharedSets source(*this);
    source.write(0).run();
    overlap(table.write(0), sibling.write(0));
    overlap(table.copy_from(source), sibling.copy_from(source));
    overlap(table.write(0), VIA(vkAllocateDescriptorSets, descriptor_set(table.layout, table.pool)));
    overlap(table.write(0), sibling.free());
}

SCENARIO(ThreadRaceLegal, DistinctFlaggedDescriptors) {
    for (const VkDescriptorBindingFlags flags : {kAfterBind, kUnusedWhilePending}) {
        const SharedSets table(*this, flags);
        overlap(table.write(0), table.write(1));
        overlap(table.write(0, 0), table.write(0, 1));
        overlap(table.spilling_write(), table.write(1, 1));
        overlap(table.write_by_template(0), table.write_by_template(1));
        overlap(table.write(0), table.bind());
        overlap(table.bind(), table.write(0));
    }
}

SCENARIO(ThreadRaceLegal, ASetOfAHostOnlyPool) {
    const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 4};
    const SharedSets table(*this, 0,
                           create(vkCreateDescriptorPool, {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr,
                                                           VK_DESCRIPTOR_POOL_CREATE_HOST_ONLY_BIT_EXT, 1, 1, &size}));
    overlap(table.write(0), table.write(1));
}

SCENARIO(ThreadRaceLegal, PipelineCachesLockThemselves) {
    VkPipelineCache usual = pipeline_cache(*this);
    overlap(compile_with(*this, usual), compile_with(*this, usual));
    VkPipelineCache merging = pipeline_cache(*this, kInternallySynchronizedMerge);
    overlap(compile_with(*this, merging), CALL(vkMergePipelineCaches, device, merging, 1, &usual));
}

SCENARIO(ThreadRaceLegal, SelfLockingQueues, .app = kSelfLockingQueues) {
    const Step submitting = VIA(vkQueueSubmit, submit(graphics, record()));
    for (const Step& second : {submitting, CALL(vkQueueWaitIdle, graphics), CALL(vkDeviceWaitIdle, device),
                               VIA(vkQueueInsertDebugUtilsLabelEXT, insert_label(graphics, "upload"))}) {
        overlap(submitting, second);
    }
}

SCENARIO(ThreadRaceLegal, PresentWaitsBesideAcquireAndPresent) {
    const Swapchain window = swapchain();
    const newer::PresentWait2Info info{.presentId = 1, .timeout = 0};
    const Step frame = VIA(vkAcquireNextImageKHR, VkSemaphore ready = semaphore();
                           present(graphics, window, {acquire(window, ready), {ready}}));
    for (const Step& waiting :
         {VIA(vkWaitForPresentKHR, proc<PFN_vkWaitForPresentKHR>("vkWaitForPresentKHR")(device, window, 1, 0)),
          VIA(vkWaitForPresent2KHR, proc<newer::WaitForPresent2>("vkWaitForPresent2KHR")(device, window, &info))}) {
        overlap(waiting, frame);
        overlap(frame, waiting);
    }
}

SCENARIO(ThreadRaceLegal, AValueRecursBeforeItsDestroyReturns) {
    gpu::set_handles(gpu::Handles::Recurring);
    const auto never = [] { return false; };
    VkBuffer old = buffer();
    overlap(VIA(vkDestroyBuffer, destroy(old)), VIA(vkCreateBuffer, EXPECT_EQ(buffer().handle, old)), never,
            gpu::Gate::When::AfterEffect);
    run(graphics, [&](auto commands) { fill(commands, old); });

    const SharedSets table(*this);
    overlap(table.reset_pool(),
            VIA(vkAllocateDescriptorSets, const SharedSets next(*this); EXPECT_EQ(next.set, table.set);
                next.write(0).run()),
            never, gpu::Gate::When::AfterEffect);

    VkCommandPool pool = command_pool();
    VkCommandBuffer freed = begun(*this, pool);
    overlap(VIA(vkDestroyCommandPool, destroy(pool)), VIA(vkCreateCommandPool, EXPECT_EQ(record(), freed)), never,
            gpu::Gate::When::AfterEffect);
    submit(graphics, freed);
}

SCENARIO(ThreadRaceLegal, LiveObjectsShareAValue) {
    gpu::set_handles(gpu::Handles::Shared);
    VkSampler one = sampler();
    VkSampler two = sampler();
    ASSERT_EQ(one, two);
    overlap(VIA(vkDestroySampler, destroy(one)), VIA(vkDestroySampler, destroy(two)));
}

// The other thread may see the work finish, and reuse its objects, while the submit is still on its way out.
SCENARIO(ThreadRaceLegal, WorkIsReusedBeforeItsSubmitReturns) {
    VkSemaphore progress = timeline();
    VkCommandBuffer commands = record();
    overlap(
        VIA(vkQueueSubmit, submit(graphics, {.commands = {commands}, .signals = {{progress, 1}}})),
        VIA(vkWaitSemaphores, wait(progress, 1); rerecord(commands); destroy(progress)), [] { return false; },
        gpu::Gate::When::AfterEffect);
}
