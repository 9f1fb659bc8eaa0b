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

inline constexpr VkImageUsageFlags kHostTransferUsage = 1U << 22;

struct HostImageCopyFeatures {
    VkStructureType sType = structure_type(1000270000);
    void* pNext = nullptr;
    VkBool32 hostImageCopy = VK_FALSE;
};

struct MemoryToImageCopy {
    VkStructureType sType = structure_type(1000270002);
    const void* pNext = nullptr;
    const void* pHostPointer = nullptr;
    uint32_t memoryRowLength = 0;
    uint32_t memoryImageHeight = 0;
    VkImageSubresourceLayers imageSubresource{};
    VkOffset3D imageOffset{};
    VkExtent3D imageExtent{};
};

struct CopyMemoryToImageInfo {
    VkStructureType sType = structure_type(1000270005);
    const void* pNext = nullptr;
    VkFlags flags = 0;
    VkImage dstImage = VK_NULL_HANDLE;
    VkImageLayout dstImageLayout = VK_IMAGE_LAYOUT_UNDEFINED;
    uint32_t regionCount = 0;
    const MemoryToImageCopy* pRegions = nullptr;
};

struct ImageToMemoryCopy {
    VkStructureType sType = structure_type(1000270003);
    const void* pNext = nullptr;
    void* pHostPointer = nullptr;
    uint32_t memoryRowLength = 0;
    uint32_t memoryImageHeight = 0;
    VkImageSubresourceLayers imageSubresource{};
    VkOffset3D imageOffset{};
    VkExtent3D imageExtent{};
};

struct CopyImageToMemoryInfo {
    VkStructureType sType = structure_type(1000270004);
    const void* pNext = nullptr;
    VkFlags flags = 0;
    VkImage srcImage = VK_NULL_HANDLE;
    VkImageLayout srcImageLayout = VK_IMAGE_LAYOUT_UNDEFINED;
    uint32_t regionCount = 0;
    const ImageToMemoryCopy* pRegions = nullptr;
};

struct CopyImageToImageInfo {
    VkStructureType sType = structure_type(1000270007);
    const void* pNext = nullptr;
    VkFlags flags = 0;
    VkImage srcImage = VK_NULL_HANDLE;
    VkImageLayout srcImageLayout = VK_IMAGE_LAYOUT_UNDEFINED;
    VkImage dstImage = VK_NULL_HANDLE;
    VkImageLayout dstImageLayout = VK_IMAGE_LAYOUT_UNDEFINED;
    uint32_t regionCount = 0;
    const VkImageCopy2* pRegions = nullptr;
};

struct HostImageLayoutTransitionInfo {
    VkStructureType sType = structure_type(1000270006);
    const void* pNext = nullptr;
    VkImage image = VK_NULL_HANDLE;
    VkImageLayout oldLayout = VK_IMAGE_LAYOUT_UNDEFINED;
    VkImageLayout newLayout = VK_IMAGE_LAYOUT_UNDEFINED;
    VkImageSubresourceRange subresourceRange{};
};

struct PipelineCreateFlags2 {
    VkStructureType sType = structure_type(1000470005);
    const void* pNext = nullptr;
    VkFlags64 flags = 0;
};

struct PipelineBinaryInfo {
    VkStructureType sType = structure_type(1000483002);
    const void* pNext = nullptr;
    uint32_t binaryCount = 0;
    const uint64_t* pPipelineBinaries = nullptr;
};

using Shader = struct OpaqueShader*;

struct ShaderCreateInfo {
    VkStructureType sType = structure_type(1000482002);
    const void* pNext = nullptr;
    VkFlags flags = 0;
    VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
    VkShaderStageFlags nextStage = 0;
    int32_t codeType = 1;  // SPIR-V
    size_t codeSize = 0;
    const void* pCode = nullptr;
    const char* pName = "main";
    uint32_t setLayoutCount = 0;
    const VkDescriptorSetLayout* pSetLayouts = nullptr;
    uint32_t pushConstantRangeCount = 0;
    const VkPushConstantRange* pPushConstantRanges = nullptr;
    const VkSpecializationInfo* pSpecializationInfo = nullptr;
};

using CopyMemoryToImage = VkResult (*)(VkDevice, const CopyMemoryToImageInfo*);
using CopyImageToMemory = VkResult (*)(VkDevice, const CopyImageToMemoryInfo*);
using CopyImageToImage = VkResult (*)(VkDevice, const CopyImageToImageInfo*);
using TransitionImageLayout = VkResult (*)(VkDevice, uint32_t, const HostImageLayoutTransitionInfo*);
using CreateShaders = VkResult (*)(VkDevice, uint32_t, const ShaderCreateInfo*, const VkAllocationCallbacks*, Shader*);
using DestroyShader = void (*)(VkDevice, Shader, const VkAllocationCallbacks*);
using CmdBindShaders = void (*)(VkCommandBuffer, uint32_t, const VkShaderStageFlagBits*, const Shader*);
using MapMemory2 = VkResult (*)(VkDevice, const MemoryMapInfo*, void**);
using UnmapMemory2 = VkResult (*)(VkDevice, const MemoryUnmapInfo*);
using CmdBindDescriptorSets2 = void (*)(VkCommandBuffer, const BindDescriptorSetsInfo*);
using CmdBindIndexBuffer2 = void (*)(VkCommandBuffer, VkBuffer, VkDeviceSize, VkDeviceSize, VkIndexType);
using CmdWithInfo = void (*)(VkCommandBuffer, const void*);
using WaitForPresent2 = VkResult (*)(VkDevice, VkSwapchainKHR, const PresentWait2Info*);

}  // namespace fencepost::newer
