#pragma once

#include <string>

#include "merged_log.h"
#include "source_tree.h"

namespace fencepost::cli {

// One page that loads nothing else.
std::string html_report(const MergedLog& log, const SourceTree& sources);

}  // namespace fencepost::cli
