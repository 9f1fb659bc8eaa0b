#include "harness/app.h"

#include <algorithm>
#include <stdexcept>

#include "driver/newer_vulkan.h"

namespace fencepost::test {
namespace {

// Runs Vulkan's two-call protocol.
template <typename Item, typename Function, typename... Arguments>
std::vector<Item> list(Function function, Arguments... arguments) {
    uint32_t count = 0;
    function(arguments..., &count, nullptr);
    std::vector<Item> items(count);
    function(arguments..., &count, items.data());
    return items;
}

bool offers(const std::vector<VkExtensionProperties>& offered, std::string_view name) {
    return std::any_of(offered.begin(), offered.end(), [&](const auto& entry) { return entry.extensionName == name; });
}

void add_offered(std::vector<const char*>& enabled, const std::vector<VkExtensionProperties>& offered,
                 std::initializer_list<const char*> wanted) {
    std::copy_if(wanted.begin(), wanted.end(), std::back_inserter(enabled),
                 [&](const char* name) { return offers(offered, name); });
}

}  // namespace

void check(VkResult result) {
    if (result != VK_SUCCESS) throw std::runtime_error("a Vulkan call gave VkResult " + std::to_string(result));
}

void App::open(const AppOptions& options) {
    create_instance(options);
    create_device(options);
}

void App::create_instance(const AppOptions& options) {
    std::vector extensions = options.instance_extensions;
    extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    if (options.optional_extensions) {
        add_offered(extensions, list<VkExtensionProperties>(vkEnumerateInstanceExtensionProperties, nullptr),
                    {"VK_KHR_surface", "VK_EXT_headless_surface", "VK_KHR_get_surface_capabilities2",
                     "VK_EXT_surface_maintenance1"});
    }
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .pApplicationName = options.name,
                                        .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pNext = options.instance_next,
                                    .pApplicationInfo = &application,
                                    .enabledLayerCount = static_cast<uint32_t>(options.layers.size()),
                                    .ppEnabledLayerNames = options.layers.data(),
                                    .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                    .ppEnabledExtensionNames = extensions.data()};
    const VkResult result = vkCreateInstance(&info, nullptr, &instance);
    if (result == VK_ERROR_LAYER_NOT_PRESENT) throw std::runtime_error("the loader cannot load a requested layer");
    check(result);
    const auto devices = list<VkPhysicalDevice>(vkEnumeratePhysicalDevices, instance);
    if (devices.empty()) throw std::runtime_error("no Vulkan device");
    physical_device = devices.front();
}

void App::create_device(const AppOptions& options) {
    std::vector extensions = options.device_extensions;
    std::vector<VkExtensionProperties> offered;
    if (options.optional_extensions) {
        offered = list<VkExtensionProperties>(vkEnumerateDeviceExtensionProperties, physical_device, nullptr);
    }
    add_offered(
        extensions, offered,
        {"VK_KHR_swapchain", "VK_EXT_swapchain_maintenance1", "VK_KHR_shared_presentable_image", "VK_KHR_present_id",
         "VK_KHR_present_wait", "VK_KHR_external_fence_fd", "VK_KHR_external_semaphore_fd", "VK_KHR_push_descriptor"});
    // Real drivers offer it for only some formats, layouts and swapchains.
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(physical_device, &properties);
    host_image_copy_ =
        properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU && offers(offered, "VK_EXT_host_image_copy");
    if (host_image_copy_) extensions.push_back("VK_EXT_host_image_copy");

    VkPhysicalDeviceVulkan13Features features13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    VkPhysicalDeviceVulkan12Features features12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &features13};
    VkPhysicalDeviceVulkan11Features features11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &features12};
    VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &features11};
    newer::HostImageCopyFeatures host_copies;
    VkPhysicalDevicePresentIdFeaturesKHR ids{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR};
    VkPhysicalDevicePresentWaitFeaturesKHR waits{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR};
    VkPhysicalDeviceSwapchainMaintenance1FeaturesEXT maintenance{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SWAPCHAIN_MAINTENANCE_1_FEATURES_EXT};
    const auto chain = [&](const char* extension, auto& link) {
        if (!offers(offered, extension)) return;
        link.pNext = features.pNext;
        features.pNext = &link;
    };
    chain("VK_KHR_present_id", ids);
    chain("VK_KHR_present_wait", waits);
    chain("VK_EXT_swapchain_maintenance1", maintenance);
    if (host_image_copy_) chain("VK_EXT_host_image_copy", host_copies);
    vkGetPhysicalDeviceFeatures2(physical_device, &features);
    features.features.robustBufferAccess = VK_FALSE;
    features13.pNext = const_cast<void*>(options.device_next);

    const auto families = list<VkQueueFamilyProperties>(vkGetPhysicalDeviceQueueFamilyProperties, physical_device);
    const std::vector<float> priorities(options.queues_per_family, 1.0F);
    std::vector<VkDeviceQueueCreateInfo> queue_infos(families.size());
    for (uint32_t family = 0; family < families.size(); ++family) {
        queue_infos[family] = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                               nullptr,
                               options.queue_flags,
                               family,
                               std::min(families[family].queueCount, options.queues_per_family),
                               priorities.data()};
    }
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = &features,
                                  .queueCreateInfoCount = static_cast<uint32_t>(queue_infos.size()),
                                  .pQueueCreateInfos = queue_infos.data(),
                                  .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                  .ppEnabledExtensionNames = extensions.data()};
    check(vkCreateDevice(physical_device, &info, nullptr, &device));

    queues.assign(families.size(), {});
    for (const auto& family : queue_infos) {
        for (uint32_t index = 0; index < family.queueCount; ++index) {
            VkQueue& queue = queues[family.queueFamilyIndex].emplace_back();
            const VkDeviceQueueInfo2 which{VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, nullptr, family.flags,
                                           family.queueFamilyIndex, index};
            if (family.flags) {
                vkGetDeviceQueue2(device, &which, &queue);
            } else {
                vkGetDeviceQueue(device, family.queueFamilyIndex, index, &queue);
            }
        }
    }
    choose_queues(families);
}

