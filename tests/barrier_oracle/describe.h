#pragma once

#include <string>

#include "barrier_oracle/oracle.h"

// Programs and hazards as text. Commands are "#id", as their debug labels are.
namespace fencepost::barrier_oracle {

std::string_view name_of(Role role);
std::string describe(const Program& program);
std::string describe(const Program& program, const Hazard& hazard);

}  // namespace fencepost::barrier_oracle
