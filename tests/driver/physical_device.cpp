// The instance, and what the physical device says about itself.

#include <cstdlib>
#include <vector>

#include "driver/commands.h"
#include "driver/device_limits.h"
#include "driver/newer_vulkan.h"
#include "driver/objects.h"

namespace fencepost::gpu {
namespace {

constexpr VkExtensionProperties kInstanceExtensions[] = {
    {"VK_KHR_surface", 25},
    {"VK_EXT_headless_surface", 1},
    {"VK_KHR_win32_surface", 6},
    {"VK_KHR_get_surface_capabilities2", 1},
    {"VK_EXT_surface_maintenance1", 1},
    {"VK_KHR_get_physical_device_properties2", 2},
    {"VK_KHR_external_fence_capabilities", 1},
    {"VK_KHR_external_semaphore_capabilities", 1},
    {"VK_KHR_external_memory_capabilities", 1},
};

constexpr VkExtensionProperties kDeviceExtensions[] = {
    {"VK_KHR_swapchain", 70},
    {"VK_EXT_swapchain_maintenance1", 1},
    {"VK_KHR_shared_presentable_image", 1},
    {"VK_KHR_present_id", 1},
    {"VK_KHR_present_wait", 1},
    {"VK_KHR_external_fence_fd", 1},
    {"VK_KHR_external_semaphore_fd", 1},
    {"VK_KHR_external_fence_win32", 1},
    {"VK_KHR_external_semaphore_win32", 1},
    {"VK_KHR_external_memory_win32", 1},
    {"VK_NV_external_memory", 1},
    {"VK_NV_external_memory_win32", 1},
    {"VK_KHR_win32_keyed_mutex", 1},
    {"VK_NV_win32_keyed_mutex", 2},
    {"VK_EXT_full_screen_exclusive", 4},
    {"VK_KHR_synchronization2", 1},
    {"VK_KHR_timeline_semaphore", 2},
    {"VK_KHR_dynamic_rendering", 1},
    {"VK_KHR_push_descriptor", 2},
    {"VK_EXT_conditional_rendering", 2},
    {"VK_EXT_load_store_op_none", 1},
    {"VK_KHR_pipeline_library", 1},
    {"VK_EXT_graphics_pipeline_library", 1},
    {"VK_EXT_mesh_shader", 1},
    {"VK_EXT_descriptor_buffer", 1},
    {"VK_KHR_deferred_host_operations", 4},
    {"VK_KHR_acceleration_structure", 13},
    {"VK_EXT_extended_dynamic_state3", 2},
    {"VK_EXT_rasterization_order_attachment_access", 1},
    {"VK_EXT_transform_feedback", 1},
    {"VK_NV_copy_memory_indirect", 1},
    {"VK_NV_device_generated_commands", 3},
    {"VK_NVX_binary_import", 1},
    {"VK_NVX_image_view_handle", 2},
    // Newer than the oldest supported headers.
    {"VK_EXT_zero_initialize_device_memory", 1},
    {"VK_KHR_dynamic_rendering_local_read", 1},
    {"VK_NV_device_generated_commands_compute", 2},
    {"VK_EXT_host_image_copy", 1},
    {"VK_EXT_shader_object", 1},
    {"VK_KHR_pipeline_binary", 1},
    {"VK_KHR_map_memory2", 1},
    {"VK_KHR_maintenance5", 1},
    {"VK_KHR_maintenance6", 1},
    {"VK_KHR_maintenance8", 1},
    {"VK_KHR_maintenance9", 1},
    {"VK_KHR_present_id2", 1},
    {"VK_KHR_present_wait2", 1},
    {"VK_KHR_internally_synchronized_queues", 1},
};

constexpr VkMemoryPropertyFlags kMappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkPhysicalDeviceMemoryProperties kMemory{
    .memoryTypeCount = 4,
    .memoryTypes = {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
                    {kMappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, 1},
                    {kMappable | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
                    {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT |
                         VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                     0}},
    .memoryHeapCount = 2,
    .memoryHeaps = {{kHeapSize, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {kHeapSize, 0}},
};

constexpr VkPhysicalDeviceProperties kProperties{
    .apiVersion = VK_MAKE_API_VERSION(0, 1, 3, 239),
    .driverVersion = 1,
    .deviceType = VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU,
    .deviceName = "Fencepost simulated GPU",
    .limits = kLimits,
};

struct Instance : Object {
    VkPhysicalDevice physical_device = VK_NULL_HANDLE;
};

std::vector<VkQueueFamilyProperties> queue_families() {
    constexpr VkQueueFlags kTransfer = VK_QUEUE_TRANSFER_BIT | VK_QUEUE_SPARSE_BINDING_BIT;
    constexpr VkQueueFlags kCompute = kTransfer | VK_QUEUE_COMPUTE_BIT;
    const auto family = [](VkQueueFlags flags, uint32_t count) {
        return VkQueueFamilyProperties{flags, count, 64, {1, 1, 1}};
    };
    const char* variable = std::getenv("FENCEPOST_GPU_QUEUES");
    const std::string_view layout = variable ? variable : "";
    if (layout == "one-queue") return {family(kCompute | VK_QUEUE_GRAPHICS_BIT, 1)};
    if (layout == "one-family") return {family(kCompute | VK_QUEUE_GRAPHICS_BIT, 16)};
    return {family(kCompute | VK_QUEUE_GRAPHICS_BIT, 16), family(kCompute, 4), family(kTransfer, 4)};
}

void enable_all(VkBool32& first, VkBool32& last) { std::fill(&first, &last + 1, VK_TRUE); }

void get_features(VkPhysicalDevice, VkPhysicalDeviceFeatures* features) {
    enable_all(features->robustBufferAccess, features->inheritedQueries);
    features->geometryShader = features->tessellationShader = VK_FALSE;
}

// An extensible feature struct is a header followed by booleans.
void get_features2(VkPhysicalDevice physical, VkPhysicalDeviceFeatures2* features) {
    static constexpr std::pair<VkStructureType, size_t> kSupported[] = {
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, sizeof(VkPhysicalDeviceVulkan11Features)},
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, sizeof(VkPhysicalDeviceVulkan12Features)},
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, sizeof(VkPhysicalDeviceVulkan13Features)},
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_FEATURES,
         sizeof(VkPhysicalDeviceDescriptorIndexingFeatures)},
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES,
         sizeof(VkPhysicalDeviceTimelineSemaphoreFeatures)},
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SYNCHRONIZATION_2_FEATURES,
         sizeof(VkPhysicalDeviceSynchronization2Features)},
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES,
         sizeof(VkPhysicalDeviceDynamicRenderingFeatures)},
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT,
         sizeof(VkPhysicalDeviceConditionalRenderingFeaturesEXT)},
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR, sizeof(VkPhysicalDevicePresentIdFeaturesKHR)},
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR, sizeof(VkPhysicalDevicePresentWaitFeaturesKHR)},
        {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SWAPCHAIN_MAINTENANCE_1_FEATURES_EXT,
         sizeof(VkPhysicalDeviceSwapchainMaintenance1FeaturesEXT)},
        {newer::HostImageCopyFeatures{}.sType, sizeof(newer::HostImageCopyFeatures)},
    };
    get_features(physical, &features->features);
    for (const auto& [type, size] : kSupported) {
        if (auto* header = find_in_chain<VkBaseOutStructure>(features->pNext, type)) {
            std::fill_n(reinterpret_cast<VkBool32*>(header + 1), (size - sizeof *header) / sizeof(VkBool32), VK_TRUE);
        }
    }
}

