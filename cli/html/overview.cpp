#include "html/overview.h"

#include <fmt/format.h>

#include "findings/rule_table.h"
#include "findings/text_format.h"
#include "html/finding_card.h"
#include "html/markup.h"

namespace fencepost::cli {
namespace {

constexpr size_t kListLimit = 20;

std::string item(const std::string& text) { return text.empty() ? "" : "<li>" + escape(text) + "</li>"; }

std::string link_to(const MergedFinding& merged) {
    return fmt::format(R"(<a href="#{}">{}</a>)", anchor_of(merged),
                       escape(merged.finding.message.empty() ? merged.rule : merged.finding.message));
}

std::string list_html(const std::vector<std::string>& items) {
    std::string html;
    for (size_t index = 0; index < items.size() && index < kListLimit; ++index) html += items[index];
    if (items.size() > kListLimit) html += item(fmt::format("and {} more", items.size() - kListLimit));
    return "<ul>" + html + "</ul>";
}

std::string verdict_html(const MergedLog& log, const RunSummary& summary) {
    const std::string gaps = log.gaps();
    const char* style = summary.errors > 0 ? "error" : summary.warnings > 0 || !gaps.empty() ? "warning" : "clean";
    const std::string applications = join(log.applications(), ", ");
    return fmt::format(R"(<p id="summary" class="{}">{}</p>{})", style, escape(describe_summary(summary, false, gaps)),
                       log.runs() == 0 ? ""
                                       : paragraph("minor", count_of(log.runs(), "run") +
                                                                (applications.empty() ? "" : " of " + applications)));
}

std::string start_html(const std::vector<RuleGroup>& groups) {
    if (groups.empty() || groups.front().findings.front()->finding.severity == Severity::Note) return {};
    const MergedFinding& first = *groups.front().findings.front();
    const bool has_more = groups.size() > 1 || groups.front().findings.size() > 1;
    return fmt::format(
        R"(<section id="start"><h2>Start here</h2><p>{}</p>{}</section>)", link_to(first),
        paragraph("minor", has_more ? fmt::format("It is the first {}. Later findings are often its consequences.",
                                                  severity_name(first.finding.severity))
                                    : ""));
}

std::string rules_html(const std::vector<RuleGroup>& groups) {
    std::string rows;
    for (const RuleGroup& group : groups) {
        uint64_t times = 0;
        for (const MergedFinding* merged : group.findings) times += merged->count;
        const RuleInfo* info = find_rule(group.rule);
        rows += fmt::format(
            R"(<tr class="{0}"><td><span class="badge">{0}</span></td><th scope="row"><a href="#{1}"><code>{2}</code></a> )"
            R"(<span class="minor">{3}</span></th><td class="number">{4}</td><td class="number">{5}</td></tr>)",
            severity_name(group.findings.front()->finding.severity), anchor_of(group), escape(group.rule, kNameLimit),
            info != nullptr ? escape(info->title) : "", group.findings.size(), times);
    }
    if (rows.empty()) return {};
    return R"(<section id="rules"><h2>Rules that fired</h2><table><tr><td></td><th scope="col">rule</th>)"
           R"(<th scope="col" class="number">findings</th><th scope="col" class="number">times seen</th></tr>)" +
           rows + "</table></section>";
}

std::string unchecked_html(const MergedLog& log, const RunSummary& summary) {
    const Activity& activity = summary.activity;
    std::vector<std::string> items;
    if (const std::string gaps = log.gaps(); !gaps.empty()) {
        items.push_back(item("The log is incomplete: " + gaps + ". Findings may be missing, and counts are too low."));
    }
    if (const std::string coverage = describe_coverage(activity);
        activity.commands_coarse + activity.commands_unjudged > 0) {
        std::vector<std::string> reasons;
        reasons.reserve(activity.reasons.size());
        for (const auto& reason : activity.reasons)
            reasons.push_back(item(fmt::format("{}: {}", reason.commands, reason.text)));
        items.push_back(fmt::format("<li>The layer {}.{}</li>", coverage, list_html(reasons)));
    }
    if (activity.mapped_submits_checked < activity.mapped_submits) {
        items.push_back(item(fmt::format("Mapped memory was checked in only {} of {}.", activity.mapped_submits_checked,
                                         count_of(activity.mapped_submits, "submit"))));
    }
    if (activity.mapped_bytes_checked < activity.mapped_bytes) {
        items.push_back(item(fmt::format("Only {} of {} mapped bytes were compared.", activity.mapped_bytes_checked,
                                         activity.mapped_bytes)));
    }
    if (activity.mapped_bytes_exempt > 0) {
        items.push_back(
            item("The check for host writes left out " + count_of(activity.mapped_bytes_exempt, "mapped byte") + '.'));
    }
    uint64_t suppressed = 0;
    for (const SuppressionCount& suppression : summary.suppressions) suppressed += suppression.count;
    if (suppressed > 0) {
        items.push_back(
            fmt::format(R"(<li><a href="#suppressed">Suppressions</a> hid {}.</li>)", count_of(suppressed, "finding")));
    }
    for (const MergedFinding* merged : log.findings()) {
        if (merged->rule == rule_info(Rule::LayerLimit).id) items.push_back("<li>" + link_to(*merged) + "</li>");
    }
    const std::string coverage = describe_coverage(activity);
    return R"(<section id="unchecked"><h2>What was not checked</h2>)" +
           (items.empty()
                ? paragraph("minor", coverage.empty() ? "The layer reported no skipped check."
                                                      : "The layer " + coverage + ", and reported no skipped check.")
                : list_html(items)) +
           "</section>";
}

std::string sources_html(const std::set<std::string>& left_out) {
    if (left_out.empty()) return {};
    std::vector<std::string> items;
    items.reserve(left_out.size());
    for (const std::string& text : left_out) items.push_back(item(text));
    return fmt::format(R"(<details id="left-out"><summary>Source lines of {} are left out. Pass the checkout as )"
                       "<code>--source-root</code> to show them.</summary>{}</details>",
                       count_of(left_out.size(), "file"), list_html(items));
}

}  // namespace

std::string anchor_of(const RuleGroup& group) { return fmt::format("r{:016x}", stable_hash(group.rule)); }

std::string overview_html(const MergedLog& log, const std::vector<RuleGroup>& groups,
                          const std::set<std::string>& sources_left_out) {
    const RunSummary summary = log.summary();
    return R"(<header id="overview"><h1>Fencepost report</h1>)" + verdict_html(log, summary) +
           paragraph("", groups.empty() && log.gaps().empty() ? "No findings." : "") + start_html(groups) +
           unchecked_html(log, summary) + rules_html(groups) + sources_html(sources_left_out) + "</header>\n";
}

}  // namespace fencepost::cli
