#include "order/pass_transitions.h"

#include "api/layouts.h"

namespace fencepost {
namespace {

std::optional<Layout> layout_in(const PassDescription::Subpass& subpass, uint32_t plane) {
    const auto found = std::ranges::find(subpass.references, plane, &PassDescription::Reference::plane);
    return found != subpass.references.end() ? std::optional(found->layout) : std::nullopt;
}

}  // namespace

std::optional<PassTransition> transition_before(const PassDescription& pass, uint32_t plane, uint32_t subpass) {
    const PassDescription::Plane& described = pass.planes[plane];
    const std::optional<Layout> layout =
        subpass == kExternal ? described.final_layout : layout_in(pass.subpasses[subpass], plane);
    if (!layout) return std::nullopt;
    PassTransition transition{{}, {}, described.initial_layout, *layout, plane, kExternal, subpass};
    for (size_t earlier = std::min<size_t>(subpass, pass.subpasses.size()); earlier-- > described.first_subpass;) {
        const std::optional<Layout> old_layout = layout_in(pass.subpasses[earlier], plane);
        if (!old_layout) continue;
        if (!layouts_match(*old_layout, *layout, described.aspects)) {
            transition.old_layout = *old_layout;
            transition.from = static_cast<uint32_t>(earlier);
            return transition;
        }
        if (subpass == kExternal) return std::nullopt;
        transition.to = static_cast<uint32_t>(earlier);
    }
    if (layouts_match(transition.old_layout, *layout, described.aspects)) return std::nullopt;
    return transition;
}

Group group_of(const PassDescription& pass, const PassTransition& transition) {
    const PassDescription::Plane& plane = pass.planes[transition.plane];
    if (transition.to == kExternal ||
        (plane.first_subpass == plane.last_subpass && plane.store != VK_ATTACHMENT_STORE_OP_NONE))
        return kNoGroup;
    // Planes that the same subpasses use have the same dependencies.
    uint64_t hash = mix(transition.from, static_cast<uint64_t>(transition.new_layout));
    for (uint32_t index = transition.to; index <= plane.last_subpass; ++index) {
        if (pass.subpasses[index].uses(transition.plane)) hash = mix(hash, pass.subpasses[index].group);
    }
    return static_cast<Group>(hash >> 33) + 1;
}

bool implies_dependency(const PassDescription& pass, const PassTransition& transition) {
    return (transition.from == kExternal || transition.to == kExternal) &&
           std::ranges::none_of(pass.dependencies, [&](const PassDescription::SubpassDependency& each) {
               return each.from == transition.from && each.to == transition.to;
           });
}

}  // namespace fencepost
