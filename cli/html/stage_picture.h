#pragma once

#include <string>
#include <string_view>

#include "findings/finding.h"

namespace fencepost::cli {

// A figure of the two accesses of a barrier hazard and the barriers between, with a column for each stage. Nothing for
// other findings.
std::string stage_picture(std::string_view rule, const Finding& finding);

}  // namespace fencepost::cli
