#pragma once

#include <vulkan/vulkan_core.h>

// What the layer needs from Vulkan versions newer than the headers that it may be built with.
// generator/newer.xml has the commands.

#ifndef VK_KHR_map_memory2
struct VkMemoryMapInfoKHR {
    VkStructureType sType;
    const void* pNext;
    VkMemoryMapFlags flags;
    VkDeviceMemory memory;
    VkDeviceSize offset;
    VkDeviceSize size;
};
struct VkMemoryUnmapInfoKHR {
    VkStructureType sType;
    const void* pNext;
    VkFlags flags;
    VkDeviceMemory memory;
};
#endif

#ifndef VK_KHR_maintenance6
struct VkBindDescriptorSetsInfoKHR {
    VkStructureType sType;
    const void* pNext;
    VkShaderStageFlags stageFlags;
    VkPipelineLayout layout;
    uint32_t firstSet;
    uint32_t descriptorSetCount;
    const VkDescriptorSet* pDescriptorSets;
    uint32_t dynamicOffsetCount;
    const uint32_t* pDynamicOffsets;
};
struct VkPushDescriptorSetInfoKHR {
    VkStructureType sType;
    const void* pNext;
    VkShaderStageFlags stageFlags;
    VkPipelineLayout layout;
    uint32_t set;
    uint32_t descriptorWriteCount;
    const VkWriteDescriptorSet* pDescriptorWrites;
};
struct VkPushDescriptorSetWithTemplateInfoKHR {
    VkStructureType sType;
    const void* pNext;
    VkDescriptorUpdateTemplate descriptorUpdateTemplate;
    VkPipelineLayout layout;
    uint32_t set;
    const void* pData;
};
#endif

#ifndef VK_EXT_shader_object
VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkShaderEXT)
#endif

#ifndef VK_KHR_present_wait2
struct VkPresentWait2InfoKHR {
    VkStructureType sType;
    const void* pNext;
    uint64_t presentId;
    uint64_t timeout;
};
#endif

#ifndef VK_NV_low_latency2
struct VkLatencySleepInfoNV {
    VkStructureType sType;
    const void* pNext;
    VkSemaphore signalSemaphore;
    uint64_t value;
};
#endif

namespace fencepost::newer {

constexpr VkFlags kQueueInternallySynchronized = 1U << 2;
constexpr VkFlags kCacheInternallySynchronizedMerge = 1U << 3;
constexpr VkFlags kDependencyAsymmetricEvent = 1U << 6;
constexpr VkFlags kImageUsageHostTransfer = 1U << 22;
constexpr VkFlags kFrameEnd = 1U << 0;

constexpr int32_t kImportMetalSharedEvent = 1000311011;
constexpr int32_t kExportMetalObjectCreateInfo = 1000311000;
constexpr int32_t kPresentId2 = 1000479001;  // laid out as VkPresentIdKHR

// The leading members of chained structs, with their structure types.
struct FrameBoundary {
    static constexpr int32_t kType = 1000375001;
    VkBaseInStructure base;
    VkFlags flags;
};
struct StripeSubmitInfo {
    static constexpr int32_t kType = 1000424004;
    VkBaseInStructure base;
    uint32_t count;
    const VkSemaphoreSubmitInfo* semaphores;
};
struct BufferUsageFlags2 {
    static constexpr int32_t kType = 1000470006;
    VkBaseInStructure base;
    VkFlags64 usage;
};
struct Maintenance9Features {
    static constexpr int32_t kType = 1000584000;
    VkBaseInStructure base;
    VkBool32 maintenance9;
};

}  // namespace fencepost::newer
