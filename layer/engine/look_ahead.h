#pragma once

#include "objects/descriptors.h"
#include "platform/compiler.h"
#include "record/summary.h"

namespace fencepost::engine {

// A large table reaches more objects than the processor's caches hold, each through a descriptor and a view. This
// fetches one link of that chain for each of three later reads, so that their misses overlap.
inline void look_ahead(const TableRead& read, const std::vector<TableRead>& all) {
    constexpr ptrdiff_t kReadsPerLink = 4;
    if (all.data() + all.size() - &read <= 3 * kReadsPerLink) return;
    const auto descriptor_at = [&](ptrdiff_t links) {
        const TableRead& later = (&read)[links * kReadsPerLink];
        return later.set.alive() ? later.set.object->stored_at(later.index) : nullptr;
    };
    const auto target_at = [&](ptrdiff_t links) {
        const StoredDescriptor* stored = descriptor_at(links);
        return stored != nullptr ? stored->target().object : nullptr;
    };
    FENCEPOST_PREFETCH(descriptor_at(3));
    if (const Object* target = target_at(2)) {
        FENCEPOST_PREFETCH(target);
        FENCEPOST_PREFETCH(target + 1);  // what a view or a buffer adds to an object
    }
    const Object* view = target_at(1);
    if (view == nullptr || !is_view(view->type)) return;
    if (const auto* resource = static_cast<const Resource*>(static_cast<const View*>(view)->resource.get().object)) {
        FENCEPOST_PREFETCH(resource);
        FENCEPOST_PREFETCH(&resource->backing);
        FENCEPOST_PREFETCH(&resource->quiet);
    }
}

}  // namespace fencepost::engine
