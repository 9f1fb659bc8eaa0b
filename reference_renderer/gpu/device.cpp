#include "gpu/device.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "window.h"

namespace renderer {
namespace {

int preference(VkPhysicalDeviceType type) {
    if (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return 2;
    return type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU ? 1 : 0;
}

std::optional<uint32_t> graphics_family(VkPhysicalDevice physical, const std::vector<VkQueueFamilyProperties>& families,
                                        VkSurfaceKHR surface) {
    constexpr VkQueueFlags kNeeded = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    for (uint32_t family = 0; family < families.size(); ++family) {
        VkBool32 presents = VK_TRUE;
        if (surface) {
            check(vkGetPhysicalDeviceSurfaceSupportKHR(physical, family, surface, &presents), "querying the surface");
        }
        if (presents && (families[family].queueFlags & kNeeded) == kNeeded) return family;
    }
    return std::nullopt;
}

}  // namespace

Device::Device(const Options& options, const Window* window, const std::vector<const char*>& layers) {
    create_instance(window, layers);
    choose_physical_device(options);
    create_device();
}

void Device::create_instance(const Window* window, const std::vector<const char*>& layers) {
    std::vector<const char*> extensions = window ? Window::instance_extensions() : std::vector<const char*>{};
    extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .pApplicationName = "fencepost-renderer",
                                        .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pApplicationInfo = &application,
                                    .enabledLayerCount = count_of(layers),
                                    .ppEnabledLayerNames = layers.data(),
                                    .enabledExtensionCount = count_of(extensions),
                                    .ppEnabledExtensionNames = extensions.data()};
    VkInstance instance = VK_NULL_HANDLE;
    const VkResult result = vkCreateInstance(&info, nullptr, &instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) {
        throw std::runtime_error("found no Vulkan driver; mesa-vulkan-drivers has one that needs no GPU");
    }
    check(result, "vkCreateInstance");
    instance_ = {instance, [](VkInstance handle) { vkDestroyInstance(handle, nullptr); }};
    if (window) {
        surface_ = {window->create_surface(instance),
                    [instance](VkSurfaceKHR handle) { vkDestroySurfaceKHR(instance, handle, nullptr); }};
    }
}

void Device::choose_physical_device(const Options& options) {
    std::string seen;
    for (VkPhysicalDevice candidate : enumerate<VkPhysicalDevice>(vkEnumeratePhysicalDevices, instance_.get())) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(candidate, &properties);
        const std::string name = properties.deviceName;
        seen += "\n  " + name;
        const auto families = enumerate<VkQueueFamilyProperties>(vkGetPhysicalDeviceQueueFamilyProperties, candidate);
        const std::optional<uint32_t> graphics = graphics_family(candidate, families, surface());
        if (!graphics || properties.apiVersion < VK_API_VERSION_1_3) continue;
        if (name.find(options.device) == std::string::npos) continue;
        if (physical_ && preference(properties.deviceType) <= preference(properties_.deviceType)) continue;
        physical_ = candidate;
        properties_ = properties;
        queues_ = plan_queues(families, *graphics, options.queues);
    }
    if (!physical_) {
        const std::string named = options.device.empty() ? "" : " named \"" + options.device + "\"";
        throw std::runtime_error("no device" + named +
                                 " can draw with Vulkan 1.3. Found:" + (seen.empty() ? " none" : seen));
    }
}

void Device::create_device() {
    std::map<uint32_t, uint32_t> queues_in_family;
    for (const Queue& queue : {queues_.graphics, queues_.compute, queues_.transfer}) {
        queues_in_family[queue.family] = std::max(queues_in_family[queue.family], queue.index + 1);
    }
    const std::array priorities{1.0F, 1.0F, 1.0F};
    std::vector<VkDeviceQueueCreateInfo> queue_infos;
    queue_infos.reserve(queues_in_family.size());
    for (const auto& [family, count] : queues_in_family) {
        queue_infos.push_back({.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                               .queueFamilyIndex = family,
                               .queueCount = count,
                               .pQueuePriorities = priorities.data()});
    }

    // Every Vulkan 1.3 device has these four features.
    VkPhysicalDeviceVulkan12Features features12{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                .timelineSemaphore = VK_TRUE,
                                                .bufferDeviceAddress = VK_TRUE};
    const VkPhysicalDeviceVulkan13Features features13{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                                      .pNext = &features12,
                                                      .synchronization2 = VK_TRUE,
                                                      .dynamicRendering = VK_TRUE};
    VkPhysicalDeviceFeatures supported;
    vkGetPhysicalDeviceFeatures(physical_, &supported);
    indexes_textures_ = supported.shaderSampledImageArrayDynamicIndexing == VK_TRUE;
    const VkPhysicalDeviceFeatures features{.shaderSampledImageArrayDynamicIndexing = indexes_textures_};

    const char* swapchain = VK_KHR_SWAPCHAIN_EXTENSION_NAME;
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = &features13,
                                  .queueCreateInfoCount = count_of(queue_infos),
                                  .pQueueCreateInfos = queue_infos.data(),
                                  .enabledExtensionCount = surface_ ? 1U : 0U,
                                  .ppEnabledExtensionNames = &swapchain,
                                  .pEnabledFeatures = &features};
    VkDevice device = VK_NULL_HANDLE;
    check(vkCreateDevice(physical_, &info, nullptr, &device), "vkCreateDevice");
    device_ = {device, [](VkDevice handle) { vkDestroyDevice(handle, nullptr); }};
    load_functions(instance_.get(), device);

    // Graphics is named last, so that a shared queue keeps that name.
    for (const auto& [queue, name] : {std::pair{&queues_.transfer, "transfer"}, std::pair{&queues_.compute, "compute"},
                                      std::pair{&queues_.graphics, "graphics"}}) {
        vkGetDeviceQueue(device, queue->family, queue->index, &queue->handle);
        set_name(VK_OBJECT_TYPE_QUEUE, queue->handle, name);
    }
}

Owned<VkFence> Device::create_signaled_fence(const std::string& name) const {
    return create(vkCreateFence, vkDestroyFence, VK_OBJECT_TYPE_FENCE,
                  {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, nullptr, VK_FENCE_CREATE_SIGNALED_BIT}, name);
}

Owned<VkSemaphore> Device::create_semaphore(VkSemaphoreType type, const std::string& name) const {
    const VkSemaphoreTypeCreateInfo type_info{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr, type};
    return create(vkCreateSemaphore, vkDestroySemaphore, VK_OBJECT_TYPE_SEMAPHORE,
                  {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type_info}, name);
}

Owned<VkDeviceMemory> Device::allocate(const VkMemoryRequirements& requirements, VkMemoryPropertyFlags flags,
                                       VkMemoryAllocateFlags allocate_flags, const std::string& name) const {
    const VkMemoryAllocateFlagsInfo flags_info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr, allocate_flags};
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(physical_, &memory);
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
        if ((requirements.memoryTypeBits >> type & 1U) && (memory.memoryTypes[type].propertyFlags & flags) == flags) {
            return create(vkAllocateMemory, vkFreeMemory, VK_OBJECT_TYPE_DEVICE_MEMORY,
                          {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags_info, requirements.size, type}, name);
        }
    }
    throw std::runtime_error("no memory type suits " + name);
}

void Device::set_name(VkObjectType type, const void* object, const std::string& name) const {
    const VkDebugUtilsObjectNameInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr, type,
                                             reinterpret_cast<uint64_t>(object), name.c_str()};
    check(vkSetDebugUtilsObjectNameEXT(handle(), &info), "vkSetDebugUtilsObjectNameEXT");
}

}  // namespace renderer
