#pragma once

#include <optional>

#include "gpu/resources.h"

namespace renderer {

// Belongs to the thread that owns the graphics queue.
class Swapchain {
  public:
    struct Acquired {
        uint32_t index;
        ColorLevel image;
        VkSemaphore drawn;  // Signal this when the image is ready to present.
    };

    explicit Swapchain(const Device& device) : device_(device) {}

    // Gives nothing if there is nothing to draw on for now; the semaphore is then left alone.
    std::optional<Acquired> acquire(VkExtent2D window_size, VkSemaphore available);
    void present(const Acquired& acquired);

  private:
    void recreate(VkExtent2D window_size);

    const Device& device_;
    // One for each image, not each frame: a frame's fence does not show that the present has stopped waiting on its
    // semaphore. Acquiring the same image again does.
    std::vector<Owned<VkSemaphore>> drawn_;
    Owned<VkSwapchainKHR> swapchain_;
    std::vector<VkImage> images_;
    VkExtent2D window_size_{};
    VkExtent2D extent_{};
    bool stale_ = true;
};

}  // namespace renderer
