// Mistakes in submits, and in what passes between queues.
#include "breaks/planting.h"

namespace renderer::breaks {
namespace {

// A copy that a bug can change. The renderer submits one batch at a time.
Batch batch_of(const VkSubmitInfo2& info) {
    return {{info.pWaitSemaphoreInfos, info.pWaitSemaphoreInfos + info.waitSemaphoreInfoCount},
            {info.pCommandBufferInfos, info.pCommandBufferInfos + info.commandBufferInfoCount},
            {info.pSignalSemaphoreInfos, info.pSignalSemaphoreInfos + info.signalSemaphoreInfoCount}};
}

// "vkQueueSubmit is thread-safe", so each worker submits its own copy.
VkResult end_and_submit(VkCommandBuffer commands) {
    const VkResult result = vulkan.vkEndCommandBuffer(commands);
    if (result != VK_SUCCESS || !is(commands, "Copy models")) return result;
    Batch batch;
    batch.run(commands);
    const VkSubmitInfo2 info = batch.info();
    return vulkan.vkQueueSubmit2(planted_device->queues().graphics.handle, 1, &info, VK_NULL_HANDLE);
}

VkResult submit_without_copies(VkQueue queue, uint32_t, const VkSubmitInfo2* original, VkFence fence) {
    Batch batch = batch_of(*original);
    std::erase_if(batch.commands, [](const auto& entry) { return is(entry.commandBuffer, "Copy models"); });
    const VkSubmitInfo2 info = batch.info();
    return vulkan.vkQueueSubmit2(queue, 1, &info, fence);
}

// The value comes from the frame's slot and not its number, but a timeline can only rise.
VkResult submit_with_slot_values(VkQueue queue, uint32_t, const VkSubmitInfo2* original, VkFence fence) {
    Batch batch = batch_of(*original);
    for (auto* operations : {&batch.waits, &batch.signals}) {
        for (VkSemaphoreSubmitInfo& operation : *operations) {
            if (is(operation.semaphore, "culled")) operation.value = (operation.value - 1) % kFramesInFlight + 1;
        }
    }
    const VkSubmitInfo2 info = batch.info();
    return vulkan.vkQueueSubmit2(queue, 1, &info, fence);
}

// That is the value of the frame before.
VkResult submit_with_stale_wait(VkQueue queue, uint32_t, const VkSubmitInfo2* original, VkFence fence) {
    Batch batch = batch_of(*original);
    for (VkSemaphoreSubmitInfo& wait : batch.waits) {
        if (is(wait.semaphore, "culled")) --wait.value;
    }
    const VkSubmitInfo2 info = batch.info();
    return vulkan.vkQueueSubmit2(queue, 1, &info, fence);
}

bool changes_family(const VkImageMemoryBarrier2& barrier) {
    return barrier.srcQueueFamilyIndex != barrier.dstQueueFamilyIndex;
}

// Half of a transfer.
void skip_release(VkCommandBuffer commands, const VkDependencyInfo* original) {
    Dependency dependency(*original);
    if (is(commands, "Upload")) std::erase_if(dependency.images, changes_family);
    if (!dependency.empty()) vulkan.vkCmdPipelineBarrier2(commands, dependency.info());
}

// The code for one family, used for two. A semaphore orders, but hands nothing over.
void ignore_families(VkCommandBuffer commands, const VkDependencyInfo* original) {
    Dependency dependency(*original);
    if (!is(commands, "Upload")) std::erase_if(dependency.images, changes_family);
    for (VkImageMemoryBarrier2& barrier : dependency.images) {
        barrier.srcQueueFamilyIndex = barrier.dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED;
    }
    vulkan.vkCmdPipelineBarrier2(commands, dependency.info());
}

}  // namespace

std::vector<Break> queue_breaks() {
    return {
        {"unlocked-submit", "thread.race", kTwoWorkers, kEndangersGpu,
         [] {
             vkEndCommandBuffer = end_and_submit;
             vkQueueSubmit2 = submit_without_copies;
         }},
        {"timeline-per-slot", "semaphore.timeline-order", kAnyDevice, kEndangersGpu,
         [] { vkQueueSubmit2 = submit_with_slot_values; }},
        {"stale-cull-wait", "memory.cross-queue-race", kComputeQueue, kEndangersGpu,
         [] { vkQueueSubmit2 = submit_with_stale_wait; }},
        {"no-release", "transfer.acquire-without-release", kTransferFamily, kEndangersGpu,
         [] { vkCmdPipelineBarrier2 = skip_release; }},
        {"no-ownership-transfer", "transfer.missing", kTransferFamily, kSparesGpu,
         [] { vkCmdPipelineBarrier2 = ignore_families; }},
    };
}

}  // namespace renderer::breaks
