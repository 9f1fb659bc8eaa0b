#pragma once

#include "objects/descriptors.h"
#include "rules/check.h"

// Both need the device lock.
namespace fencepost::rules {

// Returns whether pending work uses the set.
bool check_set_update(Check& check, DescriptorSet& set);
// `at` is the last use of that entry of a table.
void check_entry_update(Check& check, DescriptorSet& set, uint32_t index, Point at);

}  // namespace fencepost::rules
