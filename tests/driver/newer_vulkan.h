#pragma once

#include <vulkan/vulkan_core.h>

// Parts of Vulkan 1.4 that the oldest supported headers lack, with the same layout. Ask vkGetDeviceProcAddr for the
// commands by name.
namespace fencepost::newer {

constexpr VkStructureType structure_type(int32_t value) { return static_cast<VkStructureType>(value); }

inline constexpr VkDeviceQueueCreateFlags kInternallySynchronizedQueue = 0x4;

struct MemoryMapInfo {
    VkStructureType sType = structure_type(1000271000);
    const void* pNext = nullptr;
    VkMemoryMapFlags flags = 0;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    VkDeviceSize offset = 0;
    VkDeviceSize size = VK_WHOLE_SIZE;
};

struct MemoryUnmapInfo {
    VkStructureType sType = structure_type(1000271001);
    const void* pNext = nullptr;
    VkFlags flags = 0;
    VkDeviceMemory memory = VK_NULL_HANDLE;
};

struct BindDescriptorSetsInfo {
    VkStructureType sType = structure_type(1000545003);
    const void* pNext = nullptr;
    VkShaderStageFlags stageFlags = 0;
    VkPipelineLayout layout = VK_NULL_HANDLE;
    uint32_t firstSet = 0;
    uint32_t descriptorSetCount = 0;
    const VkDescriptorSet* pDescriptorSets = nullptr;
    uint32_t dynamicOffsetCount = 0;
    const uint32_t* pDynamicOffsets = nullptr;
};

// Has the members of VkPresentIdKHR.
inline constexpr VkStructureType kPresentId2 = structure_type(1000479001);

struct PresentWait2Info {
    VkStructureType sType = structure_type(1000480002);
    const void* pNext = nullptr;
    uint64_t presentId = 0;
    uint64_t timeout = UINT64_MAX;
};

using MapMemory2 = VkResult (*)(VkDevice, const MemoryMapInfo*, void**);
using UnmapMemory2 = VkResult (*)(VkDevice, const MemoryUnmapInfo*);
using CmdBindDescriptorSets2 = void (*)(VkCommandBuffer, const BindDescriptorSetsInfo*);
using CmdBindIndexBuffer2 = void (*)(VkCommandBuffer, VkBuffer, VkDeviceSize, VkDeviceSize, VkIndexType);
using CmdWithInfo = void (*)(VkCommandBuffer, const void*);
using WaitForPresent2 = VkResult (*)(VkDevice, VkSwapchainKHR, const PresentWait2Info*);

}  // namespace fencepost::newer
