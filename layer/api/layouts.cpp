#include "api/layouts.h"

#include <vulkan/vk_enum_string_helper.h>

namespace fencepost {
namespace {

constexpr Layout kAttachment = VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL;
constexpr Layout kReadOnly = VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL;

Layout meaning_of(Layout layout, bool stencil) {
    switch (layout) {
        case VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL:
        case VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL:
        case VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_OPTIMAL:
        case VK_IMAGE_LAYOUT_STENCIL_ATTACHMENT_OPTIMAL:
            return kAttachment;
        case VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL:
        case VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL:
        case VK_IMAGE_LAYOUT_STENCIL_READ_ONLY_OPTIMAL:
            return kReadOnly;
        case VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL:
            return stencil ? kAttachment : kReadOnly;
        case VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL:
            return stencil ? kReadOnly : kAttachment;
        default:
            return layout;
    }
}

}  // namespace

bool layouts_mean_the_same(Layout first, Layout second, uint16_t aspects) {
    if (std::min(first, second) == VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL && std::max(first, second) == kReadOnly)
        return true;
    const auto agree = [&](bool stencil) { return meaning_of(first, stencil) == meaning_of(second, stencil); };
    return ((aspects & kStencilAspect) == 0 || agree(true)) && ((aspects & ~kStencilAspect) == 0 || agree(false));
}

uint16_t aspects_of(VkFormat format) {
    if (format == VK_FORMAT_UNDEFINED) return 0;
    if (format == VK_FORMAT_S8_UINT) return kStencilAspect;
    if (format >= VK_FORMAT_D16_UNORM && format <= VK_FORMAT_D32_SFLOAT) return kDepthAspect;
    if (format >= VK_FORMAT_D16_UNORM_S8_UINT && format <= VK_FORMAT_D32_SFLOAT_S8_UINT)
        return kDepthAspect | kStencilAspect;
    if (format <= VK_FORMAT_ASTC_12x12_SRGB_BLOCK) return kColorAspect;
    const std::string_view name = string_VkFormat(format);
    if (name.find("3PLANE") != name.npos) return kPlaneAspects;
    if (name.find("2PLANE") != name.npos) return VK_IMAGE_ASPECT_PLANE_0_BIT | VK_IMAGE_ASPECT_PLANE_1_BIT;
    return name.starts_with("VK_FORMAT_") ? kColorAspect : 0;
}

}  // namespace fencepost
