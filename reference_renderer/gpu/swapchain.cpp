#include "gpu/swapchain.h"

#include <algorithm>

namespace renderer {
namespace {

constexpr uint64_t kAcquireTimeoutNanoseconds = 1'000'000'000;

VkSurfaceFormatKHR choose_format(const Device& device) {
    const auto formats =
        enumerate<VkSurfaceFormatKHR>(vkGetPhysicalDeviceSurfaceFormatsKHR, device.physical(), device.surface());
    for (const VkSurfaceFormatKHR& format : formats) {
        if (format.format == VK_FORMAT_B8G8R8A8_SRGB || format.format == VK_FORMAT_R8G8B8A8_SRGB) return format;
    }
    throw std::runtime_error("the window has no 8-bit sRGB format");
}

}  // namespace

std::optional<Swapchain::Acquired> Swapchain::acquire(VkExtent2D window_size, VkSemaphore available) {
    stale_ = stale_ || window_size.width != window_size_.width || window_size.height != window_size_.height;
    if (stale_) recreate(window_size);
    if (stale_) return std::nullopt;

    uint32_t index = 0;
    const VkResult result = vkAcquireNextImageKHR(device_.handle(), swapchain_.get(), kAcquireTimeoutNanoseconds,
                                                  available, VK_NULL_HANDLE, &index);
    stale_ = result == VK_ERROR_OUT_OF_DATE_KHR;
    if (stale_ || result == VK_TIMEOUT) return std::nullopt;
    // VK_SUBOPTIMAL_KHR did acquire an image and will signal the semaphore, so that frame goes ahead.
    check(result, "vkAcquireNextImageKHR");
    return Acquired{index, {images_[index], extent_}, drawn_[index].get()};
}

void Swapchain::present(const Acquired& acquired) {
    VkSwapchainKHR swapchain = swapchain_.get();
    const VkPresentInfoKHR info{
        VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, nullptr, 1, &acquired.drawn, 1, &swapchain, &acquired.index};
    const VkResult result = vkQueuePresentKHR(device_.queues().graphics.handle, &info);
    stale_ = result == VK_ERROR_OUT_OF_DATE_KHR || result == VK_SUBOPTIMAL_KHR;
    if (!stale_) check(result, "vkQueuePresentKHR");
}

void Swapchain::recreate(VkExtent2D window_size) {
    VkSurfaceCapabilitiesKHR surface;
    check(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(device_.physical(), device_.surface(), &surface),
          "querying the surface");
    const VkExtent2D extent{
        std::clamp(window_size.width, surface.minImageExtent.width, surface.maxImageExtent.width),
        std::clamp(window_size.height, surface.minImageExtent.height, surface.maxImageExtent.height)};
    if (extent.width == 0 || extent.height == 0) return;

    // No fence covers a present. Only this queue is waited for: vkDeviceWaitIdle would race with the upload thread.
    check(vkQueueWaitIdle(device_.queues().graphics.handle), "vkQueueWaitIdle");

    const VkSurfaceFormatKHR format = choose_format(device_);
    const uint32_t most_images = surface.maxImageCount == 0 ? UINT32_MAX : surface.maxImageCount;
    const VkSwapchainCreateInfoKHR info{.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                        .surface = device_.surface(),
                                        .minImageCount = std::min(surface.minImageCount + 1, most_images),
                                        .imageFormat = format.format,
                                        .imageColorSpace = format.colorSpace,
                                        .imageExtent = extent,
                                        .imageArrayLayers = 1,
                                        .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
                                        .preTransform = surface.currentTransform,
                                        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                        .presentMode = VK_PRESENT_MODE_FIFO_KHR,
                                        .clipped = VK_TRUE,
                                        .oldSwapchain = swapchain_.get()};
    swapchain_ =
        device_.create(vkCreateSwapchainKHR, vkDestroySwapchainKHR, VK_OBJECT_TYPE_SWAPCHAIN_KHR, info, "swapchain");
    images_ = enumerate<VkImage>(vkGetSwapchainImagesKHR, device_.handle(), swapchain_.get());
    drawn_.clear();
    for (uint32_t index = 0; index < images_.size(); ++index) {
        device_.set_name(VK_OBJECT_TYPE_IMAGE, images_[index], indexed("swapchain image", index));
        drawn_.push_back(device_.create_semaphore(VK_SEMAPHORE_TYPE_BINARY, indexed("drawn", index)));
    }
    window_size_ = window_size;
    extent_ = extent;
    stale_ = false;
}

}  // namespace renderer
