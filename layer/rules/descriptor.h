#pragma once

#include "objects/descriptors.h"
#include "rules/check.h"

namespace fencepost::rules {

void update_bound_set(Check& check, DescriptorSet& set);

// For a write or copy into a binding that may not change while it is in use. Takes the device lock if it has to.
inline void update_set(Check& check, DescriptorSet& set) {
    if (set.bound && !set.binders.are_all_reset()) update_bound_set(check, set);
}

}  // namespace fencepost::rules
