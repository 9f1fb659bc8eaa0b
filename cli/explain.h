#pragma once

#include <string>
#include <string_view>

namespace fencepost::cli {

// One rule in full; or a list, for a family, a VUID that several cite or an empty `name`. Throws if `name` matches no
// rule.
std::string explain(std::string_view name);

// The text of docs/rules.md.
std::string rules_as_markdown();

}  // namespace fencepost::cli
