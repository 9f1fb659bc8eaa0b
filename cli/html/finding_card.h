#pragma once

#include <set>
#include <string>

#include "merged_log.h"
#include "source_tree.h"

namespace fencepost::cli {

// The id of a finding's element. It stays the same from one report to the next.
std::string anchor_of(const MergedFinding& merged);

// Writes findings as HTML, and keeps track of the source files that it could not quote.
class FindingCards {
  public:
    FindingCards(const SourceTree& sources, bool names_logs) : sources_(sources), names_logs_(names_logs) {}

    // `sibling` is another finding about the same calls, if there is one.
    std::string card(const MergedFinding& merged, const MergedFinding* sibling, bool open);

    // "/src/pass.cpp is not a source file under the source root"
    const std::set<std::string>& sources_left_out() const { return sources_left_out_; }

  private:
    std::string stack_html(const std::vector<StackFrame>& stack);
    std::string threads_html(const Finding& finding);
    std::string sides_html(const MergedFinding& merged);
    std::string describe_runs(const MergedFinding& merged) const;
    std::string facts_html(const MergedFinding& merged) const;

    const SourceTree& sources_;
    bool names_logs_;
    std::set<std::string> sources_left_out_;
};

}  // namespace fencepost::cli
