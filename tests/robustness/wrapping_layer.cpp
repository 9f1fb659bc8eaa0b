// A layer that ends the process if a layer below calls back into it, as those that wrap handles do.

#include <vulkan/vk_layer.h>

#include <cstdlib>
#include <string_view>

namespace {

PFN_vkGetInstanceProcAddr next_instance_lookup = nullptr;
PFN_vkGetDeviceProcAddr next_device_lookup = nullptr;
PFN_vkGetPhysicalDeviceMemoryProperties next_get_memory = nullptr;
PFN_vkCmdFillBuffer next_fill_buffer = nullptr;
bool is_calling_down = false;

template <typename LinkInfo>
auto take_link(const void* chain, VkStructureType type) {
    auto* info = static_cast<LinkInfo*>(const_cast<void*>(chain));
    while (info->sType != type || info->function != VK_LAYER_LINK_INFO)
        info = static_cast<LinkInfo*>(const_cast<void*>(info->pNext));
    const auto link = *info->u.pLayerInfo;
    info->u.pLayerInfo = link.pNext;
    return link;
}

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator, VkInstance* made) {
    next_instance_lookup =
        take_link<VkLayerInstanceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
            .pfnNextGetInstanceProcAddr;
    const VkResult result = reinterpret_cast<PFN_vkCreateInstance>(next_instance_lookup(nullptr, "vkCreateInstance"))(
        info, allocator, made);
    next_get_memory = reinterpret_cast<PFN_vkGetPhysicalDeviceMemoryProperties>(
        next_instance_lookup(*made, "vkGetPhysicalDeviceMemoryProperties"));
    return result;
}

VkResult create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo* info, const VkAllocationCallbacks* allocator,
                       VkDevice* made) {
    const auto link = take_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    next_device_lookup = link.pfnNextGetDeviceProcAddr;
    is_calling_down = true;
    const VkResult result = reinterpret_cast<PFN_vkCreateDevice>(
        link.pfnNextGetInstanceProcAddr(nullptr, "vkCreateDevice"))(gpu, info, allocator, made);
    is_calling_down = false;
    return result;
}

void get_memory(VkPhysicalDevice gpu, VkPhysicalDeviceMemoryProperties* properties) {
    if (is_calling_down) std::abort();
    next_get_memory(gpu, properties);
}

// Does work after the call, as capture tools do, so the layer below returns into this one.
void fill_buffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size, uint32_t word) {
    next_fill_buffer(commands, buffer, offset, size, word);
    is_calling_down = false;
}

PFN_vkVoidFunction device_lookup(VkDevice device, const char* name) {
    if (std::string_view(name) == "vkGetDeviceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(device_lookup);
    if (std::string_view(name) != "vkCmdFillBuffer") return next_device_lookup(device, name);
    next_fill_buffer = reinterpret_cast<PFN_vkCmdFillBuffer>(next_device_lookup(device, name));
    return reinterpret_cast<PFN_vkVoidFunction>(fill_buffer);
}

PFN_vkVoidFunction instance_lookup(VkInstance instance, const char* name) {
    const std::string_view wanted = name;
    if (wanted == "vkGetInstanceProcAddr") return reinterpret_cast<PFN_vkVoidFunction>(instance_lookup);
    if (wanted == "vkCreateInstance") return reinterpret_cast<PFN_vkVoidFunction>(create_instance);
    if (wanted == "vkCreateDevice") return reinterpret_cast<PFN_vkVoidFunction>(create_device);
    if (wanted == "vkGetPhysicalDeviceMemoryProperties") return reinterpret_cast<PFN_vkVoidFunction>(get_memory);
    return next_instance_lookup != nullptr ? next_instance_lookup(instance, name) : nullptr;
}

}  // namespace

extern "C" VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* pVersionStruct) {
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = instance_lookup;
    pVersionStruct->pfnGetDeviceProcAddr = device_lookup;
    return VK_SUCCESS;
}