void App::choose_queues(const std::vector<VkQueueFamilyProperties>& families) {
    const auto choose = [&](VkQueueFlags with, VkQueueFlags without, size_t index) {
        for (size_t family = 0; family < families.size(); ++family) {
            const VkQueueFlags flags = families[family].queueFlags;
            if ((flags & with) && !(flags & without) && index < queues[family].size()) return queues[family][index];
        }
        return graphics;
    };
    graphics = choose(VK_QUEUE_GRAPHICS_BIT, 0, 0);
    graphics2 = named(choose(VK_QUEUE_GRAPHICS_BIT, 0, 1), "graphics2");
    compute = named(choose(VK_QUEUE_COMPUTE_BIT, VK_QUEUE_GRAPHICS_BIT, 0), "compute");
    transfer = named(choose(VK_QUEUE_TRANSFER_BIT, VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, 0), "transfer");
    named(graphics, "graphics");
}

void App::close() {
    if (device) vkDeviceWaitIdle(device);
    while (!owned_.empty()) forget_and_destroy(owned_.back());
    if (device) vkDestroyDevice(device, nullptr);
    if (instance) vkDestroyInstance(instance, nullptr);
    device = VK_NULL_HANDLE;
    instance = VK_NULL_HANDLE;
}

uint32_t App::family_of(VkQueue queue) const {
    for (uint32_t family = 0; family < queues.size(); ++family) {
        if (std::find(queues[family].begin(), queues[family].end(), queue) != queues[family].end()) return family;
    }
    return VK_QUEUE_FAMILY_IGNORED;
}

VkDebugUtilsMessengerEXT App::messenger(const VkDebugUtilsMessengerCreateInfoEXT& info) {
    VkDebugUtilsMessengerEXT handle = VK_NULL_HANDLE;
    check(instance_proc<PFN_vkCreateDebugUtilsMessengerEXT>("vkCreateDebugUtilsMessengerEXT")(instance, &info, nullptr,
                                                                                              &handle));
    return own(handle);
}

void App::set_name(VkObjectType type, uint64_t handle, const std::string& name) {
    const VkDebugUtilsObjectNameInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr, type, handle,
                                             name.c_str()};
    check(proc<PFN_vkSetDebugUtilsObjectNameEXT>("vkSetDebugUtilsObjectNameEXT")(device, &info));
}

void App::remember(Owned object) {
    const std::lock_guard lock(owned_mutex_);
    owned_.push_back(object);
}

void App::forget_and_destroy(Owned object) {
    {
        const std::lock_guard lock(owned_mutex_);
        const auto found = std::find(owned_.rbegin(), owned_.rend(), object);
        if (found != owned_.rend()) owned_.erase(std::next(found).base());
    }
    switch (object.type) {
#define DESTROY(Type, TYPE, function) \
    case VK_OBJECT_TYPE_##TYPE:       \
        return function(device, reinterpret_cast<Type>(object.handle), nullptr);
        FENCEPOST_DEVICE_OBJECTS(DESTROY)
        case VK_OBJECT_TYPE_SURFACE_KHR:
            return vkDestroySurfaceKHR(instance, reinterpret_cast<VkSurfaceKHR>(object.handle), nullptr);
        case VK_OBJECT_TYPE_DEBUG_UTILS_MESSENGER_EXT:
            return instance_proc<PFN_vkDestroyDebugUtilsMessengerEXT>("vkDestroyDebugUtilsMessengerEXT")(
                instance, reinterpret_cast<VkDebugUtilsMessengerEXT>(object.handle), nullptr);
        default:
            std::abort();  // queues, command buffers and sets go with their parents
    }
}

}  // namespace fencepost::test
