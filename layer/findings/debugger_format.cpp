#include "findings/debugger_format.h"

#include <fmt/format.h>

#include <algorithm>

#include "findings/rule_table.h"
#include "findings/strings.h"
#include "findings/text_format.h"

namespace fencepost {
namespace {

std::string link_to(const Side* side, std::string_view text) {
    const StackFrame* site = side != nullptr ? line_to_change(*side) : nullptr;
    if (site == nullptr || site->file.empty()) return {};
    std::string file = printable(site->file);
    std::ranges::replace(file, '/', '\\');
    return fmt::format("{}({}): {}\n", file, site->line, text);
}

}  // namespace

std::string format_for_debugger(std::string_view rule, const Finding& finding) {
    std::string links = link_to(leading_side(finding), fmt::format("{} {}: {}", severity_name(finding.severity), rule,
                                                                   printable(finding.message)));
    for (const Side& side : finding.sides)
        links += link_to(&side, printable(side.role) + ": " + describe_operation(side));
    return links + format_finding(rule, finding);
}

}  // namespace fencepost
