#include "objects/resources.h"

namespace fencepost {

void Placements::add(ByteRange bytes, Resource& resource) {
    const Locked locked(lock_);
    map_.sweep([](const Placement& each) { return !each.resource.alive(); });
    map_.insert({{.span = bytes}, &resource});
}

void Resource::open(Route route) {
    if (has(route) || routes.fetch_or(1U << static_cast<int>(route)) != 0) return;
    if (Memory* bound = memory()) bound->reachable.add(bytes_in_memory(), *this);
}

void Image::open_edges(Region& region) const {
    const auto open_axis = [&](auto& axis, uint32_t size) {
        const uint32_t edge = std::max(size >> region.mips.begin % 32, 1U);
        if (axis.end >= edge) axis.end = axis.begin < edge ? axis.kMost : 0;
    };
    open_axis(region.x, extent.width);
    open_axis(region.y, extent.height);
    open_axis(region.z, extent.depth);
}

}  // namespace fencepost