// Each group of properties has a struct of its own, and the same members in its core version's struct.
void describe_subgroups(VkPhysicalDeviceVulkan11Properties& properties) {
    properties.subgroupSize = 32;
    properties.subgroupSupportedStages = VK_SHADER_STAGE_ALL;
    properties.subgroupSupportedOperations = 0xff;
}

void describe_allocations(auto& properties) {
    properties.maxPerSetDescriptors = kMany;
    properties.maxMemoryAllocationSize = kHeapSize;
}

void describe_indexing(auto& properties) {
    properties.maxUpdateAfterBindDescriptorsInAllPools = UINT32_MAX;
    std::fill(&properties.maxPerStageDescriptorUpdateAfterBindSamplers,
              &properties.maxDescriptorSetUpdateAfterBindInputAttachments + 1, kMany);
}

void describe_resolves(auto& properties) {
    properties.supportedDepthResolveModes = properties.supportedStencilResolveModes = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT;
}

void get_properties2(VkPhysicalDevice, VkPhysicalDeviceProperties2* properties) {
    properties->properties = kProperties;
    const auto fill = [&]<typename Struct>(VkStructureType type, void (*describe)(Struct&)) {
        if (auto* found = find_in_chain<Struct>(properties->pNext, type)) describe(*found);
    };
    fill(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, +[](VkPhysicalDeviceVulkan11Properties& core) {
            describe_subgroups(core);
            describe_allocations(core);
            core.maxMultiviewViewCount = 6;
            core.maxMultiviewInstanceIndex = kMany;
        });
    fill(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES, +[](VkPhysicalDeviceVulkan12Properties& core) {
            describe_indexing(core);
            describe_resolves(core);
            core.maxTimelineSemaphoreValueDifference = UINT64_MAX;
            core.framebufferIntegerColorSampleCounts = kSamples;
        });
    fill(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES, +[](VkPhysicalDeviceVulkan13Properties& core) {
            core.minSubgroupSize = core.maxSubgroupSize = core.maxComputeWorkgroupSubgroups = 32;
            std::fill(&core.maxInlineUniformBlockSize, &core.maxInlineUniformTotalSize + 1, 4096);
            core.maxBufferSize = kHeapSize;
        });
    fill(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES,
        +[](VkPhysicalDeviceMaintenance3Properties& own) { describe_allocations(own); });
    fill(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES,
        +[](VkPhysicalDeviceMaintenance4Properties& own) { own.maxBufferSize = kHeapSize; });
    fill(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_PROPERTIES,
        +[](VkPhysicalDeviceDescriptorIndexingProperties& own) { describe_indexing(own); });
    fill(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEPTH_STENCIL_RESOLVE_PROPERTIES,
        +[](VkPhysicalDeviceDepthStencilResolveProperties& own) { describe_resolves(own); });
    fill(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_PROPERTIES,
        +[](VkPhysicalDeviceTimelineSemaphoreProperties& own) {
            own.maxTimelineSemaphoreValueDifference = UINT64_MAX;
        });
    fill(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PUSH_DESCRIPTOR_PROPERTIES_KHR,
        +[](VkPhysicalDevicePushDescriptorPropertiesKHR& own) { own.maxPushDescriptors = 32; });
    fill(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT,
        +[](VkPhysicalDeviceDescriptorBufferPropertiesEXT& own) {
            own.descriptorBufferOffsetAlignment = 16;
            own.maxDescriptorBufferBindings = own.maxResourceDescriptorBufferBindings = 4;
            std::fill(&own.samplerDescriptorSize, &own.accelerationStructureDescriptorSize + 1, 16);
            own.maxResourceDescriptorBufferRange = own.resourceDescriptorBufferAddressSpaceSize = kHeapSize;
        });
}

