#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "findings/config_lines.h"
#include "findings/finding.h"
#include "findings/rule_table.h"

namespace fencepost {

// One line of a suppressions file. A finding must meet all of its conditions.
struct Suppression {
    std::string text;
    size_t line = 0;
    RuleSet rules;
    std::vector<std::string> objects;
    std::vector<std::string> functions;
    std::vector<std::string> modules;
    std::array<std::vector<std::string>, 2> functions_by_side;  // for the first side and the second

    bool needs_stacks() const {
        return !functions.empty() || !modules.empty() || !functions_by_side[0].empty() || !functions_by_side[1].empty();
    }
    bool matches(const Finding& finding) const;
};

// A line that is not understood suppresses nothing and adds one message to `problems`.
std::vector<Suppression> parse_suppressions(const ConfigFile& file, const std::string& path,
                                            std::vector<std::string>& problems);

}  // namespace fencepost
