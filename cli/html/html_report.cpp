#include "html/html_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "findings/rule_table.h"
#include "findings/text_format.h"
#include "html/lane_picture.h"
#include "html/markup.h"
#include "page_assets.h"

namespace fencepost::cli {
namespace {

constexpr size_t kFindingsOpenAtFirst = 20;
constexpr size_t kThreadColumnLimit = 64;

std::string paragraph(std::string_view style, std::string_view text) {
    return text.empty() ? "" : fmt::format(R"(<p class="{}">{}</p>)", style, escape(text));
}

std::string source_excerpt(const StackFrame& frame, const SourceTree& sources) {
    std::vector<SourceLine> lines = sources.excerpt(frame);
    size_t indent = std::string::npos;
    for (SourceLine& line : lines) {
        for (size_t tab = 0; (tab = line.text.find('\t', tab)) != std::string::npos;) line.text.replace(tab, 1, "    ");
        indent = std::min(indent, line.text.find_first_not_of(' '));
    }
    std::string html;
    for (const SourceLine& line : lines) {
        html += fmt::format(R"(<span class="row{}"><b>{}</b>{}</span>)", line.number == frame.line ? " hit" : "",
                            line.number, escape(line.text.substr(std::min(indent, line.text.size()))));
    }
    return html.empty() ? "" : R"(<pre class="source">)" + html + "</pre>";
}

// The call site's source is shown, and since one in a header is mostly a wrapper, that of the first caller outside
// headers too. The other frames open on a click.
std::string stack_html(const Side& side, const SourceTree& sources) {
    const StackFrame* site = call_site(side);
    const auto outside_headers = std::find_if(side.stack.begin(), side.stack.end(), [](const StackFrame& frame) {
        return !is_plumbing(frame) && !wildcard_match("*.h", frame.file) && !wildcard_match("*.hpp", frame.file);
    });
    std::string html;
    for (const StackFrame& frame : side.stack) {
        if (&frame != site && is_plumbing(frame)) continue;
        const std::string name = fmt::format(R"(<span title="{}">{}</span> <span class="minor">{}</span>)",
                                             escape(frame.file.empty() ? frame.module : frame.file),
                                             escape(describe_location(frame)), escape(describe_function(frame)));
        const std::string excerpt = source_excerpt(frame, sources);
        html += excerpt.empty()
                    ? R"(<div class="frame">)" + name + "</div>"
                    : fmt::format(R"(<details class="frame"{}><summary>{}</summary>{}</details>)",
                                  &frame == site || &frame == std::to_address(outside_headers) ? " open" : "", name,
                                  excerpt);
    }
    return html;
}

std::string sides_html(const Finding& finding, bool is_chain, const SourceTree& sources) {
    std::string html;
    for (const Side& side : finding.sides) {
        html += fmt::format(R"(<li><p class="operation"><span class="role">{}</span> {}</p>{}{}{}</li>)",
                            escape(side.role, kNameLimit), escape(describe_operation(side)),
                            paragraph("detail", side.detail), paragraph("minor", describe_origin(side)),
                            stack_html(side, sources));
    }
    return html.empty() ? "" : fmt::format(R"(<ol class="{}">{}</ol>)", is_chain ? "chain" : "sides", html);
}

std::string threads_html(const Finding& finding) {
    std::string rows;
    for (const ThreadActivity& thread : finding.threads) {
        rows += fmt::format("<tr><th>{}</th><td>{}</td></tr>", escape(describe_thread(thread.last_call)),
                            escape(describe_activity(thread)));
    }
    return rows.empty() ? "" : R"(<table class="threads"><caption>Threads</caption>)" + rows + "</table>";
}

std::string facts_html(const MergedFinding& merged) {
    std::vector<std::string> objects;
    objects.reserve(merged.finding.objects.size());
    for (const NamedObject& object : merged.finding.objects) objects.push_back(describe_object(object));
    std::string html;
    const auto add = [&html](std::string_view term, const std::string& text) {
        if (!text.empty()) html += fmt::format(R"(<dt>{0}</dt><dd class="{0}">{1}</dd>)", term, escape(text));
    };
    add("why", merged.finding.why);
    add("fix", merged.finding.fix);
    add("objects", join(objects, ", "));
    add("spec", join(merged.finding.vuids, ", "));
    add("in", join(merged.applications, ", "));
    return "<dl>" + html + "</dl>";
}

std::string finding_html(const MergedFinding& merged, bool open, const SourceTree& sources) {
    const Finding& finding = merged.finding;
    const bool is_chain =
        merged.rule == rule_info(Rule::HangDeadlock).id || merged.rule == rule_info(Rule::HangStall).id;
    const std::string frequency = merged.frequency();
    return fmt::format(
        R"(<details class="finding {0}" data-severity="{0}" id="f{1:016x}"{2}><summary><span class="badge">{0}</span> )"
        R"(<span class="message">{3}</span> <span class="minor">frame {4}{5}</span></summary>)"
        "\n{6}{7}{8}{9}</details>\n",
        severity_name(finding.severity), stable_hash(merged.identity), open ? " open" : "", escape(finding.message),
        finding.frame, frequency.empty() ? "" : ", " + frequency, lane_picture(lay_out_lanes(finding, is_chain)),
        facts_html(merged), sides_html(finding, is_chain, sources), threads_html(finding));
}

std::string findings_html(const MergedLog& log, const SourceTree& sources) {
    std::vector<std::string> rules;  // worst first
    std::map<std::string, std::string> groups;
    size_t shown = 0;
    for (const MergedFinding* merged : log.findings()) {
        if (!groups.contains(merged->rule)) rules.push_back(merged->rule);
        groups[merged->rule] += finding_html(*merged, shown++ < kFindingsOpenAtFirst, sources);
    }
    if (rules.empty()) return R"(<p class="clean">No findings.</p>)";

    std::string options;
    std::string sections;
    for (const std::string& rule : rules) {
        const RuleInfo* info = find_rule(rule);
        const std::string id = escape(rule, kNameLimit);
        options += "<option>" + id + "</option>";
        sections += fmt::format(R"(<section class="rule" data-rule="{0}"><h2><code>{0}</code> {1}</h2>{2}</section>)",
                                id, info != nullptr ? escape(info->title) : "", groups[rule]);
    }
    std::string boxes;
    for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
        boxes +=
            fmt::format(R"(<label><input type="checkbox" name="{0}" checked> {0}s</label>)", severity_name(severity));
    }
    return fmt::format(
        R"(<form id="filter"><input type="search" name="text" placeholder="Filter by name, thread, file…" aria-label="Filter">)"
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
    for (const std::string& thread : threads) table += R"(<th scope="col">)" + escape(thread, kNameLimit) + "</th>";
    table += R"(<th scope="col">handovers</th></tr>)";
    for (const auto& [key, usage] : log.usage()) {
        table += fmt::format(R"(<tr class="{}"><th scope="row">{}</th>)", usage.threads.size() > 1 ? "shared" : "owned",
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

std::string suppressions_html(const Summary& summary) {
    std::string rows;
    for (const SuppressionCount& suppression : summary.suppressions) {
        rows +=
            fmt::format("<tr><th><code>{}</code></th><td>{}</td></tr>", escape(suppression.pattern), suppression.count);
    }
    return rows.empty() ? "" : R"(<section id="suppressed"><h2>Suppressed</h2><table>)" + rows + "</table></section>";
}

}  // namespace

std::string html_report(const MergedLog& log, const SourceTree& sources) {
    const Summary summary = log.summary();
    std::string runs = count_of(log.runs(), "run") + " of " + join(log.applications(), ", ");
    if (log.runs_without_summary() > 0) runs += fmt::format("; {} ended without a summary", log.runs_without_summary());
    return fmt::format(
        R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>Fencepost report</title><style>{}</style></head>
<body>{}<header><h1>Fencepost report</h1><p id="summary">{}</p>{}</header>
<main>{}
{}{}</main><script>{}</script></body></html>
)",
        kPageStyle, lane_picture_definitions(), escape(describe_summary(summary)), paragraph("minor", runs),
        findings_html(log, sources), ownership_html(log), suppressions_html(summary), kPageScript);
}

}  // namespace fencepost::cli
