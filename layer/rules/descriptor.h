#pragma once

#include "objects/descriptors.h"
#include "rules/check.h"

// Both take the device lock if they have to.
namespace fencepost::rules {

// For a write or copy into a binding that may not change while it is in use.
void update_set(Check& check, DescriptorSet& set);
// For one into a binding that may, as long as no pending work uses that very descriptor.
void update_table_entry(Check& check, DescriptorSet& set, uint32_t index);

}  // namespace fencepost::rules
