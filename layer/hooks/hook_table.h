#pragma once

#include <span>

#include "api/api.h"

namespace fencepost::hooks {

struct KnownCommand {
    const char* name;
    Command command;  // None if the layer has no hook for it
    bool device_level;
    PFN_vkVoidFunction hook;
};

// Every command in the registry that the layer was built from, by name.
std::span<const KnownCommand> known_commands();

}  // namespace fencepost::hooks
