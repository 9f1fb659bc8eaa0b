// Buffers, images and descriptors in bulk, and the barriers between their uses.

#pragma once

#include "harness/app.h"

namespace fencepost::bench {

// Small zeroed buffers that share one allocation, which stays mapped only if asked.
inline constexpr VkDeviceSize kBufferSize = 256;
std::vector<test::Buffer> make_buffers(test::App& app, uint32_t count, VkBufferUsageFlags usage, bool mapped = false);

// A mapped buffer that shaders reach through its device address.
test::Buffer make_addressed_buffer(test::App& app, VkDeviceSize size);

// Images that share one allocation.
std::vector<test::Image> make_images(test::App& app, uint32_t count, const test::ImageOptions& options);

// Mipmapped images that are filled and ready to be sampled.
inline constexpr uint32_t kTextureSize = 64;
inline constexpr uint32_t kTextureLevels = 7;
std::vector<test::Image> make_textures(test::App& app, uint32_t count);

// Sets of one uniform buffer each.
std::vector<VkDescriptorSet> make_sets(test::App& app, VkDescriptorSetLayout layout,
                                       const std::vector<test::Buffer>& uniforms);

void write_texture(test::App& app, VkDescriptorSet set, uint32_t binding, uint32_t element, VkSampler sampler,
                   const test::Image& texture);

struct Use {
    VkPipelineStageFlags2 stages = VK_PIPELINE_STAGE_2_NONE;
    VkAccessFlags2 access = VK_ACCESS_2_NONE;
    VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;

    // As the source of a transition that does not keep the contents.
    constexpr Use discarded() const { return {stages, access}; }
};

inline constexpr Use kSampled{VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT, VK_ACCESS_2_SHADER_SAMPLED_READ_BIT,
                              VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
inline constexpr Use kTransferSource{VK_PIPELINE_STAGE_2_TRANSFER_BIT, VK_ACCESS_2_TRANSFER_READ_BIT,
                                     VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL};
inline constexpr Use kTransferTarget{VK_PIPELINE_STAGE_2_TRANSFER_BIT, VK_ACCESS_2_TRANSFER_WRITE_BIT,
                                     VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL};

VkImageMemoryBarrier2 transition(VkImage image, Use from, Use to, VkImageSubresourceRange range = test::kWholeImage);
void image_barriers(VkCommandBuffer commands, std::initializer_list<VkImageMemoryBarrier2> barriers);
void memory_barrier(VkCommandBuffer commands, Use from, Use to);

}  // namespace fencepost::bench
