#include "objects/render_pass.h"

namespace fencepost {

void PassDescription::complete() {
    uint64_t hash = 0;
    for (SubpassDependency& each : dependencies) {
        each.scopes = Dependency(each.masks);
        for (const uint64_t value :
             {uint64_t{each.from} << 32 | each.to, each.masks.source_stages, each.masks.source_access,
              each.masks.destination_stages, each.masks.destination_access})
            hash = mix(hash, value);
    }
    for (uint32_t index = 0; index < subpasses.size(); ++index) {
        Subpass& subpass = subpasses[index];
        // Passes with equal dependencies treat their accesses alike, so they share groups.
        subpass.group = static_cast<Group>(mix(hash, index) >> 33) + 1;
        all_views |= subpass.view_mask;
        for (const Reference& reference : subpass.references) {
            Plane& plane = planes[reference.plane];
            plane.first_subpass = std::min(plane.first_subpass, index);
            plane.last_subpass = index;
        }
    }
}

}  // namespace fencepost
