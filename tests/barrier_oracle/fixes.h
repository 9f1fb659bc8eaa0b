#pragma once

#include "barrier_oracle/runner.h"

namespace fencepost::barrier_oracle {

// The program with a finding's fix applied. There are several if the blamed command has several barriers, or the
// program several semaphores, and none if the fix cannot be read. They are not settled.
std::vector<Program> apply_fix(const Program& program, const Finding& finding);

// The four masks that the fix gives.
std::optional<Dependency> read_masks(const Program& program, const Finding& finding);

}  // namespace fencepost::barrier_oracle
