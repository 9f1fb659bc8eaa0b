#pragma once

#include <string_view>

#include "rules/check.h"

// Applications can be newer than the registry that the layer was built from. generator/newer.xml has the newer commands
// that the layer handles; this decides about the rest, which are only forwarded.
namespace fencepost::hooks {

// What to hand out for a command that the layer has never heard of. Being asked for one means nothing, since loaders
// ask for all that they know, so one that could bind or write memory takes effect when it is first called.
PFN_vkVoidFunction wire_unknown_command(Device& device, std::string_view name, PFN_vkVoidFunction next) noexcept;

// Ends the rules that need to know all that the device reads and writes. `cause` is what the application uses.
void stand_down_memory_rules(rules::Check& check, std::string_view cause);
void stand_down_memory_rules(Device& device, std::string_view cause, std::string_view remark = {}) noexcept;

}  // namespace fencepost::hooks
