// App: headless presentation.

#include "driver/newer_vulkan.h"
#include "harness/app.h"

namespace fencepost::test {

Swapchain App::swapchain(const SwapchainOptions& options) {
    Swapchain result{.surface = options.surface};
    if (!result.surface) {
        const VkHeadlessSurfaceCreateInfoEXT info{VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
        check(instance_proc<PFN_vkCreateHeadlessSurfaceEXT>("vkCreateHeadlessSurfaceEXT")(instance, &info, nullptr,
                                                                                          &result.surface));
        own(result.surface);
    }
    const bool shared = options.mode == VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR ||
                        options.mode == VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR;
    const bool prepared = host_image_copy_ && options.presentable && !shared;
    result.handle = create(vkCreateSwapchainKHR,
                           {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                            .surface = result.surface,
                            .minImageCount = shared ? 1 : options.images,
                            .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
                            .imageExtent = {16, 16},
                            .imageArrayLayers = 1,
                            .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                          VK_IMAGE_USAGE_TRANSFER_DST_BIT | (prepared ? newer::kHostTransferUsage : 0),
                            .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                            .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                            .presentMode = options.mode,
                            .oldSwapchain = options.old});
    uint32_t count = 0;
    check(vkGetSwapchainImagesKHR(device, result, &count, nullptr));
    result.images.resize(count);
    check(vkGetSwapchainImagesKHR(device, result, &count, result.images.data()));
    if (prepared) make_presentable(result);
    return result;
}

// The simulated GPU hands out its images in turn, and starts again with the first.
void App::make_presentable(const Swapchain& swapchain) {
    for (size_t turn = 0; turn < swapchain.images.size(); ++turn) {
        VkFence acquired = fence();
        const uint32_t index = acquire(swapchain, VK_NULL_HANDLE, acquired);
        check(wait(acquired));
        destroy(acquired);
        set_layout_on_host(swapchain.images[index], VK_IMAGE_ASPECT_COLOR_BIT, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
        const VkReleaseSwapchainImagesInfoEXT info{VK_STRUCTURE_TYPE_RELEASE_SWAPCHAIN_IMAGES_INFO_EXT, nullptr,
                                                   swapchain, 1, &index};
        check(proc<PFN_vkReleaseSwapchainImagesEXT>("vkReleaseSwapchainImagesEXT")(device, &info));
    }
}

uint32_t App::acquire(VkSwapchainKHR swapchain, VkSemaphore semaphore, VkFence fence) {
    constexpr uint64_t kTimeoutNs = 20'000'000'000;
    uint32_t index = 0;
    const VkResult result = vkAcquireNextImageKHR(device, swapchain, kTimeoutNs, semaphore, fence, &index);
    if (result != VK_SUBOPTIMAL_KHR) check(result);
    return index;
}

VkResult App::present(VkQueue queue, VkSwapchainKHR swapchain, const Present& what) {
    VkPresentInfoKHR info{VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                          nullptr,
                          static_cast<uint32_t>(what.waits.size()),
                          what.waits.data(),
                          1,
                          &swapchain,
                          &what.image};
    VkSwapchainPresentFenceInfoEXT fence{VK_STRUCTURE_TYPE_SWAPCHAIN_PRESENT_FENCE_INFO_EXT, nullptr, 1, &what.fence};
    if (what.fence) info.pNext = &fence;
    const VkPresentIdKHR id{VK_STRUCTURE_TYPE_PRESENT_ID_KHR, info.pNext, 1, &what.id};
    if (what.id) info.pNext = &id;
    return vkQueuePresentKHR(queue, &info);
}

}  // namespace fencepost::test
