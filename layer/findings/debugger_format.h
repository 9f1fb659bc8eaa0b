#pragma once

#include <string>
#include <string_view>

#include "findings/finding.h"

namespace fencepost {

// The text report, after a line for each side that starts `file(line):`, which Visual Studio opens at a click.
std::string format_for_debugger(std::string_view rule, const Finding& finding);

}  // namespace fencepost
