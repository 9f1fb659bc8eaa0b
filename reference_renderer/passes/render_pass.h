// How each pass begins, for whichever thread records it.
#pragma once

#include "frame/frame.h"

namespace renderer {

struct Attachment {
    const Image* image = nullptr;
    VkAttachmentLoadOp load = VK_ATTACHMENT_LOAD_OP_DONT_CARE;
    VkAttachmentStoreOp store = VK_ATTACHMENT_STORE_OP_STORE;

    VkRenderingAttachmentInfo info(const Use& use, VkClearValue clear) const {
        return {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                .imageView = image ? image->view() : VK_NULL_HANDLE,
                .imageLayout = use.layout,
                .loadOp = load,
                .storeOp = store,
                .clearValue = clear};
    }
};

struct RenderPass {
    const char* label;
    PassFormats formats;
    VkPipeline pipeline;
    Attachment color;
    Attachment depth;

    VkRect2D area() const { return {{}, (color.image ? color.image : depth.image)->extent()}; }

    void begin(VkCommandBuffer commands, VkRenderingFlags flags) const {
        const VkRenderingAttachmentInfo color_attachment = color.info(kColorTarget, {});
        const VkRenderingAttachmentInfo depth_attachment = depth.info(kDepthTarget, {.depthStencil = {1, 0}});
        const VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                                   .flags = flags,
                                   .renderArea = area(),
                                   .layerCount = 1,
                                   .colorAttachmentCount = formats.color_count(),
                                   .pColorAttachments = &color_attachment,
                                   .pDepthAttachment = depth.image ? &depth_attachment : nullptr};
        vkCmdBeginRendering(commands, &info);
    }

    // A command buffer inherits no state, so each one that draws in the pass starts with this. No draw binds a set.
    void bind(VkCommandBuffer commands, const Frame& frame) const {
        const VkRect2D scissor = area();
        const VkViewport viewport{
            0, 0, static_cast<float>(scissor.extent.width), static_cast<float>(scissor.extent.height), 0, 1};
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
        vkCmdSetViewport(commands, 0, 1, &viewport);
        vkCmdSetScissor(commands, 0, 1, &scissor);
        vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, frame.assets.pipelines.draw_layout.get(), 0,
                                1, &frame.draw_set, 0, nullptr);
    }
};

inline RenderPass shadow_pass(const Frame& frame) {
    return {.label = "Shadow",
            .formats = kShadowFormats,
            .pipeline = frame.assets.pipelines.shadow.get(),
            .depth = {&frame.targets->shadow_map(), VK_ATTACHMENT_LOAD_OP_CLEAR}};
}

inline RenderPass sky_pass(const Frame& frame) {
    return {.label = "Sky",
            .formats = kSceneFormats,
            .pipeline = frame.assets.pipelines.sky.get(),
            .color = {&frame.targets->radiance, VK_ATTACHMENT_LOAD_OP_DONT_CARE},
            .depth = {&frame.targets->depth, VK_ATTACHMENT_LOAD_OP_CLEAR}};
}

inline RenderPass lighting_pass(const Frame& frame) {
    return {.label = "Lighting",
            .formats = kSceneFormats,
            .pipeline = frame.assets.pipelines.lighting.get(),
            .color = {&frame.targets->radiance, VK_ATTACHMENT_LOAD_OP_LOAD},
            .depth = {&frame.targets->depth, VK_ATTACHMENT_LOAD_OP_LOAD, VK_ATTACHMENT_STORE_OP_DONT_CARE}};
}

inline RenderPass tone_map_pass(const Frame& frame) {
    return {.label = "Tone map",
            .formats = kPictureFormats,
            .pipeline = frame.assets.pipelines.tone_map.get(),
            .color = {&frame.targets->picture(), VK_ATTACHMENT_LOAD_OP_DONT_CARE}};
}

inline RenderPass worker_pass(const Frame& frame, Pass pass) {
    return pass == kShadowPass ? shadow_pass(frame) : lighting_pass(frame);
}

}  // namespace renderer
