// Devices, their queues, and the calls that put work on them.

#include <cstdlib>

#include "driver/commands.h"
#include "driver/execution.h"

namespace fencepost::gpu {
namespace {

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info, const VkAllocationCallbacks*,
                       VkDevice* created) {
    const auto device = std::make_shared<Device>();
    const char* mode = std::getenv("FENCEPOST_GPU_MODE");
    device->does_nothing = mode && std::string_view(mode) == "null";
    if (mode && std::string_view(mode) == "late") start_late();
    *created = create<VkDevice>(physical, device);
    for (const auto& family : std::span(info->pQueueCreateInfos, info->queueCreateInfoCount)) {
        for (uint32_t index = 0; index < family.queueCount; ++index) {
            const auto queue = std::make_shared<Queue>();
            queue->device = *created;
            device->queues[{family.queueFamilyIndex, family.flags, index}] = create<VkQueue>(*created, queue);
        }
    }
    return VK_SUCCESS;
}

void destroy_device(VkDevice device, const VkAllocationCallbacks*) {
    const auto state = get<Device>(device);
    for (const auto& [position, queue] : state->queues) get<Queue>(queue)->steps.clear();
    remove_object(value_of(device));
}

VkQueue find_queue(VkDevice device, uint32_t family, VkDeviceQueueCreateFlags flags, uint32_t index) {
    const auto state = get<Device>(device);
    const auto found = state->queues.find({family, flags, index});
    return found == state->queues.end() ? VK_NULL_HANDLE : found->second;
}

void add_commands(Steps& steps, VkCommandBuffer command_buffer) {
    const auto recorded = get<CommandBuffer>(command_buffer);
    steps.insert(steps.end(), recorded->steps.begin(), recorded->steps.end());
}

// VkSubmitInfo and VkBindSparseInfo. A sparse bind only orders its semaphores: no memory moves.
template <typename Info>
void add_batch(Steps& steps, const Info& info) {
    VkTimelineSemaphoreSubmitInfo values{};
    if (const auto* direct3d =
            find_in_chain<VkD3D12FenceSubmitInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_D3D12_FENCE_SUBMIT_INFO_KHR)) {
        values = {{},
                  nullptr,
                  direct3d->waitSemaphoreValuesCount,
                  direct3d->pWaitSemaphoreValues,
                  direct3d->signalSemaphoreValuesCount,
                  direct3d->pSignalSemaphoreValues};
    } else if (const auto* timeline = find_in_chain<VkTimelineSemaphoreSubmitInfo>(
                   info.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO)) {
        values = *timeline;
    }
    for (uint32_t i = 0; i < info.waitSemaphoreCount; ++i) {
        const bool given = values.pWaitSemaphoreValues && i < values.waitSemaphoreValueCount;
        add_wait(steps, info.pWaitSemaphores[i], given ? values.pWaitSemaphoreValues[i] : 0);
    }
    if constexpr (std::is_same_v<Info, VkSubmitInfo>) {
        for (auto* commands : std::span(info.pCommandBuffers, info.commandBufferCount)) add_commands(steps, commands);
    }
    for (uint32_t i = 0; i < info.signalSemaphoreCount; ++i) {
        const bool given = values.pSignalSemaphoreValues && i < values.signalSemaphoreValueCount;
        add_signal(steps, info.pSignalSemaphores[i], given ? values.pSignalSemaphoreValues[i] : 0);
    }
}

void add_batch(Steps& steps, const VkSubmitInfo2& info) {
    for (const auto& wait : std::span(info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount)) {
        add_wait(steps, wait.semaphore, wait.value);
    }
    for (const auto& commands : std::span(info.pCommandBufferInfos, info.commandBufferInfoCount)) {
        add_commands(steps, commands.commandBuffer);
    }
    for (const auto& signal : std::span(info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount)) {
        add_signal(steps, signal.semaphore, signal.value);
    }
}

template <typename Info>
VkResult submit(VkQueue queue, uint32_t count, const Info* batches, VkFence fence) {
    const auto state = get<Queue>(queue);
    if (is_lost(state->device)) return VK_ERROR_DEVICE_LOST;
    Steps steps;
    for (const Info& batch : std::span(batches, count)) {
        add_mutex_acquires(steps, batch.pNext);
        add_batch(steps, batch);
        add_mutex_releases(steps, batch.pNext);
    }
    add_signal(steps, fence);
    enqueue(std::move(steps), state);
    return VK_SUCCESS;
}

VkResult queue_wait_idle(VkQueue queue) {
    const auto state = get<Queue>(queue);
    return host_wait(state->device, UINT64_MAX, [&] { return demand_idle(*state); });
}

VkResult device_wait_idle(VkDevice device) {
    const auto state = get<Device>(device);
    return host_wait(device, UINT64_MAX, [&] {
        return std::all_of(state->queues.begin(), state->queues.end(),
                           [](const auto& queue) { return demand_idle(*get<Queue>(queue.second)); });
    });
}

}  // namespace

void add_queue_commands(Implementations& table) {
    COMMAND(vkCreateDevice) = create_device;
    COMMAND(vkDestroyDevice) = destroy_device;
    COMMAND(vkGetDeviceQueue) = [](VkDevice device, uint32_t family, uint32_t index, VkQueue* queue) {
        *queue = find_queue(device, family, 0, index);
    };
    COMMAND(vkGetDeviceQueue2) = [](VkDevice device, const VkDeviceQueueInfo2* info, VkQueue* queue) {
        *queue = find_queue(device, info->queueFamilyIndex, info->flags, info->queueIndex);
    };
    COMMAND(vkQueueSubmit) = submit<VkSubmitInfo>;
    COMMAND(vkQueueSubmit2) = submit<VkSubmitInfo2>;
    COMMAND(vkQueueBindSparse) = submit<VkBindSparseInfo>;
    COMMAND(vkQueueWaitIdle) = queue_wait_idle;
    COMMAND(vkDeviceWaitIdle) = device_wait_idle;
}

}  // namespace fencepost::gpu
