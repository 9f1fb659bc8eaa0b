// How each pass begins, for whichever thread records it.
#pragma once

#include "frame/frame.h"

namespace renderer {

struct RenderPass {
    const char* label;
    PassFormats formats;
    VkPipeline pipeline;
    const Image* color;  // Null for the shadow pass.
    const Image* depth;
    VkAttachmentLoadOp load;

    VkRect2D area() const { return {{}, depth->extent()}; }

    void begin(VkCommandBuffer commands, VkRenderingFlags flags) const {
        const VkRenderingAttachmentInfo color_attachment{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                                         .imageView = color ? color->view() : VK_NULL_HANDLE,
                                                         .imageLayout = kColorTarget.layout,
                                                         .loadOp = load,
                                                         .storeOp = VK_ATTACHMENT_STORE_OP_STORE};
        const VkRenderingAttachmentInfo depth_attachment{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                                         .imageView = depth->view(),
                                                         .imageLayout = kDepthTarget.layout,
                                                         .loadOp = load,
                                                         .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
                                                         .clearValue = {.depthStencil = {1, 0}}};
        const VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                   .flags = flags,
                                   .renderArea = area(),
                                   .layerCount = 1,
                                   .colorAttachmentCount = formats.color_count(),
                                   .pColorAttachments = &color_attachment,
                                   .pDepthAttachment = &depth_attachment};
        vkCmdBeginRendering(commands, &info);
    }

    // A command buffer inherits no state, so each one that draws in the pass starts with this.
    void bind(VkCommandBuffer commands, const Frame& frame) const {
        const VkRect2D scissor = area();
        const VkViewport viewport{
            0, 0, static_cast<float>(scissor.extent.width), static_cast<float>(scissor.extent.height), 0, 1};
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
        vkCmdSetViewport(commands, 0, 1, &viewport);
        vkCmdSetScissor(commands, 0, 1, &scissor);
        vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, frame.assets.pipelines.draw_layout.get(),
                                kViewSet, 1, &frame.view_set, 0, nullptr);
    }
};

inline RenderPass sky_pass(const Frame& frame) {
    return {"Sky",
            kSceneFormats,
            frame.assets.pipelines.sky.get(),
            &frame.targets->color,
            &frame.targets->depth,
            VK_ATTACHMENT_LOAD_OP_CLEAR};
}

inline RenderPass worker_pass(const Frame& frame, Pass pass) {
    const Pipelines& pipelines = frame.assets.pipelines;
    if (pass == kShadowPass) {
        return {"Shadow", kShadowFormats,           pipelines.shadow.get(),
                nullptr,  &frame.assets.shadow_map, VK_ATTACHMENT_LOAD_OP_CLEAR};
    }
    return {"Lighting",
            kSceneFormats,
            pipelines.lighting.get(),
            &frame.targets->color,
            &frame.targets->depth,
            VK_ATTACHMENT_LOAD_OP_LOAD};
}

}  // namespace renderer