VkFormatProperties format_properties(VkFormat format) {
    constexpr VkFormatFeatureFlags kAnyImage = VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT |
                                               VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT |
                                               VK_FORMAT_FEATURE_BLIT_SRC_BIT | VK_FORMAT_FEATURE_BLIT_DST_BIT |
                                               VK_FORMAT_FEATURE_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_TRANSFER_DST_BIT;
    constexpr VkFormatFeatureFlags kColor = kAnyImage | VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT |
                                            VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT |
                                            VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT;
    constexpr VkFormatFeatureFlags kBuffer = VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT |
                                             VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT |
                                             VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT;
    if (format == VK_FORMAT_UNDEFINED || format > VK_FORMAT_BC7_SRGB_BLOCK) return {};
    if (format < VK_FORMAT_D16_UNORM) return {kColor, kColor, kBuffer};
    if (format <= VK_FORMAT_D32_SFLOAT_S8_UINT)
        return {0, kAnyImage | VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT, 0};
    return {0, kAnyImage, 0};
}

void get_format_properties2(VkPhysicalDevice, VkFormat format, VkFormatProperties2* properties) {
    const auto [linear, optimal, buffer] = properties->formatProperties = format_properties(format);
    if (auto* wide = find_in_chain<VkFormatProperties3>(properties->pNext, VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3)) {
        const bool depth = optimal & VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT;
        wide->linearTilingFeatures = linear;
        wide->optimalTilingFeatures = optimal | (depth ? VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT : 0);
        wide->bufferFeatures = buffer;
    }
}

VkResult image_format_properties(VkFormat format, VkImageFormatProperties* properties) {
    *properties = {{16384, 16384, 2048}, 15, 2048, kSamples, kHeapSize};
    return format_properties(format).optimalTilingFeatures ? VK_SUCCESS : VK_ERROR_FORMAT_NOT_SUPPORTED;
}

