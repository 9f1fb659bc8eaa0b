// thread.race on calls that a gate makes overlap.

#include "overlap.h"

using namespace fencepost;
using namespace fencepost::test;

SCENARIO(ThreadRace, TwoCommandBuffersOfOnePool) {
    VkCommandPool pool = named(command_pool(), "frame-pool");
    VkCommandBuffer shadows = named(begun(*this, pool), "shadows");
    VkCommandBuffer lighting = named(begun(*this, pool), "lighting");
    const int line = __LINE__;
    const Step first = CALL(vkCmdSetLineWidth, shadows, 1);
    const Step second = CALL(vkCmdSetDepthBounds, lighting, 0, 1);
    const LoggedFinding finding = race(*sandbox, "VkCommandPool", first, second);
    for (const char* text : {"frame-pool", "shadows", "lighting", "one pool"}) {
        EXPECT_TRUE(finding.mentions(text)) << text;
    }
    for (const LoggedSide& side : finding.sides) {
        EXPECT_TRUE(side.stack.at(0).file.ends_with("thread_overlaps.cpp"));
        EXPECT_EQ(side.stack.at(0).line, line + (side.thread == "first" ? 1 : 2));
    }
}

SCENARIO(ThreadRace, EveryUseOfACommandPool) {
    VkCommandPool pool = command_pool();
    VkCommandBuffer open = begun(*this, pool);
    VkCommandBuffer other = command_buffer({.pool = pool});
    const Step recording = CALL(vkCmdSetLineWidth, open, 1);
    for (const Step& second :
         {CALL(vkCmdSetDepthBounds, open, 0, 1), VIA(vkBeginCommandBuffer, begin(other)),
          CALL(vkEndCommandBuffer, other), CALL(vkResetCommandBuffer, other, 0),
          VIA(vkAllocateCommandBuffers, command_buffer({.pool = pool})), CALL(vkTrimCommandPool, device, pool, 0),
          CALL(vkFreeCommandBuffers, device, pool, 1, &other), CALL(vkResetCommandPool, device, pool, 0)}) {
        race(*sandbox, "VkCommandPool", recording, second);
    }
    begin(open);
    race(*sandbox, "VkCommandPool", CALL(vkTrimCommandPool, device, pool, 0), recording);
    race(*sandbox, "VkCommandPool", recording, VIA(vkDestroyCommandPool, destroy(pool)));
}

SCENARIO(ThreadRace, SubmitsToOneQueue, .apis = kBothApis) {
    VkQueue again = VK_NULL_HANDLE;
    vkGetDeviceQueue(device, 0, 0, &again);
    const std::string command = api == Api::Sync2 ? "vkQueueSubmit2" : "vkQueueSubmit";
    const LoggedFinding finding = race(*sandbox, "VkQueue", {command, [&] { submit(graphics, record()); }},
                                       {command, [&] { submit(again, record()); }});
    EXPECT_TRUE(finding.mentions("graphics"));
}

SCENARIO(ThreadRace, EveryUseOfAQueue) {
    const Swapchain window = swapchain();
    VkFence acquired = fence();
    const uint32_t image = acquire(window, VK_NULL_HANDLE, acquired);
    wait(acquired);
    const Step submitting = VIA(vkQueueSubmit, submit(graphics, Batch{}));
    for (const Step& second : {CALL(vkQueueWaitIdle, graphics), CALL(vkDeviceWaitIdle, device),
                               VIA(vkQueueBindSparse, bind_sparse(graphics, {})),
                               VIA(vkQueuePresentKHR, present(graphics, window, {.image = image})),
                               VIA(vkQueueInsertDebugUtilsLabelEXT, insert_label(graphics, "upload"))}) {
        race(*sandbox, "VkQueue", submitting, second);
    }
    race(*sandbox, "VkQueue", CALL(vkDeviceWaitIdle, device), VIA(vkQueueSubmit, submit(transfer, Batch{})));
}

SCENARIO(ThreadRace, TwoIdleWaitsAreOneFindingForAllQueues) {
    race(*sandbox, "VkQueue", CALL(vkDeviceWaitIdle, device), CALL(vkDeviceWaitIdle, device));
}

