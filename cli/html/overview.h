#pragma once

#include <set>
#include <string>
#include <vector>

#include "merged_log.h"

namespace fencepost::cli {

struct RuleGroup {
    std::string rule;
    std::vector<const MergedFinding*> findings;  // worst first
};

// The id of a rule's section.
std::string anchor_of(const RuleGroup& group);

// The top of the page: the verdict, where to start, the rules that fired, and what was not checked or not shown.
std::string overview_html(const MergedLog& log, const std::vector<RuleGroup>& groups,
                          const std::set<std::string>& sources_left_out);

}  // namespace fencepost::cli
