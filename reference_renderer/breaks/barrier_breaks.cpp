// Mistakes in barriers, layouts and the contents of images.
#include "breaks/planting.h"

namespace renderer::breaks {
namespace {

bool is_on_buffer(const VkDependencyInfo& dependency, std::string_view name) {
    return dependency.bufferMemoryBarrierCount > 0 && is(dependency.pBufferMemoryBarriers->buffer, name);
}

// "The two dispatches are in one command buffer, so they run in order."
void skip_flakes_barrier(VkCommandBuffer commands, const VkDependencyInfo* dependency) {
    if (!is_on_buffer(*dependency, "flakes")) vulkan.vkCmdPipelineBarrier2(commands, dependency);
}

// "The fence is enough."
void skip_host_barrier(VkCommandBuffer commands, const VkDependencyInfo* dependency) {
    if (!is_on_buffer(*dependency, "readback")) vulkan.vkCmdPipelineBarrier2(commands, dependency);
}

// The models are read by the vertex shader, which runs earlier than this.
Dependency for_fragment_shader(const VkDependencyInfo& original) {
    Dependency dependency(original);
    if (is_on_buffer(original, "models")) dependency.buffers[0].dstStageMask = VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT;
    return dependency;
}

void set_for_wrong_stage(VkCommandBuffer commands, VkEvent event, const VkDependencyInfo* info) {
    vulkan.vkCmdSetEvent2(commands, event, for_fragment_shader(*info).info());
}

void wait_at_wrong_stage(VkCommandBuffer commands, uint32_t count, const VkEvent* event, const VkDependencyInfo* info) {
    vulkan.vkCmdWaitEvents2(commands, count, event, for_fragment_shader(*info).info());
}

// The reset still follows the wait, so that the stage is the only mistake.
void reset_after_wrong_stage(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags2 stages) {
    vulkan.vkCmdResetEvent2(commands, event, is(event, "models") ? VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT : stages);
}

// "Its old contents are not needed, so there is nothing to wait for."
Dependency with_no_wait_to_discard(std::string_view image, const VkDependencyInfo& original) {
    Dependency dependency(original);
    for (VkImageMemoryBarrier2& barrier : dependency.images) {
        if (barrier.oldLayout != VK_IMAGE_LAYOUT_UNDEFINED || !is(barrier.image, image)) continue;
        barrier.srcStageMask = VK_PIPELINE_STAGE_2_NONE;
        barrier.srcAccessMask = VK_ACCESS_2_NONE;
    }
    return dependency;
}

// The lighting pass may still be sampling the shadow map, which is the same memory.
void take_alias_early(VkCommandBuffer commands, const VkDependencyInfo* info) {
    vulkan.vkCmdPipelineBarrier2(commands, with_no_wait_to_discard("picture", *info).info());
}

// The frame before may still be writing it.
void take_depth_early(VkCommandBuffer commands, const VkDependencyInfo* info) {
    vulkan.vkCmdPipelineBarrier2(commands, with_no_wait_to_discard("depth", *info).info());
}

// The old layout is not the one that the lighting pass left the image in.
void name_wrong_layout(VkCommandBuffer commands, const VkDependencyInfo* original) {
    Dependency dependency(*original);
    for (VkImageMemoryBarrier2& barrier : dependency.images) {
        if (is(barrier.image, "radiance") && barrier.newLayout == kSampled.layout)
            barrier.oldLayout = VK_IMAGE_LAYOUT_GENERAL;
    }
    vulkan.vkCmdPipelineBarrier2(commands, dependency.info());
}

// "Depth is never needed after its pass." A shadow map is.
void discard_shadow_map(VkCommandBuffer commands, const VkRenderingInfo* original) {
    VkRenderingInfo info = *original;
    VkRenderingAttachmentInfo depth{};
    if (info.pDepthAttachment && is(info.pDepthAttachment->imageView, "shadow map")) {
        depth = *info.pDepthAttachment;
        depth.storeOp = VK_ATTACHMENT_STORE_OP_DONT_CARE;
        info.pDepthAttachment = &depth;
    }
    vulkan.vkCmdBeginRendering(commands, &info);
}

}  // namespace

std::vector<Break> barrier_breaks() {
    return {
        {"missing-barrier", "barrier.read-after-write", kAnyDevice, kEndangersGpu,
         [] { vkCmdPipelineBarrier2 = skip_flakes_barrier; }},
        {"wrong-stage", "barrier.read-after-write", kAnyDevice, kEndangersGpu,
         [] {
             vkCmdSetEvent2 = set_for_wrong_stage;
             vkCmdWaitEvents2 = wait_at_wrong_stage;
             vkCmdResetEvent2 = reset_after_wrong_stage;
         }},
        {"early-alias", "barrier.write-after-read", kAnyDevice, kEndangersGpu,
         [] { vkCmdPipelineBarrier2 = take_alias_early; }},
        {"shared-depth", "barrier.write-after-write", kAnyDevice, kEndangersGpu,
         [] { vkCmdPipelineBarrier2 = take_depth_early; }},
        {"no-host-barrier", "barrier.host-read", kHeadless, kSparesGpu,
         [] { vkCmdPipelineBarrier2 = skip_host_barrier; }},
        {"wrong-layout", "image.layout-mismatch", kAnyDevice, kEndangersGpu,
         [] { vkCmdPipelineBarrier2 = name_wrong_layout; }},
        {"discarded-attachment", "image.undefined-read", kAnyDevice, kSparesGpu,
         [] { vkCmdBeginRendering = discard_shadow_map; }},
    };
}

}  // namespace renderer::breaks