SCENARIO(ThreadRace, Fences) {
    VkFence done = fence();
    const Step resetting = CALL(vkResetFences, device, 1, &done);
    race(*sandbox, "VkFence", resetting, resetting);
    race(*sandbox, "VkFence", resetting, CALL(vkGetFenceStatus, device, done));
    race(*sandbox, "VkFence", CALL(vkWaitForFences, device, 1, &done, VK_TRUE, 0), resetting);
    race(*sandbox, "VkFence", resetting, VIA(vkQueueSubmit, submit(graphics, {.fence = done})));
    vkDeviceWaitIdle(device);
    race(*sandbox, "VkFence", CALL(vkGetFenceStatus, device, done), VIA(vkDestroyFence, destroy(done)));
}

SCENARIO(ThreadRace, TheLastOfSeveralFences) {
    std::vector<VkFence> fences(12);
    for (VkFence& each : fences) each = fence();
    race(*sandbox, "VkFence", CALL(vkResetFences, device, 12, fences.data()),
         CALL(vkGetFenceStatus, device, fences.back()));
    race(*sandbox, "VkFence", CALL(vkWaitForFences, device, 12, fences.data(), VK_TRUE, 0),
         CALL(vkResetFences, device, 1, &fences.back()));
}

SCENARIO(ThreadRace, ASubmitAndAWaitOnItsFenceIsAWarning) {
    VkFence early = fence();
    race(*sandbox, "VkFence", VIA(vkWaitForFences, wait(early)), VIA(vkQueueSubmit, submit(graphics, {.fence = early})),
         "warning");
    VkFence late = fence();
    race(*sandbox, "VkFence", VIA(vkQueueSubmit, submit(graphics, {.fence = late})),
         CALL(vkWaitForFences, device, 1, &late, VK_TRUE, UINT64_MAX), "warning");
}

SCENARIO(ThreadRace, Events, .apis = kBothApis) {
    VkEvent flag = event();
    VkCommandBuffer commands = begun(*this);
    const Step resetting = CALL(vkResetEvent, device, flag);
    const Step recording{api == Api::Sync2 ? "vkCmdSetEvent2" : "vkCmdSetEvent", [&] { set_event(commands, flag); }};
    race(*sandbox, "VkEvent", CALL(vkSetEvent, device, flag), resetting);
    race(*sandbox, "VkEvent", CALL(vkGetEventStatus, device, flag), resetting);
    race(*sandbox, "VkEvent", recording, resetting);
    race(*sandbox, "VkEvent", CALL(vkSetEvent, device, flag), recording);
}

SCENARIO(ThreadRace, TwoBuffersInOneMemory) {
    VkDeviceMemory heap = memory(4096);
    void* bytes = nullptr;
    const newer::MemoryUnmapInfo unmap{.memory = heap};
    race(*sandbox, "VkDeviceMemory", VIA(vkMapMemory, map(heap)), CALL(vkUnmapMemory, device, heap));
    race(*sandbox, "VkDeviceMemory", CALL(vkMapMemory, device, heap, 0, 256, 0, &bytes), VIA(vkMapMemory, map(heap)));
    race(*sandbox, "VkDeviceMemory", VIA(vkUnmapMemory2, proc<newer::UnmapMemory2>("vkUnmapMemory2")(device, &unmap)),
         VIA(vkMapMemory, map(heap)));
}

SCENARIO(ThreadRace, BindingMemoryNeedsTheResource) {
    const VkBindBufferMemoryInfo info{
        VK_STRUCTURE_TYPE_BIND_BUFFER_MEMORY_INFO, nullptr,
        create(vkCreateBuffer, {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 256, .usage = 1}), memory(4096)};
    VkMemoryRequirements needs{};
    race(*sandbox, "VkBuffer", CALL(vkBindBufferMemory2, device, 1, &info),
         CALL(vkGetBufferMemoryRequirements, device, info.buffer, &needs));
}

SCENARIO(ThreadRace, NamingAnObjectInUse) {
    VkSemaphore progress = timeline();
    race(*sandbox, "VkSemaphore", VIA(vkGetSemaphoreCounterValue, counter(progress)),
         VIA(vkSetDebugUtilsObjectNameEXT, named(progress, "progress")));
}

SCENARIO(ThreadRace, NamingWhatIsBeingRecorded) {
    VkBuffer target = buffer();
    VkCommandBuffer commands = begun(*this);
    race(*sandbox, "VkBuffer", VIA(vkCmdFillBuffer, fill(commands, target)),
         VIA(vkSetDebugUtilsObjectNameEXT, named(target, "vertices")));
}

SCENARIO(ThreadRace, DescriptorPools) {
    const SharedSets table(*this);
    const Step allocating = VIA(vkAllocateDescriptorSets, descriptor_set(table.layout, table.pool));
    for (const Step& second : {allocating, table.free(), table.reset_pool()}) {
        race(*sandbox, "VkDescriptorPool", allocating, second);
    }
}

