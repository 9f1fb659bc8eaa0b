// The device for benchmarks: no locks, and no writes except to the objects that a call names. It trusts its caller.

#include <vulkan/vk_icd.h>

#include <atomic>
#include <cstdlib>
#include <list>

#include "driver/commands.h"
#include "driver/newer_vulkan.h"

namespace fencepost::gpu {
namespace {

constexpr uint64_t kHandleSpacing = 64;
constexpr uint64_t kHandlesForEachThread = uint64_t{1} << 40;

struct NullCommandBuffer {
    VK_LOADER_DATA loader_data{ICD_LOADER_MAGIC};
    std::list<NullCommandBuffer>::iterator position;
};
using NullPool = std::list<NullCommandBuffer>;

struct alignas(64) NullSemaphore {
    std::atomic<uint64_t> value;
};

template <typename State>
State* as(auto handle) {
    return reinterpret_cast<State*>(handle);
}

template <typename Handle>
VkResult give(Handle* handle, void* state) {
    *handle = static_cast<Handle>(state);
    return state ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

template <typename State>
void destroy(VkDevice, auto handle, const VkAllocationCallbacks*) {
    delete as<State>(handle);
}

void raise(VkSemaphore semaphore, uint64_t value) {
    auto& counter = as<NullSemaphore>(semaphore)->value;
    if (counter.load(std::memory_order_relaxed) < value) counter.store(value, std::memory_order_relaxed);
}

template <typename Info>
VkResult submit(VkQueue, uint32_t count, const Info* batches, VkFence) {
    for (const Info& batch : std::span(batches, count)) {
        if constexpr (std::is_same_v<Info, VkSubmitInfo2>) {
            for (const auto& signal : std::span(batch.pSignalSemaphoreInfos, batch.signalSemaphoreInfoCount)) {
                raise(signal.semaphore, signal.value);
            }
        } else if (const auto* values = find_in_chain<VkTimelineSemaphoreSubmitInfo>(
                       batch.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO)) {
            for (uint32_t i = 0; i < std::min(values->signalSemaphoreValueCount, batch.signalSemaphoreCount); ++i) {
                raise(batch.pSignalSemaphores[i], values->pSignalSemaphoreValues[i]);
            }
        }
    }
    return VK_SUCCESS;
}

void add_pool_commands(Implementations& table) {
    COMMAND(vkCreateCommandPool) = [](VkDevice, auto, auto, VkCommandPool* pool) { return give(pool, new NullPool); };
    COMMAND(vkDestroyCommandPool) = destroy<NullPool>;
    COMMAND(vkAllocateCommandBuffers) = [](VkDevice, auto info, VkCommandBuffer* allocated) {
        NullPool& pool = *as<NullPool>(info->commandPool);
        for (VkCommandBuffer& commands : std::span(allocated, info->commandBufferCount)) {
            pool.emplace_front();
            pool.front().position = pool.begin();
            give(&commands, &pool.front());
        }
        return VK_SUCCESS;
    };
    COMMAND(vkFreeCommandBuffers) = [](VkDevice, VkCommandPool pool, uint32_t count, const VkCommandBuffer* freed) {
        for (VkCommandBuffer commands : std::span(freed, count)) {
            if (commands) as<NullPool>(pool)->erase(as<NullCommandBuffer>(commands)->position);
        }
    };
    COMMAND(vkAllocateDescriptorSets) = [](VkDevice, auto info, VkDescriptorSet* sets) {
        for (auto& set : std::span(sets, info->descriptorSetCount)) set = as<VkDescriptorSet_T>(null_device_handle());
        return VK_SUCCESS;
    };
}

void add_resource_commands(Implementations& table) {
    COMMAND(vkAllocateMemory) = [](VkDevice, auto info, auto, VkDeviceMemory* memory) {
        return give(memory, std::calloc(1, info->allocationSize));
    };
    COMMAND(vkFreeMemory) = [](VkDevice, VkDeviceMemory memory, auto) { std::free(memory); };
    COMMAND(vkMapMemory) = [](VkDevice, VkDeviceMemory memory, VkDeviceSize offset, auto, auto, void** data) {
        return give(data, as<std::byte>(memory) + offset);
    };
    NEWER_COMMAND(vkMapMemory2, newer::MapMemory2) = [](VkDevice, auto info, void** data) {
        return give(data, as<std::byte>(info->memory) + info->offset);
    };
    COMMAND(vkCreateBuffer) = [](VkDevice, auto info, auto, VkBuffer* buffer) {
        return give(buffer, new VkDeviceSize(info->size));
    };
    COMMAND(vkCreateImage) = [](VkDevice, auto info, auto, VkImage* image) {
        return give(image, new VkDeviceSize(image_size(*info)));
    };
    // Heap addresses are 16 bytes apart, so buffers of up to 256 MB do not overlap.
    COMMAND(vkGetBufferDeviceAddress) = [](VkDevice, auto info) -> VkDeviceAddress {
        return reinterpret_cast<uintptr_t>(info->buffer) % (uint64_t{1} << 39) << 24;
    };
    COMMAND(vkDestroyBuffer) = destroy<VkDeviceSize>;
    COMMAND(vkDestroyImage) = destroy<VkDeviceSize>;
    // A buffer or an image is just its size.
    add_requirement_commands(table, [](auto resource) { return *as<VkDeviceSize>(resource); });
}

}  // namespace

uint64_t null_device_handle() {
    static std::atomic<uint64_t> threads{0};
    thread_local uint64_t last = (threads.fetch_add(1, std::memory_order_relaxed) + 1) * kHandlesForEachThread;
    return last += kHandleSpacing;
}

void add_null_commands(Implementations& table) {
    add_pool_commands(table);
    add_resource_commands(table);
    COMMAND(vkCreateSemaphore) = [](VkDevice, const VkSemaphoreCreateInfo* info, auto, VkSemaphore* semaphore) {
        const auto* type =
            find_in_chain<VkSemaphoreTypeCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
        return give(semaphore, new NullSemaphore{type ? type->initialValue : 0});
    };
    COMMAND(vkDestroySemaphore) = destroy<NullSemaphore>;
    COMMAND(vkSignalSemaphore) = [](VkDevice, const VkSemaphoreSignalInfo* info) {
        raise(info->semaphore, info->value);
        return VK_SUCCESS;
    };
    COMMAND(vkGetSemaphoreCounterValue) = [](VkDevice, VkSemaphore semaphore, uint64_t* value) {
        *value = as<NullSemaphore>(semaphore)->value.load(std::memory_order_relaxed);
        return VK_SUCCESS;
    };
    COMMAND(vkGetEventStatus) = [](VkDevice, VkEvent) { return VK_EVENT_SET; };
    COMMAND(vkQueueSubmit) = submit<VkSubmitInfo>;
    COMMAND(vkQueueSubmit2) = submit<VkSubmitInfo2>;
    COMMAND(vkQueueBindSparse) = submit<VkBindSparseInfo>;
}

}  // namespace fencepost::gpu
