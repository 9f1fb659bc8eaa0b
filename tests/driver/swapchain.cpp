// Headless surfaces and the presentation engine.

#include "driver/commands.h"
#include "driver/control.h"
#include "driver/execution.h"
#include "driver/newer_vulkan.h"

namespace fencepost::gpu {
namespace {

VkSurfaceCapabilitiesKHR surface_capabilities{
    .minImageCount = 1,
    .maxImageCount = 16,
    .currentExtent = {UINT32_MAX, UINT32_MAX},
    .minImageExtent = {1, 1},
    .maxImageExtent = {16384, 16384},
    .maxImageArrayLayers = 1,
    .supportedTransforms = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
    .currentTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
    .supportedCompositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
    .supportedUsageFlags = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                           VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT |
                           VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | newer::kHostTransferUsage,
};
constexpr VkSurfaceFormatKHR kFormats[] = {
    {VK_FORMAT_B8G8R8A8_UNORM}, {VK_FORMAT_B8G8R8A8_SRGB}, {VK_FORMAT_R8G8B8A8_UNORM}};
constexpr VkPresentModeKHR kModes[] = {VK_PRESENT_MODE_FIFO_KHR, VK_PRESENT_MODE_MAILBOX_KHR,
                                       VK_PRESENT_MODE_IMMEDIATE_KHR, VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR,
                                       VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR};

struct Swapchain : Object {
    std::vector<VkImage> images;
    std::map<uint32_t, Target> last_present;  // by image
    std::deque<uint32_t> free_images;
    std::shared_ptr<Counter> present_id = std::make_shared<Counter>();
    bool shared = false;
    bool out_of_date = false;

    void release(uint32_t index) {
        std::erase(free_images, index);
        if (index < images.size()) free_images.push_back(index);
    }
};

VkResult create_swapchain(VkDevice device, const VkSwapchainCreateInfoKHR* info, const VkAllocationCallbacks*,
                          VkSwapchainKHR* created) {
    const auto swapchain = std::make_shared<Swapchain>();
    swapchain->shared = info->presentMode == VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR ||
                        info->presentMode == VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR;
    *created = create<VkSwapchainKHR>(device, swapchain);
    for (uint32_t index = 0; index < (swapchain->shared ? 1 : info->minImageCount); ++index) {
        swapchain->images.push_back(create<VkImage>(*created, std::make_shared<Object>()));
        swapchain->release(index);
    }
    return VK_SUCCESS;
}

VkResult acquire(VkDevice device, VkSwapchainKHR handle, uint64_t timeout, VkSemaphore semaphore, VkFence fence,
                 uint32_t* index) {
    const auto swapchain = get<Swapchain>(handle);
    const auto unusable = [&] { return swapchain->out_of_date || swapchain->images.empty(); };
    const VkResult result = host_wait(device, timeout, [&] { return unusable() || !swapchain->free_images.empty(); });
    if (result != VK_SUCCESS) return result == VK_TIMEOUT && timeout == 0 ? VK_NOT_READY : result;
    if (unusable()) return VK_ERROR_OUT_OF_DATE_KHR;

    *index = swapchain->free_images.front();
    if (!swapchain->shared) swapchain->free_images.pop_front();
    Steps steps;
    if (const Target& present = swapchain->last_present[*index]; present.counter) {
        steps.push_back({Step::Kind::Wait, present.counter, present.value});
    }
    add_signal(steps, semaphore);
    add_signal(steps, fence);
    enqueue(std::move(steps));
    return VK_SUCCESS;
}

VkResult present(VkQueue handle, const VkPresentInfoKHR* info) {
    const auto queue = get<Queue>(handle);
    if (is_lost(queue->device)) return VK_ERROR_DEVICE_LOST;
    const auto* fences =
        find_in_chain<VkSwapchainPresentFenceInfoEXT>(info->pNext, VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_FENCE_INFO_EXT);
    const auto* ids = find_in_chain<VkPresentIdKHR>(info->pNext, VK_STRUCTURE_TYPE_PRESENT_ID_KHR);
    if (!ids) ids = find_in_chain<VkPresentIdKHR>(info->pNext, newer::kPresentId2);

    Steps steps;
    for (VkSemaphore wait : std::span(info->pWaitSemaphores, info->waitSemaphoreCount)) add_wait(steps, wait);
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < info->swapchainCount; ++i) {
        const auto swapchain = get<Swapchain>(info->pSwapchains[i]);
        const auto done = std::make_shared<Counter>();
        steps.push_back({Step::Kind::Store, done, 1});
        if (ids && ids->pPresentIds) steps.push_back({Step::Kind::Raise, swapchain->present_id, ids->pPresentIds[i]});
        if (fences) add_signal(steps, fences->pFences[i]);
        swapchain->last_present[info->pImageIndices[i]] = {done, 1};
        swapchain->release(info->pImageIndices[i]);
        if (info->pResults) info->pResults[i] = swapchain->out_of_date ? VK_ERROR_OUT_OF_DATE_KHR : VK_SUCCESS;
        if (swapchain->out_of_date) result = VK_ERROR_OUT_OF_DATE_KHR;
    }
    enqueue(std::move(steps), queue);
    return result;
}

VkResult wait_for_present(VkDevice device, VkSwapchainKHR swapchain, uint64_t id, uint64_t timeout) {
    return wait_for_counters(device, {{get<Swapchain>(swapchain)->present_id, id}}, true, timeout);
}

void add_surface_commands(Implementations& table) {
    COMMAND(vkGetPhysicalDeviceSurfaceSupportKHR) = [](auto, uint32_t, VkSurfaceKHR, VkBool32* supported) {
        *supported = VK_TRUE;
        return VK_SUCCESS;
    };
    COMMAND(vkGetPhysicalDeviceSurfaceCapabilitiesKHR) = [](auto, auto, VkSurfaceCapabilitiesKHR* capabilities) {
        *capabilities = surface_capabilities;
        return VK_SUCCESS;
    };
    COMMAND(vkGetPhysicalDeviceSurfaceCapabilities2KHR) = [](auto, auto, VkSurfaceCapabilities2KHR* capabilities) {
        capabilities->surfaceCapabilities = surface_capabilities;
        if (auto* shared = find_in_chain<VkSharedPresentSurfaceCapabilitiesKHR>(
                capabilities->pNext, VK_STRUCTURE_TYPE_SHARED_PRESENT_SURFACE_CAPABILITIES_KHR)) {
            shared->sharedPresentSupportedUsageFlags = surface_capabilities.supportedUsageFlags;
        }
        return VK_SUCCESS;
    };
    COMMAND(vkGetPhysicalDeviceSurfaceFormatsKHR) = [](auto, auto, uint32_t* count, VkSurfaceFormatKHR* formats) {
        return enumerate(kFormats, count, formats);
    };
    COMMAND(vkGetPhysicalDeviceSurfaceFormats2KHR) = [](auto, auto, uint32_t* count, VkSurfaceFormat2KHR* formats) {
        return enumerate(kFormats, count, formats, &VkSurfaceFormat2KHR::surfaceFormat);
    };
    COMMAND(vkGetPhysicalDeviceSurfacePresentModesKHR) = [](auto, auto, uint32_t* count, VkPresentModeKHR* modes) {
        return enumerate(kModes, count, modes);
    };
}

}  // namespace