SCENARIO(ThreadRace, DescriptorSets) {
    const SharedSets table(*this);
    const SharedSets other(*this);
    other.write(0).run();
    race(*sandbox, "VkDescriptorSet", table.write(0), table.write(1));
    race(*sandbox, "VkDescriptorSet", table.write(0), table.write_by_template(1));
    race(*sandbox, "VkDescriptorSet", table.copy_from(other), table.write(1));
    race(*sandbox, "VkDescriptorSet", other.copy_from(table), table.write_by_template(0));
    race(*sandbox, "VkDescriptorSet", table.bind(), table.write(0));
    race(*sandbox, "VkDescriptorSet", table.write_by_template(0), table.bind());
    race(*sandbox, "VkDescriptorSet", table.write(0), table.free());
    race(*sandbox, "VkDescriptorSet", other.write(0), other.reset_pool());
}

SCENARIO(ThreadRace, FlaggedDescriptors) {
    const SharedSets table(*this, kAfterBind);
    const SharedSets other(*this, kUnusedWhilePending);
    race(*sandbox, "VkDescriptorSet", table.write(1, 1), table.write(1, 1));
    race(*sandbox, "VkDescriptorSet", table.spilling_write(), table.write(1, 0));
    race(*sandbox, "VkDescriptorSet", other.write_by_template(1), other.write(1, 0));
    race(*sandbox, "VkDescriptorSet", table.write(0), table.free());
    race(*sandbox, "VkDescriptorSet", other.write(0), other.reset_pool());
}

SCENARIO(ThreadRace, Swapchains) {
    const Swapchain window = swapchain({.images = 8});
    VkSemaphore ready = semaphore();
    const uint32_t image = acquire(window, ready);
    const Step acquiring = VIA(vkAcquireNextImageKHR, acquire(window, semaphore()));
    race(*sandbox, "VkSwapchainKHR", acquiring, acquiring);
    race(*sandbox, "VkSwapchainKHR", acquiring, VIA(vkQueuePresentKHR, present(graphics, window, {image, {ready}})));
    race(*sandbox, "VkSwapchainKHR", acquiring,
         VIA(vkCreateSwapchainKHR, swapchain({.surface = window.surface, .old = window})));
}

SCENARIO(ThreadRace, DestroyingASwapchainUnderAPresentWait) {
    const Swapchain window = swapchain();
    race(*sandbox, "VkSwapchainKHR",
         VIA(vkWaitForPresentKHR, proc<PFN_vkWaitForPresentKHR>("vkWaitForPresentKHR")(device, window, 1, 0)),
         VIA(vkDestroySwapchainKHR, destroy(window.handle)));
}

SCENARIO(ThreadRace, PipelineCaches) {
    VkPipelineCache unlocked = pipeline_cache(*this, VK_PIPELINE_CACHE_CREATE_EXTERNALLY_SYNCHRONIZED_BIT);
    race(*sandbox, "VkPipelineCache", compile_with(*this, unlocked), compile_with(*this, unlocked));
    VkPipelineCache usual = pipeline_cache(*this);
    race(*sandbox, "VkPipelineCache", compile_with(*this, usual),
         CALL(vkMergePipelineCaches, device, usual, 1, &unlocked));
}

SCENARIO(ThreadRace, SelfLockingQueuesLeaveTheFenceToTheApplication, .app = kSelfLockingQueues) {
    VkFence done = fence();
    race(*sandbox, "VkFence", CALL(vkResetFences, device, 1, &done),
         VIA(vkQueueSubmit, submit(graphics, {.fence = done})));
}

SCENARIO(ThreadRace, AnObjectWithARecurringHandleValue) {
    gpu::set_handles(gpu::Handles::Recurring);
    VkEvent old = named(event(), "old-event");
    destroy(old);
    VkEvent flag = event();
    ASSERT_EQ(flag, old);
    EXPECT_FALSE(race(*sandbox, "VkEvent", CALL(vkSetEvent, device, flag), CALL(vkResetEvent, device, flag))
                     .mentions("old-event"));
}

SCENARIO(ThreadRace, DestroyingTheDeviceUnderAnIdleWait) {
    App other({.layers = {kLayerName}});
    race(*sandbox, "VkQueue", CALL(vkQueueWaitIdle, other.graphics), CALL(vkDestroyDevice, other.device, nullptr));
    other.device = VK_NULL_HANDLE;
}
