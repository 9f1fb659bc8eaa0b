// Render passes and dynamic rendering: their objects, their attachments' accesses and their dependencies.

#include "generated/handlers.h"
#include "hooks/call.h"
#include "hooks/chain.h"
#include "hooks/record_sync.h"
#include "objects/render_pass.h"

namespace fencepost::hooks {
namespace {

constexpr uint16_t kStencil = VK_IMAGE_ASPECT_STENCIL_BIT;
constexpr uint16_t kNotStencil = static_cast<uint16_t>(~kStencil);

// Multiview renders to layers that are not worked out here, so its accesses are only possible.
struct Area {
    Area(const VkRect2D& rectangle, uint32_t layers, bool multiview)
        : grade(multiview ? Grade::Possible : Grade::Certain) {
        if (multiview) return;
        region.span = ByteRange::of(0, layers);
        region.x = Interval<uint32_t>::of(static_cast<uint32_t>(rectangle.offset.x), rectangle.extent.width);
        region.y = Interval<uint32_t>::of(static_cast<uint32_t>(rectangle.offset.y), rectangle.extent.height);
    }
    Region region;
    Grade grade;
};

void use_attachment(Recorder& recorder, Handle view, Area area, uint16_t aspects, RenderPass::Operations operations) {
    area.region.aspects = aspects;
    const bool loads = operations.load == VK_ATTACHMENT_LOAD_OP_LOAD;
    const bool overwrites =
        operations.load == VK_ATTACHMENT_LOAD_OP_CLEAR || operations.load == VK_ATTACHMENT_LOAD_OP_DONT_CARE;
    if (overwrites || operations.store != VK_ATTACHMENT_STORE_OP_NONE) {
        recorder.accesses(ImageView::kType, view, area.region, loads ? AccessKind::ReadWrite : AccessKind::Write,
                          area.grade);
        return;
    }
    if (loads) recorder.accesses(ImageView::kType, view, area.region, AccessKind::Read, area.grade);
    recorder.accesses(ImageView::kType, view, area.region, AccessKind::Write, Grade::Possible);
}

// Which subpass a dependency belongs to is not followed: all apply at both ends, which can only add order.
void add_dependencies(Recorder& recorder, const RenderPass& pass) {
    for (const auto& dependency : pass.dependencies) add_barrier(recorder, dependency.source, dependency.destination);
}

void begin_render_pass(Recorder& recorder, const VkRenderPassBeginInfo& begin) {
    recorder.names(RenderPass::kType, begin.renderPass);
    recorder.names(Framebuffer::kType, begin.framebuffer);
    auto* pass = recorder.device().objects.find<RenderPass>(begin.renderPass);
    const auto* framebuffer = recorder.device().objects.find<Framebuffer>(begin.framebuffer);
    recorder.command_buffer().render_pass = pass;
    if (pass == nullptr) return add_barrier(recorder, kAllCommands, kAllCommands);
    add_dependencies(recorder, *pass);
    if (framebuffer == nullptr) return;

    const auto* imageless =
        find_chained<VkRenderPassAttachmentBeginInfo>(begin.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
    const auto given = imageless != nullptr ? array_of(imageless->pAttachments, imageless->attachmentCount)
                                            : std::span<const VkImageView>();
    const Area area(begin.renderArea, framebuffer->layers, pass->multiview);
    for (size_t i = 0; i < pass->attachments.size(); ++i) {
        const RenderPass::Attachment& attachment = pass->attachments[i];
        const Handle view = i < framebuffer->views.size() ? framebuffer->views[i].handle
                            : i < given.size()            ? Handle(given[i])
                                                          : Handle();
        // Layouts can differ by aspect, so a transition is certain only for colour or depth.
        // One that no subpass lists may still be resolved into through an extension.
        if (attachment.discards || !attachment.used) recorder.may_write(ImageView::kType, view);
        if (attachment.changes_layout) {
            recorder.accesses(ImageView::kType, view, {.aspects = kNotStencil},
                              attachment.discards ? AccessKind::Write : AccessKind::Transition, area.grade);
        }
        if (!attachment.used) continue;
        use_attachment(recorder, view, area, kNotStencil, attachment.main);
        use_attachment(recorder, view, area, kStencil, attachment.stencil);
    }
}

void end_render_pass(Recorder& recorder) {
    const Ref<RenderPass> pass = std::exchange(recorder.command_buffer().render_pass, {});
    if (pass.alive()) add_dependencies(recorder, *pass.object);
    recorder.add(OpKind::Name);  // the stores come after anything inside the pass
}

void use_rendering_attachment(Recorder& recorder, const VkRenderingAttachmentInfo* attachment, const Area& area,
                              uint16_t aspects) {
    if (attachment == nullptr || attachment->imageView == VK_NULL_HANDLE) return;
    use_attachment(recorder, attachment->imageView, area, aspects, {attachment->loadOp, attachment->storeOp});
    if (attachment->resolveMode == VK_RESOLVE_MODE_NONE) return;
    use_attachment(recorder, attachment->resolveImageView, area, aspects,
                   {VK_ATTACHMENT_LOAD_OP_DONT_CARE, VK_ATTACHMENT_STORE_OP_STORE});
}

// Takes either version of the create info.
template <typename Info>
RenderPass* describe_render_pass(Call& call, VkResult result, const Info& info, const VkRenderPass* handle) {
    auto* pass = result == VK_SUCCESS ? call.find<RenderPass>(*handle) : nullptr;
    if (pass == nullptr) return nullptr;
    pass->attachments.clear();
    pass->dependencies.clear();
    for (const auto& each : array_of(info.pAttachments, info.attachmentCount)) {
        pass->attachments.push_back({{each.loadOp, each.storeOp},
                                     {each.stencilLoadOp, each.stencilStoreOp},
                                     false,
                                     each.initialLayout != each.finalLayout,
                                     each.initialLayout == VK_IMAGE_LAYOUT_UNDEFINED});
    }
    const auto use = [&](const auto* references, uint32_t count) {
        for (const auto& reference : array_of(references, count)) {
            if (reference.attachment < pass->attachments.size()) pass->attachments[reference.attachment].used = true;
        }
    };
    for (const auto& subpass : array_of(info.pSubpasses, info.subpassCount)) {
        use(subpass.pInputAttachments, subpass.inputAttachmentCount);
        use(subpass.pColorAttachments, subpass.colorAttachmentCount);
        use(subpass.pResolveAttachments, subpass.colorAttachmentCount);
        use(subpass.pDepthStencilAttachment, 1);
    }
    for (const auto& each : array_of(info.pDependencies, info.dependencyCount))
        pass->dependencies.push_back({each.srcStageMask, each.dstStageMask});
    return pass;
}

}  // namespace

void after_vkCreateRenderPass(Call& call, VkResult result, const VkRenderPassCreateInfo* info,
                              const VkAllocationCallbacks*, VkRenderPass* handle) {
    if (RenderPass* pass = describe_render_pass(call, result, *info, handle)) {
        pass->multiview = has_chained(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    }
}

void after_vkCreateRenderPass2(Call& call, VkResult result, const VkRenderPassCreateInfo2* info,
                               const VkAllocationCallbacks*, VkRenderPass* handle) {
    RenderPass* pass = describe_render_pass(call, result, *info, handle);
    if (pass == nullptr) return;
    pass->multiview = info->subpassCount > 0 && info->pSubpasses[0].viewMask != 0;
    for (uint32_t i = 0; i < info->dependencyCount; ++i) {
        const auto* masks =
            find_chained<VkMemoryBarrier2>(info->pDependencies[i].pNext, VK_STRUCTURE_TYPE_MEMORY_BARRIER_2);
        if (masks != nullptr) pass->dependencies[i] = {masks->srcStageMask, masks->dstStageMask};
    }
}

void after_vkCreateFramebuffer(Call& call, VkResult result, const VkFramebufferCreateInfo* info,
                               const VkAllocationCallbacks*, VkFramebuffer* handle) {
    auto* framebuffer = result == VK_SUCCESS ? call.find<Framebuffer>(*handle) : nullptr;
    if (framebuffer == nullptr) return;
    framebuffer->layers = info->layers;
    framebuffer->views.clear();
    if ((info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT) != 0) return;
    for (VkImageView view : array_of(info->pAttachments, info->attachmentCount))
        framebuffer->views.emplace_back(call.find<ImageView>(view));
}

void record_vkCmdBeginRenderPass(Recorder& recorder, const VkRenderPassBeginInfo* begin, VkSubpassContents) {
    begin_render_pass(recorder, *begin);
}

void record_vkCmdBeginRenderPass2(Recorder& recorder, const VkRenderPassBeginInfo* begin, const VkSubpassBeginInfo*) {
    begin_render_pass(recorder, *begin);
}

void record_vkCmdEndRenderPass(Recorder& recorder) { end_render_pass(recorder); }

void record_vkCmdEndRenderPass2(Recorder& recorder, const VkSubpassEndInfo*) { end_render_pass(recorder); }

void record_vkCmdBeginRendering(Recorder& recorder, const VkRenderingInfo* info) {
    const Area area(info->renderArea, info->layerCount, info->viewMask != 0);
    for (const auto& color : array_of(info->pColorAttachments, info->colorAttachmentCount))
        use_rendering_attachment(recorder, &color, area, kNotStencil);
    use_rendering_attachment(recorder, info->pDepthAttachment, area, kNotStencil);
    use_rendering_attachment(recorder, info->pStencilAttachment, area, kStencil);
    if (const auto* rates = find_chained<VkRenderingFragmentShadingRateAttachmentInfoKHR>(
            info->pNext, VK_STRUCTURE_TYPE_RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR))
        recorder.names(ImageView::kType, rates->imageView);
    if (const auto* densities = find_chained<VkRenderingFragmentDensityMapAttachmentInfoEXT>(
            info->pNext, VK_STRUCTURE_TYPE_RENDERING_FRAGMENT_DENSITY_MAP_ATTACHMENT_INFO_EXT))
        recorder.names(ImageView::kType, densities->imageView);
}

void record_vkCmdEndRendering(Recorder& recorder) { end_render_pass(recorder); }

}  // namespace fencepost::hooks
