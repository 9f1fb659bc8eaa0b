#pragma once

#include <string>
#include <string_view>

#include "findings/finding.h"

namespace fencepost::cli {

// A figure of the threads and queues of a finding, or nothing if it names no call.
std::string lane_picture(std::string_view rule, const Finding& finding);

}  // namespace fencepost::cli
