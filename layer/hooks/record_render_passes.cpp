// The commands that begin, step and end render passes of both kinds.
#include "generated/handlers.h"
#include "hooks/chain.h"
#include "hooks/recorder.h"

namespace fencepost::hooks {
namespace {

// More would not fit in one op.
constexpr size_t kMostAttachments = 1024;

void begin_render_pass(Recorder& recorder, const VkRenderPassBeginInfo& begin) {
    recorder.names(Framebuffer::kType, begin.framebuffer);
    recorder.reads_by_handle(RenderPass::kType, begin.renderPass);
    const auto* framebuffer = recorder.device().objects.find<Framebuffer>(begin.framebuffer);
    const auto* imageless =
        find_chained<VkRenderPassAttachmentBeginInfo>(begin.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
    const auto given = imageless != nullptr ? array_of(imageless->pAttachments, imageless->attachmentCount)
                                            : std::span<const VkImageView>();
    const auto own = framebuffer != nullptr ? std::span(framebuffer->views) : std::span<const Ref<>>();
    const size_t count = framebuffer != nullptr ? recorder.device().caps.limit(std::max(own.size(), given.size()),
                                                                               kMostAttachments, Cap::Attachments)
                                                : 0;

    auto& op = recorder.add<BeginRenderPassOp>(OpKind::BeginRenderPass, RenderPass::kType, begin.renderPass,
                                               count * sizeof(Handle));
    op.slot = static_cast<uint16_t>(count);
    op.area = begin.renderArea;
    op.layers = framebuffer != nullptr ? framebuffer->layers : 1;
    for (size_t i = 0; i < count; ++i)
        reinterpret_cast<Handle*>(&op + 1)[i] = i < own.size() ? own[i].handle : Handle(given[i]);
}

}  // namespace

void record_vkCmdBeginRenderPass(Recorder& recorder, const VkRenderPassBeginInfo* begin, VkSubpassContents) {
    begin_render_pass(recorder, *begin);
}

void record_vkCmdBeginRenderPass2(Recorder& recorder, const VkRenderPassBeginInfo* begin, const VkSubpassBeginInfo*) {
    begin_render_pass(recorder, *begin);
}

void record_vkCmdNextSubpass(Recorder& recorder, VkSubpassContents) { recorder.add(OpKind::NextSubpass); }

void record_vkCmdNextSubpass2(Recorder& recorder, const VkSubpassBeginInfo*, const VkSubpassEndInfo*) {
    recorder.add(OpKind::NextSubpass);
}

void record_vkCmdEndRenderPass(Recorder& recorder) { recorder.add(OpKind::EndPass); }

void record_vkCmdEndRenderPass2(Recorder& recorder, const VkSubpassEndInfo*) { recorder.add(OpKind::EndPass); }

void record_vkCmdEndRendering(Recorder& recorder) { recorder.add(OpKind::EndPass); }

void record_vkCmdEndRendering2KHR(Recorder& recorder, const VkRenderingEndInfoKHR*) { recorder.add(OpKind::EndPass); }

void record_vkCmdBeginRendering(Recorder& recorder, const VkRenderingInfo* info) {
    constexpr size_t kOthers = 4;
    const auto colors = array_of(info->pColorAttachments,
                                 recorder.device().caps.limit(info->colorAttachmentCount, 64, Cap::Attachments));
    auto& op = recorder.add<BeginRenderingOp>(OpKind::BeginRendering, ObjectType::None, {},
                                              (colors.size() + kOthers) * sizeof(RenderingAttachment));
    op.slot = 0;
    op.area = info->renderArea;
    op.layers = info->layerCount;
    op.view_mask = info->viewMask;
    op.resumes = (info->flags & VK_RENDERING_RESUMING_BIT) != 0;
    op.suspends = (info->flags & VK_RENDERING_SUSPENDING_BIT) != 0;

    const auto add = [&](const RenderingAttachment& attachment) {
        if (!attachment.view) return;
        recorder.reads_by_handle(ImageView::kType, attachment.view);
        reinterpret_cast<RenderingAttachment*>(&op + 1)[op.slot++] = attachment;
    };
    const auto add_drawn = [&](const VkRenderingAttachmentInfo* each, uint16_t aspects, AttachmentRole role,
                               size_t slot) {
        if (each == nullptr) return;
        add({each->imageView, each->resolveMode != VK_RESOLVE_MODE_NONE ? Handle(each->resolveImageView) : Handle(),
             each->imageLayout, each->resolveImageLayout, each->loadOp, each->storeOp, aspects, role,
             static_cast<uint8_t>(slot)});
    };
    for (size_t slot = 0; slot < colors.size(); ++slot)
        add_drawn(&colors[slot], kColorAspect, AttachmentRole::Color, slot);
    add_drawn(info->pDepthAttachment, kDepthAspect, AttachmentRole::DepthStencil, 0);
    add_drawn(info->pStencilAttachment, kStencilAspect, AttachmentRole::DepthStencil, 0);
    if (const auto* rates = find_chained<VkRenderingFragmentShadingRateAttachmentInfoKHR>(
            info->pNext, VK_STRUCTURE_TYPE_RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR))
        add({.view = rates->imageView,
             .layout = rates->imageLayout,
             .aspects = kColorAspect,
             .role = AttachmentRole::ShadingRate});
    if (const auto* densities = find_chained<VkRenderingFragmentDensityMapAttachmentInfoEXT>(
            info->pNext, VK_STRUCTURE_TYPE_RENDERING_FRAGMENT_DENSITY_MAP_ATTACHMENT_INFO_EXT))
        add({.view = densities->imageView,
             .layout = densities->imageLayout,
             .aspects = kColorAspect,
             .role = AttachmentRole::DensityMap});
}

void record_vkCmdClearAttachments(Recorder& recorder, uint32_t count, const VkClearAttachment* attachments,
                                  uint32_t area_count, const VkClearRect* areas) {
    AttachmentUse use;
    for (const VkClearAttachment& each : array_of(attachments, count)) {
        if ((each.aspectMask & kColorAspect) != 0 && each.colorAttachment < draw_state::kColorSlots)
            use.colors |= 1U << each.colorAttachment;
        use.writes_depth |= (each.aspectMask & kDepthAspect) != 0;
        use.writes_stencil |= (each.aspectMask & kStencilAspect) != 0;
    }
    for (const VkClearRect& each : array_of(areas, area_count)) {
        auto& op = recorder.add<ClearAttachmentOp>(OpKind::ClearAttachment);
        op.area = {ByteRange::of(each.baseArrayLayer, each.layerCount),
                   Interval<uint32_t>::of(static_cast<uint32_t>(each.rect.offset.x), each.rect.extent.width),
                   Interval<uint32_t>::of(static_cast<uint32_t>(each.rect.offset.y), each.rect.extent.height)};
        op.use = use;
    }
}

}  // namespace fencepost::hooks
