// Paths in a log are those of the system that built the program, whichever system reads them.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "findings/finding.h"

namespace fencepost::cli {

// "C:/src/a.cpp"
bool has_drive(std::string_view path);

// "//server/share/a.cpp"
bool is_on_network(std::string_view path);

// Also without the \\?\ that starts a long Windows path.
std::string with_forward_slashes(std::string path);

void for_each_stack(Finding& finding, const std::function<void(std::vector<StackFrame>&)>& visit);

// In the paths of its files and modules.
void use_forward_slashes(Finding& finding);

}  // namespace fencepost::cli
