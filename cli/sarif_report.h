#pragma once

#include <string>

#include "merged_log.h"
#include "source_tree.h"

namespace fencepost::cli {

// SARIF 2.1.0, with paths relative to the source root.
std::string sarif_report(const MergedLog& log, const SourceTree& sources);

}  // namespace fencepost::cli
