// Which queue does which work, and what is handed to one.
#pragma once

#include "gpu/handles.h"
#include "options.h"

namespace renderer {

// A queue has no lock, because only one thread ever uses it.
struct Queue {
    uint32_t family = 0;
    uint32_t index = 0;
    VkQueue handle = VK_NULL_HANDLE;
};

// Compute and transfer each either have a queue to themselves or are the graphics queue.
struct Queues {
    Queue graphics;
    Queue compute;
    Queue transfer;
};

inline Queues plan_queues(const std::vector<VkQueueFamilyProperties>& families, uint32_t graphics, QueuePlan plan) {
    uint32_t graphics_queues_taken = 1;
    const auto choose = [&](VkQueueFlags wanted, VkQueueFlags unwanted) -> Queue {
        for (uint32_t family = 0; plan == QueuePlan::kFamilies && family < families.size(); ++family) {
            if ((families[family].queueFlags & (wanted | unwanted)) == wanted) return {family};
        }
        if (plan != QueuePlan::kOne && graphics_queues_taken < families[graphics].queueCount) {
            return {graphics, graphics_queues_taken++};
        }
        return {graphics};
    };
    return {.graphics = {graphics},
            .compute = choose(VK_QUEUE_COMPUTE_BIT, VK_QUEUE_GRAPHICS_BIT),
            .transfer = choose(VK_QUEUE_TRANSFER_BIT, VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)};
}

// A value, so that one thread can build it and the queue's owner can submit it.
struct Batch {
    std::vector<VkSemaphoreSubmitInfo> waits;
    std::vector<VkCommandBufferSubmitInfo> commands;
    std::vector<VkSemaphoreSubmitInfo> signals;

    void wait(VkSemaphore semaphore, uint64_t value, VkPipelineStageFlags2 stages) {
        waits.push_back({VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, semaphore, value, stages});
    }
    void run(VkCommandBuffer buffer) {
        commands.push_back({VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, buffer});
    }
    void signal(VkSemaphore semaphore, uint64_t value) {
        signals.push_back(
            {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, semaphore, value, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT});
    }

    VkSubmitInfo2 info() const {
        return {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                .waitSemaphoreInfoCount = count_of(waits),
                .pWaitSemaphoreInfos = waits.data(),
                .commandBufferInfoCount = count_of(commands),
                .pCommandBufferInfos = commands.data(),
                .signalSemaphoreInfoCount = count_of(signals),
                .pSignalSemaphoreInfos = signals.data()};
    }

    void submit(const Queue& queue, VkFence fence) const {
        const VkSubmitInfo2 batch = info();
        check(vkQueueSubmit2(queue.handle, 1, &batch, fence), "vkQueueSubmit2");
    }
};

}  // namespace renderer
