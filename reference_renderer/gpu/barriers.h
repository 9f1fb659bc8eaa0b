// Barriers are gathered, then recorded in one call at a pass boundary.
#pragma once

#include "gpu/resources.h"

namespace renderer {

// One side of a barrier.
struct Use {
    VkPipelineStageFlags2 stages = VK_PIPELINE_STAGE_2_NONE;
    VkAccessFlags2 access = VK_ACCESS_2_NONE;
    VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;

    // The same use comes first, but what it left in the image is not needed.
    constexpr Use discarded() const { return {stages, access}; }

    // For the side of a barrier that a semaphore or a host wait takes care of.
    constexpr Use layout_only() const { return {.layout = layout}; }
};

constexpr Use kUnused{};
constexpr Use kCleared{VK_PIPELINE_STAGE_2_CLEAR_BIT, VK_ACCESS_2_TRANSFER_WRITE_BIT,
                       VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL};
constexpr Use kCopyRead{VK_PIPELINE_STAGE_2_COPY_BIT, VK_ACCESS_2_TRANSFER_READ_BIT,
                        VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL};
constexpr Use kCopyWrite{VK_PIPELINE_STAGE_2_COPY_BIT, VK_ACCESS_2_TRANSFER_WRITE_BIT,
                         VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL};
constexpr Use kBlitRead{VK_PIPELINE_STAGE_2_BLIT_BIT, VK_ACCESS_2_TRANSFER_READ_BIT,
                        VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL};
constexpr Use kBlitWrite{VK_PIPELINE_STAGE_2_BLIT_BIT, VK_ACCESS_2_TRANSFER_WRITE_BIT,
                         VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL};
constexpr Use kColorTarget{VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT,
                           VK_ACCESS_2_COLOR_ATTACHMENT_READ_BIT | VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT,
                           VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
constexpr Use kDepthTarget{
    VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT,
    VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_READ_BIT | VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT,
    VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL};
constexpr Use kSampled{VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT, VK_ACCESS_2_SHADER_SAMPLED_READ_BIT,
                       VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
// A read through a device address is a storage read, whatever the data is for.
constexpr Use kVertexShaderRead{VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT, VK_ACCESS_2_SHADER_STORAGE_READ_BIT};
constexpr Use kComputeStorage{VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT,
                              VK_ACCESS_2_SHADER_STORAGE_READ_BIT | VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT};
constexpr Use kHostRead{VK_PIPELINE_STAGE_2_HOST_BIT, VK_ACCESS_2_HOST_READ_BIT};
constexpr Use kPresented{.layout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR};

struct FamilyTransfer {
    uint32_t from = VK_QUEUE_FAMILY_IGNORED;
    uint32_t to = VK_QUEUE_FAMILY_IGNORED;
};

constexpr VkImageSubresourceRange color_levels(uint32_t first, uint32_t count = 1) {
    return {VK_IMAGE_ASPECT_COLOR_BIT, first, count, 0, 1};
}

class Barriers {
  public:
    // Makes every barrier hold back all work, to measure what the narrow ones gain. Set it before any thread starts.
    static inline bool wide = false;

    Barriers& buffer(const VkDescriptorBufferInfo& range, const Use& before, const Use& after) {
        buffers_.push_back({VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER_2, nullptr, stages_of(before), writes_of(before),
                            stages_of(after), after.access, VK_QUEUE_FAMILY_IGNORED, VK_QUEUE_FAMILY_IGNORED,
                            range.buffer, range.offset, range.range});
        later_stages_ |= stages_of(after);
        return *this;
    }

    Barriers& image(VkImage image, const VkImageSubresourceRange& range, const Use& before, const Use& after,
                    FamilyTransfer families = {}) {
        images_.push_back({VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2, nullptr, stages_of(before), writes_of(before),
                           stages_of(after), after.access, before.layout, after.layout, families.from, families.to,
                           image, range});
        later_stages_ |= stages_of(after);
        return *this;
    }

    Barriers& image(const Image& whole, const Use& before, const Use& after) {
        return image(whole.handle(), whole.range(), before, after);
    }

    VkPipelineStageFlags2 later_stages() const { return later_stages_; }

    // It points into this object. The caller makes the Vulkan call, so that a report names the pass and not this file.
    const VkDependencyInfo* info() {
        info_ = {.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                 .bufferMemoryBarrierCount = count_of(buffers_),
                 .pBufferMemoryBarriers = buffers_.data(),
                 .imageMemoryBarrierCount = count_of(images_),
                 .pImageMemoryBarriers = images_.data()};
        return &info_;
    }

  private:
    // ALL_COMMANDS does not include the host.
    static VkPipelineStageFlags2 stages_of(const Use& use) {
        return wide ? VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT | (use.stages & VK_PIPELINE_STAGE_2_HOST_BIT) : use.stages;
    }

    // Only writes have to be made available. An earlier read needs nothing but its stage.
    static VkAccessFlags2 writes_of(const Use& use) {
        return use.access & (VK_ACCESS_2_TRANSFER_WRITE_BIT | VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT |
                             VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT | VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT);
    }

    std::vector<VkBufferMemoryBarrier2> buffers_;
    std::vector<VkImageMemoryBarrier2> images_;
    VkPipelineStageFlags2 later_stages_ = VK_PIPELINE_STAGE_2_NONE;
    VkDependencyInfo info_{};
};

}  // namespace renderer
