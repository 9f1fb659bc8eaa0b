#pragma once

#include "barrier_oracle/program.h"
#include "harness/app.h"

namespace fencepost::barrier_oracle {

enum class Binding : uint8_t { Storage, Uniform, Sampled, Input, kCount };

// What all programs on one device share.
struct Fixtures {
    explicit Fixtures(test::App& app);

    VkDeviceMemory memory;
    VkSampler sampler;
    VkDescriptorPool descriptor_pool;
    VkCommandPool graphics_pool;
    VkCommandPool compute_pool;
    std::array<VkDescriptorSetLayout, static_cast<size_t>(Binding::kCount)> set_layouts{};
    std::array<VkPipelineLayout, static_cast<size_t>(Binding::kCount)> pipeline_layouts{};
    test::Pipeline read_storage, write_storage, read_uniform, sample;
    VkShaderModule fed_vertices, plain_vertices, plain_fragments, sampling_fragments, input_fragments;
    PFN_vkCmdBeginDebugUtilsLabelEXT begin_label;
    PFN_vkCmdEndDebugUtilsLabelEXT end_label;
};

VkFormat format_of(Resource image);
VkSampleCountFlagBits samples_of(Resource image);
VkImageSubresourceRange subresources_of(const Place& place);
VkDeviceSize offset_of(const Place& blocks);
inline VkDeviceSize size_of(const Place& blocks) { return blocks.count * kBlockBytes; }

// The Vulkan objects of one program, made on demand. They are new for each, so no verdict depends on an earlier one.
class Objects {
  public:
    Objects(test::App& app, const Fixtures& fixtures) : app(app), fixtures(fixtures) {}
    Objects(const Objects&) = delete;
    Objects& operator=(const Objects&) = delete;
    // Waits for the device first.
    ~Objects();

    VkBuffer buffer(Resource resource);
    VkImage image(Resource resource);
    bool has_image(Resource resource) const { return images_[resource] != VK_NULL_HANDLE; }
    VkImageView view(const Place& place, VkImageViewType type = VK_IMAGE_VIEW_TYPE_2D);
    VkDescriptorSet set(Binding binding, const Place& place, VkImageLayout layout);
    VkCommandBuffer command_buffer(VkCommandPool pool, VkCommandBufferLevel level);

    template <typename Handle>
    Handle own(Handle handle) {
        clean_ups_.emplace_back([this, handle] { app.destroy(handle); });
        return handle;
    }
    template <typename Info, typename Handle>
    Handle create(VkResult (*function)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                  const std::type_identity_t<Info>& info) {
        return own(app.create(function, info));
    }

    test::App& app;
    const Fixtures& fixtures;

  private:
    std::array<VkBuffer, NoResource> buffers_{};
    std::array<VkImage, NoResource> images_{};
    std::vector<std::function<void()>> clean_ups_;
};

}  // namespace fencepost::barrier_oracle
