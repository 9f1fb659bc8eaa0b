#pragma once

#include <vector>

#include "shaders/module.h"

namespace fencepost::shaders {

// The global variables that an entry point's functions name, whether or not that code can run. In order of id.
std::vector<Id> statically_used_variables(Module& module, Id entry_point, Budget& budget);

}  // namespace fencepost::shaders
