#pragma once

#include <vulkan/vulkan_core.h>

#include <span>

#include "generator.h"
#include "sites.h"

namespace fencepost::test {

// Runs generated shaders on Mesa's software driver. It throws if a call fails.
class Lavapipe {
  public:
    Lavapipe();
    Lavapipe(const Lavapipe&) = delete;
    Lavapipe& operator=(const Lavapipe&) = delete;
    ~Lavapipe();

    void load(const Spirv& code);
    // Clears every target first.
    void dispatch(const Work& work, std::span<const uint32_t> input);

    VkDeviceAddress pushed_address() const { return address_ + offset_of(kAddressTarget, 0); }
    bool reached(uint32_t target) const { return slice(kReachedBinding, 0)[target] != 0; }
    // For the image, a word is a texel, in rows of kImageSide.
    bool written(uint32_t target, uint32_t element, uint32_t word) const;

  private:
    static constexpr VkDeviceSize kSliceBytes = 2 * kTargetWords * sizeof(uint32_t);
    static constexpr VkDeviceSize kBufferBytes = (kReachedBinding + 1) * kTableEntries * kSliceBytes;

    static VkDeviceSize offset_of(uint32_t binding, uint32_t element) {
        return (binding * kTableEntries + element) * kSliceBytes;
    }
    uint32_t* slice(uint32_t binding, uint32_t element) const {
        return words_ + offset_of(binding, element) / sizeof(uint32_t);
    }
    void create_device();
    void create_resources();
    void create_descriptors();

    VkInstance instance_{};
    VkDevice device_{};
    VkQueue queue_{};
    VkCommandPool command_pool_{};
    VkCommandBuffer commands_{};
    VkDeviceMemory memory_{};
    VkBuffer buffer_{};
    VkImage image_{};
    VkImageView view_{};
    VkDescriptorSetLayout set_layout_{};
    VkDescriptorPool descriptor_pool_{};
    VkDescriptorSet set_{};
    VkPipelineLayout layout_{};
    VkPipeline pipeline_{};
    VkDeviceAddress address_ = 0;
    VkSubresourceLayout rows_{};
    VkImageLayout image_layout_ = VK_IMAGE_LAYOUT_PREINITIALIZED;
    uint32_t* words_ = nullptr;  // the buffer, and then the image
    VkDeviceSize memory_bytes_ = 0;
};

}  // namespace fencepost::test
