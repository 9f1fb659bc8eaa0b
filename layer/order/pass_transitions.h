#pragma once

#include "record/summary.h"

// What a render pass's description says about its automatic layout transitions.
namespace fencepost {

inline constexpr uint32_t kExternal = VK_SUBPASS_EXTERNAL;

// The transition that has put a plane in the layout that it has in a subpass, or after the pass. It names no image.
std::optional<PassTransition> transition_before(const PassDescription& pass, uint32_t plane, uint32_t subpass);

// A dependency into a subpass orders a transition before that subpass alone, and finds it by this group. There is none
// for a transition that no other subpass can meet: a final one, or one that the same subpass's store writes over.
Group group_of(const PassDescription& pass, const PassTransition& transition);

// Whether the pass has an implied dependency around the transition.
bool implies_dependency(const PassDescription& pass, const PassTransition& transition);

}  // namespace fencepost
