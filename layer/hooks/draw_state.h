#pragma once

#include "api/api.h"
#include "hooks/chain.h"
#include "objects/draw_state.h"

// What pipelines and the vkCmdSet commands both need in order to make draw_state bits.
namespace fencepost::hooks {

constexpr uint64_t bit_if(VkBool32 condition, uint64_t bit) { return condition != VK_FALSE ? bit : 0; }
constexpr bool compares(VkCompareOp operation) {
    return operation != VK_COMPARE_OP_ALWAYS && operation != VK_COMPARE_OP_NEVER;
}
constexpr bool changes_stencil(VkStencilOp fail, VkStencilOp pass, VkStencilOp depth_fail) {
    return fail != VK_STENCIL_OP_KEEP || pass != VK_STENCIL_OP_KEEP || depth_fail != VK_STENCIL_OP_KEEP;
}

// Whether some colour attachment takes another location than its index.
inline bool remaps_colors(const VkRenderingAttachmentLocationInfoKHR* info) {
    if (info == nullptr) return false;
    const auto locations = array_of(info->pColorAttachmentLocations, info->colorAttachmentCount);
    for (uint32_t slot = 0; slot < locations.size(); ++slot) {
        if (locations[slot] != slot) return true;
    }
    return false;
}
inline bool chain_remaps_colors(const void* chain) {
    return remaps_colors(
        find_chained<VkRenderingAttachmentLocationInfoKHR>(chain, newer::kRenderingAttachmentLocationInfo));
}

}  // namespace fencepost::hooks
