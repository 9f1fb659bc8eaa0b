#pragma once

#include "objects/descriptors.h"
#include "rules/check.h"

// The host changes what recorded or pending work may depend on. Each takes the device lock only if it has to.
namespace fencepost::engine {

// For a write or copy into a binding that may not change while it is in use.
void update_set(rules::Check& check, DescriptorSet& set);
// For one into a binding that may, as long as no pending work uses that very descriptor.
void update_table_entry(rules::Check& check, DescriptorSet& set, uint32_t index);

// For a secondary that is being recorded into `primary`.
void take_secondary(rules::Check& check, const Recording& primary, Recording& secondary);

// Empties a command buffer that is begun, reset or freed, itself or with its pool. Returns whether it was pending;
// `report` says whether that makes a finding. The caller has claimed the pool.
bool clear_command_buffer(rules::Check& check, CommandBuffer& command_buffer, bool report = true);

}  // namespace fencepost::engine
