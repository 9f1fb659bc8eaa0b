#include "html/html_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "findings/rule_table.h"
#include "findings/text_format.h"
#include "html/drawing.h"
#include "html/finding_card.h"
#include "html/markup.h"
#include "html/overview.h"
#include "page_assets.h"

namespace fencepost::cli {
namespace {

constexpr size_t kFindingsOpenAtFirst = 20;
constexpr size_t kThreadColumnLimit = 64;

// Worst first.
std::vector<RuleGroup> group_by_rule(const MergedLog& log) {
    std::vector<RuleGroup> groups;
    std::map<std::string, size_t> indices;
    for (const MergedFinding* merged : log.findings()) {
        const auto [index, is_new] = indices.try_emplace(merged->rule, groups.size());
        if (is_new) groups.push_back({merged->rule});
        groups[index->second].findings.push_back(merged);
    }
    return groups;
}

// One mistake in a wrapper is found once for each caller, and reads as one.
std::string same_calls_html(std::span<const MergedFinding* const> findings, FindingCards& cards, bool open) {
    if (findings.size() == 1) return cards.card(*findings[0], nullptr, open);
    std::string html = paragraph("minor", fmt::format("The same calls, reached in {} ways", findings.size())) +
                       cards.card(*findings[0], findings[1], open);
    for (const MergedFinding* merged : findings.subspan(1)) html += cards.card(*merged, findings[0], false);
    return R"(<div class="same-calls">)" + html + "</div>";
}

std::string findings_html(const std::vector<RuleGroup>& groups, FindingCards& cards) {
    if (groups.empty()) return {};
    std::string options;
    std::string sections;
    size_t shown = 0;
    for (const RuleGroup& group : groups) {
        const RuleInfo* info = find_rule(group.rule);
        const std::string id = escape(group.rule, kNameLimit);
        options += fmt::format(R"(<option value="{0}">{0}</option>)", id);
        sections += fmt::format(R"(<section class="rule" id="{0}" data-rule="{1}"><h2><code>{1}</code> {2}</h2>)",
                                anchor_of(group), id, info != nullptr ? escape(info->title) : "");
        for (auto first = group.findings.begin(); first != group.findings.end();) {
            const auto end = std::find_if(first, group.findings.end(),
                                          [&](const auto* each) { return each->group != (*first)->group; });
            sections += same_calls_html({first, end}, cards, shown++ < kFindingsOpenAtFirst);
            first = end;
        }
        sections += "</section>";
    }
    std::string boxes;
    for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
        boxes +=
            fmt::format(R"(<label><input type="checkbox" name="{0}" checked> {0}s</label>)", severity_name(severity));
    }
    return fmt::format(
        R"(<form id="filter" autocomplete="off"><input type="search" name="text" placeholder="Filter by name, thread, file…" aria-label="Filter">)"
        R"(<select name="rule" aria-label="Rule"><option value="">all rules</option>{}</select>{}<output></output></form>)"
        "\n{}",
        options, boxes, sections);
}

std::string ownership_html(const MergedLog& log) {
    if (log.usage().empty()) return {};
    std::set<std::string> threads;
    bool is_cut = log.usage_is_cut();
    for (const auto& [key, usage] : log.usage()) {
        for (const std::string& thread : usage.threads) {
            if (threads.size() < kThreadColumnLimit) threads.insert(thread);
            is_cut |= !threads.contains(thread);
        }
    }
    std::string table = "<tr><td></td>";
    for (const std::string& thread : threads) table += R"(<th scope="col">)" + escape(thread) + "</th>";
    table += R"(<th scope="col">handovers</th></tr>)";
    for (const auto& [key, usage] : log.usage()) {
        table += fmt::format(R"(<tr class="{}"><th scope="row">{}</th>)",
                             usage.threads.size() > 1 || usage.handovers > 0 ? "shared" : "owned",
                             escape(describe_object(usage.object)));
        for (const std::string& thread : threads)
            table += usage.threads.contains(thread) ? R"(<td class="used">●</td>)" : "<td></td>";
        table += fmt::format("<td>{}</td></tr>\n", usage.handovers);
    }
    return fmt::format(
        R"(<section id="ownership"><h2>Which threads used each pool and queue</h2><p class="minor">A shaded row passed )"
        R"(between threads, which is legal if they took turns.{}</p><div class="scroll"><table>{}</table></div></section>)",
        is_cut ? " The log has more rows or threads than fit here." : "", table);
}

std::string suppressions_html(const RunSummary& summary) {
    std::string rows;
    for (const SuppressionCount& suppression : summary.suppressions) {
        rows +=
            fmt::format("<tr><th><code>{}</code></th><td>{}</td></tr>", escape(suppression.pattern), suppression.count);
    }
    return rows.empty() ? "" : R"(<section id="suppressed"><h2>Suppressed</h2><table>)" + rows + "</table></section>";
}

}  // namespace

std::string html_report(const MergedLog& log, const SourceTree& sources) {
    const std::vector<RuleGroup> groups = group_by_rule(log);
    FindingCards cards(sources, log.logs() > 1);
    const std::string findings = findings_html(groups, cards);
    return fmt::format(
        R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Fencepost report</title><style>{}</style></head>
<body>{}{}<main>{}
{}{}</main><script>{}</script></body></html>
)",
        kPageStyle, drawing_definitions(), overview_html(log, groups, cards.sources_left_out()), findings,
        ownership_html(log), suppressions_html(log.summary()), kPageScript);
}

}  // namespace fencepost::cli
