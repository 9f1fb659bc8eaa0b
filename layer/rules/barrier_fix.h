#pragma once

#include "rules/barrier_blame.h"

// Words the barrier that would end a hazard.
namespace fencepost::rules {

// COMPUTE_SHADER, or TRANSFER for COPY if not `version2`.
std::vector<std::string> stage_names(Stages stages, bool version2);
// SHADER_STORAGE_WRITE, or SHADER_WRITE.
std::string describe_access_bits(VkAccessFlags2 access, bool version2);

// All four masks of an existing barrier.
struct MaskFields {
    std::string sentence;
    std::string assignments;
};
MaskFields mask_fields(const BarrierMasks& masks, bool version2);

// What is wrong with the dependency, as the detail of its side.
std::string describe_faults(const Check& check, const Culprit& culprit);

// Sets `fix` and `fix_code`. The roles are those of the finding's first two sides.
void write_fix(const Check& check, const DeviceAccess& later, const Conflict& conflict, const Blame& blame,
               std::string_view earlier_role, std::string_view later_role, Finding& finding);

}  // namespace fencepost::rules
