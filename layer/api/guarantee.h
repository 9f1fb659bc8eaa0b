#pragma once

#include "api/access_type.h"
#include "api/clock.h"

namespace fencepost {

// Tells apart the accesses that a dependency can be limited to: those of one subpass of any instance of a render pass,
// or the acquires of one swapchain image.
using Group = uint32_t;
constexpr Group kNoGroup = 0;
constexpr Group kEveryGroup = ~0U;  // of an access whose group is not known

// What a dependency, with all that has chained to it since, promises to the commands that come next on one lane.
struct Guarantee {
    // It is about the work of `lane` from `from` to `until` in the stages `sources`...
    uint32_t lane = 0;
    Group group = kNoGroup;  // if it is limited to one
    Tick from = 0;
    Tick until = 0;
    Stages sources = 0;
    AccessSet available;  // ...of whose writes these are available.

    Stages reach = 0;   // Later commands follow that work in these stages,
    Stages chain = 0;   // later dependencies can chain to it through these,
    AccessSet visible;  // and its available writes are visible to these accesses.
};

}  // namespace fencepost
