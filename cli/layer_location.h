#pragma once

#include <memory>
#include <string>

#include "platform/loader.h"

namespace fencepost::cli {

// The layer in the tree that this program is installed in. Throws if there is none.
InstalledLayer find_layer();

// Has the children of this process load the layer, for as long as the result lives.
[[nodiscard]] std::unique_ptr<RunRegistration> enable_layer();

// Puts `entry` first in a variable's list. An entry that the user has put there already keeps its place.
void prepend(const char* name, const std::string& entry, const char* separator = list_separator(),
             const char* if_unset = "");

}  // namespace fencepost::cli
