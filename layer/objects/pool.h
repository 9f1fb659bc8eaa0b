#pragma once

#include <vector>

#include "objects/object.h"

namespace fencepost {

// A command pool or descriptor pool.
struct Pool : Object {
    // Not a part of `recycle`, which runs under a registry shard's lock: the pool's lock comes before that one.
    void forget_children() {
        const Locked locked(lock);
        children.clear();
        sweep_at = 0;
    }

    // Freed children are swept out now and then, so that freeing one costs the pool nothing.
    void adopt_locked(Object& child) {
        if (children.size() >= sweep_at) {
            std::erase_if(children, [](const Ref<>& each) { return !each.alive(); });
            sweep_at = 2 * children.size() + 16;
        }
        children.emplace_back(&child);
    }

    Lock lock;  // guards what follows, even while the application races on the pool
    std::vector<Ref<>> children;
    size_t sweep_at = 0;
};

}  // namespace fencepost