void add_instance_commands(Implementations& table) {
    COMMAND(vkEnumerateInstanceVersion) = [](uint32_t* version) {
        *version = kProperties.apiVersion;
        return VK_SUCCESS;
    };
    COMMAND(vkEnumerateInstanceExtensionProperties) = [](const char*, uint32_t* count, VkExtensionProperties* output) {
        return enumerate(kInstanceExtensions, count, output);
    };
    COMMAND(vkCreateInstance) = [](auto, auto, VkInstance* created) {
        const auto instance = std::make_shared<Instance>();
        *created = create<VkInstance>(VkInstance{}, instance);
        instance->physical_device = create<VkPhysicalDevice>(*created, std::make_shared<Object>());
        return VK_SUCCESS;
    };
    COMMAND(vkDestroyInstance) = [](VkInstance instance, auto) { remove_object(value_of(instance)); };
    COMMAND(vkEnumeratePhysicalDevices) = [](VkInstance instance, uint32_t* count, VkPhysicalDevice* output) {
        return enumerate(std::span(&get<Instance>(instance)->physical_device, 1), count, output);
    };
    COMMAND(vkEnumeratePhysicalDeviceGroups) = [](VkInstance instance, uint32_t* count, auto output) {
        const VkPhysicalDeviceGroupProperties group{
            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GROUP_PROPERTIES, nullptr, 1, {get<Instance>(instance)->physical_device}};
        return enumerate(std::span(&group, 1), count, output);
    };
}

}  // namespace

void add_physical_device_commands(Implementations& table) {
    add_instance_commands(table);
    COMMAND(vkEnumerateDeviceExtensionProperties) = [](auto, auto, uint32_t* count, VkExtensionProperties* output) {
        return enumerate(kDeviceExtensions, count, output);
    };
    COMMAND(vkGetPhysicalDeviceProperties) = [](auto, VkPhysicalDeviceProperties* output) { *output = kProperties; };
    COMMAND(vkGetPhysicalDeviceProperties2) = get_properties2;
    COMMAND(vkGetPhysicalDeviceFeatures) = get_features;
    COMMAND(vkGetPhysicalDeviceFeatures2) = get_features2;
    COMMAND(vkGetPhysicalDeviceMemoryProperties) = [](auto, auto output) { *output = kMemory; };
    COMMAND(vkGetPhysicalDeviceMemoryProperties2) = [](auto, auto output) { output->memoryProperties = kMemory; };
    COMMAND(vkGetPhysicalDeviceQueueFamilyProperties) = [](auto, uint32_t* count, auto output) {
        enumerate(queue_families(), count, output);
    };
    COMMAND(vkGetPhysicalDeviceQueueFamilyProperties2) = [](auto, uint32_t* count, auto output) {
        enumerate(queue_families(), count, output, &VkQueueFamilyProperties2::queueFamilyProperties);
    };
    COMMAND(vkGetPhysicalDeviceFormatProperties) = [](auto, VkFormat format, VkFormatProperties* output) {
        *output = format_properties(format);
    };
    COMMAND(vkGetPhysicalDeviceFormatProperties2) = get_format_properties2;
    COMMAND(vkGetPhysicalDeviceImageFormatProperties) = [](auto, VkFormat format, auto, auto, auto, auto, auto output) {
        return image_format_properties(format, output);
    };
    COMMAND(vkGetPhysicalDeviceImageFormatProperties2) = [](auto, auto info, VkImageFormatProperties2* output) {
        return image_format_properties(info->format, &output->imageFormatProperties);
    };
    COMMAND(vkGetPhysicalDeviceExternalFenceProperties) = [](auto, auto info, VkExternalFenceProperties* output) {
        output->exportFromImportedHandleTypes = output->compatibleHandleTypes = info->handleType;
        output->externalFenceFeatures =
            VK_EXTERNAL_FENCE_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_FENCE_FEATURE_IMPORTABLE_BIT;
    };
    COMMAND(vkGetPhysicalDeviceExternalSemaphoreProperties) = [](auto, auto info,
                                                                 VkExternalSemaphoreProperties* output) {
        output->exportFromImportedHandleTypes = output->compatibleHandleTypes = info->handleType;
        output->externalSemaphoreFeatures =
            VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT | VK_EXTERNAL_SEMAPHORE_FEATURE_IMPORTABLE_BIT;
    };
}

}  // namespace fencepost::gpu
