#pragma once

#include <vector>

#include "shaders/module.h"

namespace fencepost::shaders {

// What an entry point's functions hold, whether or not that code can run.
struct StaticUse {
    std::vector<Id> variables;  // the global ones that they name, in order of id
    bool has_control_barrier = false;
};

StaticUse find_static_use(Module& module, Id entry_point, Budget& budget);

}  // namespace fencepost::shaders
