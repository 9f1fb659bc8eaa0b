#include "html/finding_card.h"

#include <fmt/format.h>

#include <algorithm>

#include "findings/rule_table.h"
#include "findings/text_format.h"
#include "html/lane_picture.h"
#include "html/markup.h"
#include "html/rule_shapes.h"
#include "html/stage_picture.h"

namespace fencepost::cli {
namespace {

std::string source_html(std::vector<SourceLine> lines, int hit) {
    size_t indent = std::string::npos;
    for (SourceLine& line : lines) {
        line.text.resize(std::min(line.text.size(), kSentenceLimit));
        for (size_t tab = 0; (tab = line.text.find('\t', tab)) != std::string::npos;) line.text.replace(tab, 1, "    ");
        indent = std::min(indent, line.text.find_first_not_of(' '));
    }
    std::string html;
    for (const SourceLine& line : lines) {
        html += fmt::format(R"(<span class="row{}"><b>{}</b>{}</span>)", line.number == hit ? " hit" : "", line.number,
                            escape(line.text.substr(std::min(indent, line.text.size()))));
    }
    return html.empty() ? "" : R"(<pre class="source">)" + html + "</pre>";
}

std::string code_html(std::string_view code) {
    std::vector<std::string> lines = code_lines(code);
    for (std::string& line : lines) line = escape(line);
    return lines.empty() ? "" : R"(<dd><pre class="code">)" + join(lines, "\n") + "</pre></dd>";
}

std::string pictures_html(const MergedFinding& merged) {
    const Finding& finding = merged.finding;
    const std::string stages = stage_picture(merged.rule, finding);
    // Lanes add to the stages only where there is another queue or a semaphore to show.
    const bool spans_queues = std::any_of(finding.sides.begin(), finding.sides.end(), [&finding](const Side& side) {
        return side.queue != finding.sides.front().queue;
    });
    const bool has_lanes = stages.empty() || spans_queues || !finding.ordering.edges.empty();
    return has_lanes ? stages + lane_picture(merged.rule, finding) : stages;
}

// "cull_pass.cpp:88, with lighting_pass.cpp:141"
std::string describe_sites(const Finding& finding) {
    const Side* leading = leading_side(finding);
    if (leading == nullptr) return {};
    std::string text = describe_location(*line_to_change(*leading));
    for (const Side& side : finding.sides) {
        const StackFrame* site = line_to_change(side);
        if (site != nullptr && describe_location(*site) != text) return text + ", with " + describe_location(*site);
    }
    return text;
}

// "from shadow_pass.cpp:12": where a finding's stacks part from those of another about the same calls.
std::string describe_callers(const Finding& finding, const Finding& other) {
    std::vector<std::string> places;
    for (size_t index = 0; index < std::min(finding.sides.size(), other.sides.size()); ++index) {
        const auto& stack = finding.sides[index].stack;
        const auto parting =
            std::ranges::mismatch(stack, other.sides[index].stack, {}, describe_location, describe_location).in1;
        const auto own = std::find_if_not(parting, stack.end(), is_plumbing);
        if (own != stack.end() && std::ranges::count(places, describe_location(*own)) == 0)
            places.push_back(describe_location(*own));
    }
    return places.empty() ? "" : "from " + join(places, " and ");
}

}  // namespace

std::string anchor_of(const MergedFinding& merged) { return fmt::format("f{:016x}", stable_hash(merged.identity)); }

// The call site's source is shown, and since one in a header is mostly a wrapper, that of the first caller outside
// headers too. The other frames open on a click.
std::string FindingCards::stack_html(const std::vector<StackFrame>& stack) {
    const StackFrame* site = call_site(stack);
    const auto outside_headers = std::find_if(stack.begin(), stack.end(), [](const StackFrame& frame) {
        return !is_plumbing(frame) && !wildcard_match("*.h", frame.file) && !wildcard_match("*.hpp", frame.file);
    });
    std::string html;
    for (const StackFrame& frame : stack) {
        if (&frame != site && is_plumbing(frame)) continue;
        const std::string name = fmt::format(R"(<span class="path" title="{}">{}</span> <span class="minor">{}</span>)",
                                             escape(frame.file.empty() ? frame.module : frame.file),
                                             escape(describe_location(frame)), escape(describe_function(frame)));
        SourceExcerpt excerpt = sources_.excerpt(frame);
        if (!excerpt.lines.empty()) {
            html += fmt::format(R"(<details class="frame"{}><summary>{}</summary>{}</details>)",
                                &frame == site || &frame == std::to_address(outside_headers) ? " open" : "", name,
                                source_html(std::move(excerpt.lines), frame.line));
            continue;
        }
        html += R"(<div class="frame">)" + name + "</div>";
        if (excerpt.why_none.empty()) continue;
        sources_left_out_.insert(printable(frame.file) + ' ' + excerpt.why_none);
        if (&frame == site) html += paragraph("minor left-out", "Source left out: it " + excerpt.why_none + '.');
    }
    return html;
}

std::string FindingCards::sides_html(const MergedFinding& merged) {
    const ThreadNames threads(merged.finding);
    std::string html;
    for (const Side& side : merged.finding.sides) {
        html += fmt::format(
            R"(<li><p class="operation"><span class="role">{}</span> {}</p>{}{}{}</li>)", escape(side.role, kNameLimit),
            escape(describe_operation(side)), paragraph("detail", side.detail),
            paragraph("minor", describe_origin(side, threads)),
            stack_html(side.stack) + paragraph("minor left-out", side.lacks_callers ? kCallersNotTaken : ""));
    }
    const Shape shape = shape_of(merged.rule, merged.finding);
    const bool is_chain = shape == Shape::Chain || shape == Shape::Cycle;
    return html.empty() ? "" : fmt::format(R"(<ol class="{}">{}</ol>)", is_chain ? "chain" : "sides", html);
}

std::string FindingCards::threads_html(const Finding& finding) {
    const ThreadNames threads(finding);
    std::string rows;
    for (const ThreadActivity& thread : finding.threads) {
        const std::vector<StackFrame>* stack = stack_to_show(finding, thread);
        rows += fmt::format("<tr><th>{}</th><td>{}{}</td></tr>", escape(threads.describe(thread.last_call)),
                            paragraph("", describe_activity(thread)), stack != nullptr ? stack_html(*stack) : "");
    }
    return rows.empty() ? "" : R"(<table class="threads"><caption>Threads</caption>)" + rows + "</table>";
}

std::string FindingCards::describe_runs(const MergedFinding& merged) const {
    std::vector<std::string> runs;
    for (const RunName& run : merged.first_runs) {
        std::string text = fmt::format("process {}", run.pid);
        if (!run.application.empty()) text.insert(0, printable(run.application, kNameLimit) + ", ");
        if (!run.host.empty()) text += " on " + printable(run.host, kNameLimit);
        if (names_logs_) text += " (" + printable(run.log, kNameLimit) + ')';
        runs.push_back(text);
    }
    if (runs.size() > 1) runs[1] = "also in " + runs[1];
    if (merged.runs > runs.size()) runs.push_back(fmt::format("and {} more", merged.runs - runs.size()));
    return join(runs, "; ");
}

std::string FindingCards::facts_html(const MergedFinding& merged) const {
    std::vector<std::string> objects;
    objects.reserve(merged.finding.objects.size());
    for (const NamedObject& object : merged.finding.objects) {
        const std::string creation = describe_creation(object);
        objects.push_back(describe_object(object) + (creation.empty() ? "" : " (" + creation + ')'));
    }
    std::string html;
    const auto add = [&html](std::string_view term, const std::string& text) {
        if (!text.empty()) html += fmt::format(R"(<dt>{0}</dt><dd class="{0}">{1}</dd>)", term, escape(text));
    };
    add("why", merged.finding.why);
    add("needs", describe_missing(merged.finding));
    add("fix", merged.finding.fix);
    html += code_html(merged.finding.fix_code);
    add("objects", join(objects, ", "));
    add("spec", join(merged.finding.vuids, ", "));
    add("run", describe_runs(merged));
    return "<dl>" + html + "</dl>";
}

std::string FindingCards::card(const MergedFinding& merged, const MergedFinding* sibling, bool open) {
    const Finding& finding = merged.finding;
    std::vector<std::string> remarks{describe_sites(finding),
                                     sibling != nullptr ? describe_callers(finding, sibling->finding) : "",
                                     fmt::format("frame {}", finding.frame), merged.frequency()};
    std::erase(remarks, "");
    return fmt::format(
        R"(<details class="finding {0}" data-severity="{0}" id="{1}"{2}><summary><span class="badge">{0}</span> )"
        R"(<span class="message">{3}</span> <span class="minor">{4}</span> )"
        R"(<a class="link" href="#{1}" aria-label="Link to this finding">link</a></summary>)"
        "\n<div class=\"account\">{5}{6}</div>{7}{8}</details>\n",
        severity_name(finding.severity), anchor_of(merged), open ? " open" : "", escape(finding.message),
        escape(join(remarks, ", ")), facts_html(merged), pictures_html(merged), sides_html(merged),
        threads_html(finding));
}

}  // namespace fencepost::cli
