#pragma once

#include <string_view>

#include "rules/check.h"

// Applications can be newer than the registry that the layer was built from. generator/newer.xml has the newer commands
// that the layer handles; this decides about the rest, which are only forwarded.
namespace fencepost::hooks {

// The application has obtained a command that the layer has never heard of.
void meet_unknown_command(Device& device, std::string_view name);

// Ends the rules that need to know all that the device reads and writes. `cause` is what the application uses.
void stand_down_memory_rules(rules::Check& check, std::string_view cause);
void stand_down_memory_rules(Device& device, std::string_view cause, std::string_view remark = {}) noexcept;

}  // namespace fencepost::hooks