void make_out_of_date(VkSwapchainKHR swapchain) {
    const std::lock_guard lock(driver_mutex());
    get<Swapchain>(swapchain)->out_of_date = true;
    host_changed_state();
}

void set_min_image_count(uint32_t count) {
    const std::lock_guard lock(driver_mutex());
    surface_capabilities.minImageCount = count;
}

void prefer_image(VkSwapchainKHR swapchain, uint32_t index) {
    const std::lock_guard lock(driver_mutex());
    const auto state = get<Swapchain>(swapchain);
    if (std::erase(state->free_images, index) > 0) state->free_images.push_front(index);
}

void add_swapchain_commands(Implementations& table) {
    add_surface_commands(table);
    COMMAND(vkCreateSwapchainKHR) = create_swapchain;
    COMMAND(vkGetSwapchainImagesKHR) = [](VkDevice, VkSwapchainKHR swapchain, uint32_t* count, VkImage* images) {
        return enumerate(get<Swapchain>(swapchain)->images, count, images);
    };
    COMMAND(vkAcquireNextImageKHR) = acquire;
    COMMAND(vkAcquireNextImage2KHR) = [](VkDevice device, const VkAcquireNextImageInfoKHR* info, uint32_t* index) {
        return acquire(device, info->swapchain, info->timeout, info->semaphore, info->fence, index);
    };
    COMMAND(vkReleaseSwapchainImagesEXT) = [](VkDevice, const VkReleaseSwapchainImagesInfoEXT* info) {
        for (const uint32_t index : std::span(info->pImageIndices, info->imageIndexCount)) {
            get<Swapchain>(info->swapchain)->release(index);
        }
        host_changed_state();
        return VK_SUCCESS;
    };
    COMMAND(vkQueuePresentKHR) = present;
    COMMAND(vkWaitForPresentKHR) = wait_for_present;
    NEWER_COMMAND(vkWaitForPresent2KHR, newer::WaitForPresent2) = [](VkDevice device, VkSwapchainKHR chain, auto info) {
        return wait_for_present(device, chain, info->presentId, info->timeout);
    };
}

}  // namespace fencepost::gpu
