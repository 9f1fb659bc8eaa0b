#pragma once

#include "api/api.h"

namespace fencepost {

// A VkImageLayout, which may be newer than the headers.
using Layout = int32_t;

constexpr Layout kUndefinedLayout = VK_IMAGE_LAYOUT_UNDEFINED;
// For an access that names none, and for an image whose layout is not known.
constexpr Layout kAnyLayout = -1;

constexpr uint16_t kColorAspect = VK_IMAGE_ASPECT_COLOR_BIT;
constexpr uint16_t kDepthAspect = VK_IMAGE_ASPECT_DEPTH_BIT;
constexpr uint16_t kStencilAspect = VK_IMAGE_ASPECT_STENCIL_BIT;
constexpr uint16_t kPlaneAspects =
    VK_IMAGE_ASPECT_PLANE_0_BIT | VK_IMAGE_ASPECT_PLANE_1_BIT | VK_IMAGE_ASPECT_PLANE_2_BIT;

// Several layouts have one meaning for some aspect, as DEPTH_ATTACHMENT_OPTIMAL and ATTACHMENT_OPTIMAL do.
bool layouts_mean_the_same(Layout first, Layout second, uint16_t aspects);
inline bool layouts_match(Layout first, Layout second, uint16_t aspects) {
    return first == second || first == kAnyLayout || second == kAnyLayout ||
           layouts_mean_the_same(first, second, aspects);
}

// A multi-planar format has its planes in place of colour. 0 for a format that is not known.
uint16_t aspects_of(VkFormat format);

// The layouts in which shaders can read an attachment while it is drawn to.
inline bool allows_feedback(Layout layout) {
    return layout == VK_IMAGE_LAYOUT_GENERAL || layout == VK_IMAGE_LAYOUT_ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT ||
           layout == newer::kLocalReadLayout;
}

}  // namespace fencepost
