// Render pass and framebuffer objects.
#include "generated/handlers.h"
#include "hooks/call.h"
#include "hooks/chain.h"

namespace fencepost::hooks {
namespace {

// Takes either version of the create info.
class PassReader {
  public:
    template <typename Info>
    std::shared_ptr<const PassDescription> read(const Info& info) {
        for (const auto& each : array_of(info.pAttachments, info.attachmentCount)) add_attachment(each);
        for (const auto& each : array_of(info.pSubpasses, info.subpassCount)) add_subpass(each);
        for (const auto& each : array_of(info.pDependencies, info.dependencyCount)) add_dependency(each);
        const auto* views = find_chained<VkRenderPassMultiviewCreateInfo>(
            info.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
        for (uint32_t i = 0; views != nullptr && i < views->subpassCount && i < pass_.subpasses.size(); ++i)
            pass_.subpasses[i].view_mask = views->pViewMasks[i];
        const auto* densities = find_chained<VkRenderPassFragmentDensityMapCreateInfoEXT>(
            info.pNext, VK_STRUCTURE_TYPE_RENDER_PASS_FRAGMENT_DENSITY_MAP_CREATE_INFO_EXT);
        for (size_t i = 0; densities != nullptr && i < pass_.subpasses.size(); ++i)
            refer(pass_.subpasses[i], densities->fragmentDensityMapAttachment, AttachmentRole::DensityMap);
        pass_.complete();
        return std::make_shared<const PassDescription>(std::move(pass_));
    }

  private:
    using Subpass = PassDescription::Subpass;

    template <typename T>
    static const void* chain_of(const T& info) {
        if constexpr (requires { info.pNext; }) return info.pNext;
        return nullptr;
    }

    template <typename Attachment>
    void add_attachment(const Attachment& info) {
        const auto index = static_cast<uint32_t>(first_planes_.size());
        const uint16_t aspects = aspects_of(info.format);
        const bool may_alias = (info.flags & VK_ATTACHMENT_DESCRIPTION_MAY_ALIAS_BIT) != 0;
        first_planes_.push_back(static_cast<uint32_t>(pass_.planes.size()));
        if (aspects != kStencilAspect)
            pass_.planes.push_back({index, (aspects & kDepthAspect) != 0 ? kDepthAspect : kColorAspect, info.loadOp,
                                    info.storeOp, info.initialLayout, info.finalLayout, may_alias});
        if ((aspects & kStencilAspect) == 0) return;
        const auto* apart = find_chained<VkAttachmentDescriptionStencilLayout>(
            chain_of(info), VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT);
        pass_.planes.push_back({index, kStencilAspect, info.stencilLoadOp, info.stencilStoreOp,
                                apart != nullptr ? apart->stencilInitialLayout : info.initialLayout,
                                apart != nullptr ? apart->stencilFinalLayout : info.finalLayout, may_alias});
    }

    // Visits the planes of an attachment, which may be VK_ATTACHMENT_UNUSED.
    template <typename Visit>
    void for_each_plane(uint32_t attachment, Visit visit) {
        if (attachment >= first_planes_.size()) return;
        for (uint32_t plane = first_planes_[attachment];
             plane < pass_.planes.size() && pass_.planes[plane].attachment == attachment; ++plane)
            visit(plane, pass_.planes[plane]);
    }

    template <typename Reference>
    static Layout layout_of(const Reference& reference, const PassDescription::Plane& plane) {
        const auto* apart = find_chained<VkAttachmentReferenceStencilLayout>(
            chain_of(reference), VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_STENCIL_LAYOUT);
        return apart != nullptr && plane.aspects == kStencilAspect ? apart->stencilLayout : reference.layout;
    }

    template <typename Reference>
    void refer(Subpass& subpass, const Reference& reference, AttachmentRole role, uint32_t slot = 0) {
        for_each_plane(reference.attachment, [&](uint32_t index, PassDescription::Plane& plane) {
            subpass.references.push_back({index, role, slot, layout_of(reference, plane)});
            if (role != AttachmentRole::ShadingRate && role != AttachmentRole::DensityMap) return;
            plane.load = VK_ATTACHMENT_LOAD_OP_NONE_EXT;
            plane.store = VK_ATTACHMENT_STORE_OP_NONE;
        });
    }

    // A plane that is not resolved still changes its layout, and is loaded and stored.
    template <typename Reference>
    void resolve(Subpass& subpass, const Reference& from, const Reference& to, uint16_t aspects) {
        for_each_plane(to.attachment, [&](uint32_t index, const PassDescription::Plane& plane) {
            subpass.references.push_back({index, AttachmentRole::Unresolved, 0, layout_of(to, plane)});
            for_each_plane(from.attachment, [&](uint32_t source, const PassDescription::Plane& sampled) {
                if ((sampled.aspects & plane.aspects & aspects) == 0) return;
                subpass.references.back().role = AttachmentRole::Resolve;
                subpass.references.back().slot = source;
            });
        });
    }

    template <typename Info>
    void add_subpass(const Info& info) {
        Subpass& subpass = pass_.subpasses.emplace_back();
        const auto colors = array_of(info.pColorAttachments, info.colorAttachmentCount);
        for (uint32_t slot = 0; slot < colors.size(); ++slot) {
            refer(subpass, colors[slot], AttachmentRole::Color, slot);
            if (info.pResolveAttachments != nullptr)
                resolve(subpass, colors[slot], info.pResolveAttachments[slot], kColorAspect);
        }
        if (info.pDepthStencilAttachment != nullptr)
            refer(subpass, *info.pDepthStencilAttachment, AttachmentRole::DepthStencil);
        for (const auto& input : array_of(info.pInputAttachments, info.inputAttachmentCount))
            refer(subpass, input, AttachmentRole::Input);
        if constexpr (std::is_same_v<Info, VkSubpassDescription2>) {
            subpass.view_mask = info.viewMask;
            const auto* depth = find_chained<VkSubpassDescriptionDepthStencilResolve>(
                info.pNext, VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE);
            if (depth != nullptr && depth->pDepthStencilResolveAttachment != nullptr &&
                info.pDepthStencilAttachment != nullptr) {
                resolve(subpass, *info.pDepthStencilAttachment, *depth->pDepthStencilResolveAttachment,
                        (depth->depthResolveMode != VK_RESOLVE_MODE_NONE ? kDepthAspect : 0) |
                            (depth->stencilResolveMode != VK_RESOLVE_MODE_NONE ? kStencilAspect : 0));
            }
            const auto* rates = find_chained<VkFragmentShadingRateAttachmentInfoKHR>(
                info.pNext, VK_STRUCTURE_TYPE_FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR);
            if (rates != nullptr && rates->pFragmentShadingRateAttachment != nullptr)
                refer(subpass, *rates->pFragmentShadingRateAttachment, AttachmentRole::ShadingRate);
        }
    }

    template <typename Info>
    void add_dependency(const Info& info) {
        const auto masks_of = [](const auto& each) {
            return BarrierMasks{each.srcStageMask, each.srcAccessMask, each.dstStageMask, each.dstAccessMask};
        };
        const auto* version2 = find_chained<VkMemoryBarrier2>(chain_of(info), VK_STRUCTURE_TYPE_MEMORY_BARRIER_2);
        pass_.dependencies.push_back({info.srcSubpass, info.dstSubpass,
                                      version2 != nullptr ? masks_of(*version2) : masks_of(info), version2 != nullptr,
                                      (info.dependencyFlags & VK_DEPENDENCY_BY_REGION_BIT) != 0});
    }

    PassDescription pass_;
    std::vector<uint32_t> first_planes_;
};

}  // namespace

void after_vkCreateRenderPass(Call& call, VkResult result, const VkRenderPassCreateInfo* info,
                              const VkAllocationCallbacks*, VkRenderPass* handle) {
    if (auto* pass = result == VK_SUCCESS ? call.find<RenderPass>(*handle) : nullptr)
        pass->describe(PassReader().read(*info));
}

void after_vkCreateRenderPass2(Call& call, VkResult result, const VkRenderPassCreateInfo2* info,
                               const VkAllocationCallbacks*, VkRenderPass* handle) {
    if (auto* pass = result == VK_SUCCESS ? call.find<RenderPass>(*handle) : nullptr)
        pass->describe(PassReader().read(*info));
}

void after_vkCreateFramebuffer(Call& call, VkResult result, const VkFramebufferCreateInfo* info,
                               const VkAllocationCallbacks*, VkFramebuffer* handle) {
    auto* framebuffer = result == VK_SUCCESS ? call.find<Framebuffer>(*handle) : nullptr;
    if (framebuffer == nullptr) return;
    framebuffer->layers = info->layers;
    framebuffer->views.clear();
    if ((info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT) != 0) return;
    for (VkImageView view : array_of(info->pAttachments, info->attachmentCount))
        framebuffer->views.emplace_back(call.device().objects.pin<ImageView>(view));
}

}  // namespace fencepost::hooks
