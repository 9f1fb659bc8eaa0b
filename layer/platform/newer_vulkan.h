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

#ifndef VK_KHR_maintenance6
struct VkPushConstantsInfoKHR {
    VkStructureType sType;
    const void* pNext;
    VkPipelineLayout layout;
    VkShaderStageFlags stageFlags;
    uint32_t offset;
    uint32_t size;
    const void* pValues;
};
struct VkSetDescriptorBufferOffsetsInfoEXT {
    VkStructureType sType;
    const void* pNext;
    VkShaderStageFlags stageFlags;
    VkPipelineLayout layout;
    uint32_t firstSet;
    uint32_t setCount;
    const uint32_t* pBufferIndices;
    const VkDeviceSize* pOffsets;
};
struct VkBindDescriptorBufferEmbeddedSamplersInfoEXT {
    VkStructureType sType;
    const void* pNext;
    VkShaderStageFlags stageFlags;
    VkPipelineLayout layout;
    uint32_t set;
};
#endif

#ifndef VK_KHR_dynamic_rendering_local_read
struct VkRenderingAttachmentLocationInfoKHR {
    VkStructureType sType;
    const void* pNext;
    uint32_t colorAttachmentCount;
    const uint32_t* pColorAttachmentLocations;
};
#endif

#ifndef VK_EXT_shader_object
struct VkShaderCreateInfoEXT {
    VkStructureType sType;
    const void* pNext;
    VkFlags flags;
    VkShaderStageFlagBits stage;
    VkShaderStageFlags nextStage;
    int32_t codeType;
    size_t codeSize;
    const void* pCode;
    const char* pName;
    uint32_t setLayoutCount;
    const VkDescriptorSetLayout* pSetLayouts;
    uint32_t pushConstantRangeCount;
    const VkPushConstantRange* pPushConstantRanges;
    const VkSpecializationInfo* pSpecializationInfo;
};
#endif

#ifndef VK_EXT_host_image_copy
struct VkHostImageLayoutTransitionInfoEXT {
    VkStructureType sType;
    const void* pNext;
    VkImage image;
    VkImageLayout oldLayout;
    VkImageLayout newLayout;
    VkImageSubresourceRange subresourceRange;
};
struct VkMemoryToImageCopyEXT {
    VkStructureType sType;
    const void* pNext;
    const void* pHostPointer;
    uint32_t memoryRowLength;
    uint32_t memoryImageHeight;
    VkImageSubresourceLayers imageSubresource;
    VkOffset3D imageOffset;
    VkExtent3D imageExtent;
};
struct VkCopyMemoryToImageInfoEXT {
    VkStructureType sType;
    const void* pNext;
    VkFlags flags;
    VkImage dstImage;
    VkImageLayout dstImageLayout;
    uint32_t regionCount;
    const VkMemoryToImageCopyEXT* pRegions;
};
struct VkImageToMemoryCopyEXT {
    VkStructureType sType;
    const void* pNext;
    void* pHostPointer;
    uint32_t memoryRowLength;
    uint32_t memoryImageHeight;
    VkImageSubresourceLayers imageSubresource;
    VkOffset3D imageOffset;
    VkExtent3D imageExtent;
};
struct VkCopyImageToMemoryInfoEXT {
    VkStructureType sType;
    const void* pNext;
    VkFlags flags;
    VkImage srcImage;
    VkImageLayout srcImageLayout;
    uint32_t regionCount;
    const VkImageToMemoryCopyEXT* pRegions;
};
struct VkCopyImageToImageInfoEXT {
    VkStructureType sType;
    const void* pNext;
    VkFlags flags;
    VkImage srcImage;
    VkImageLayout srcImageLayout;
    VkImage dstImage;
    VkImageLayout dstImageLayout;
    uint32_t regionCount;
    const VkImageCopy2* pRegions;
};
#endif

#ifndef VK_KHR_maintenance10
struct VkRenderingEndInfoKHR;
#endif

namespace fencepost::newer {

constexpr int32_t kLocalReadLayout = 1000232000;
constexpr int32_t kZeroInitializedLayout = 1000620000;
constexpr int32_t kPresentTimingQueueFull = -1000208000;
constexpr int32_t kSpirvCode = 1;

constexpr VkFlags kQueueInternallySynchronized = 1U << 2;
constexpr VkFlags kCacheInternallySynchronizedMerge = 1U << 3;
constexpr auto kRenderingAttachmentLocationInfo = static_cast<VkStructureType>(1000232001);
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
struct PipelineCreateFlags2 {
    static constexpr int32_t kType = 1000470005;
    VkBaseInStructure base;
    VkFlags64 flags;
};
struct PipelineBinaryInfo {
    static constexpr int32_t kType = 1000483002;
    VkBaseInStructure base;
    uint32_t count;
};
struct ImageViewSlices {
    static constexpr int32_t kType = 1000418001;
    VkBaseInStructure base;
    uint32_t first;
    uint32_t count;
};
struct Maintenance9Features {
    static constexpr int32_t kType = 1000584000;
    VkBaseInStructure base;
    VkBool32 maintenance9;
};

}  // namespace fencepost::newer
