#include "findings/text_format.h"

#include <fmt/format.h>

#include <algorithm>

#include "findings/rule_table.h"
#include "findings/strings.h"

namespace fencepost {
namespace {

constexpr size_t kFramesShown = 8;
constexpr size_t kFramesShownOfAHang = 64;
constexpr size_t kRoleLimit = 24;
constexpr size_t kCodeLineLimit = 200;
constexpr size_t kReasonLimit = 100;
constexpr std::string_view kThreadsHeading = "threads";
constexpr std::string_view kStagesHeading = "stages";
constexpr std::string_view kObjectHeading = "object";
constexpr std::string_view kBold = "1";
constexpr std::string_view kFaint = "2";
constexpr std::string_view kGreen = "1;32";

std::string_view colour_of(Severity severity) {
    if (severity == Severity::Error) return "1;31";
    return severity == Severity::Warning ? "1;33" : "1;36";
}

std::string paint(std::string_view text, std::string_view code, bool colour) {
    return colour ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : std::string(text);
}

bool has_creation(const NamedObject& object) { return !object.traits.empty() || !object.created_at.empty(); }

// Lines under a heading, their texts in one column.
class Table {
  public:
    Table(const Finding& finding, bool colour)
        : colour_(colour), frames_shown_(finding.threads.empty() ? kFramesShown : kFramesShownOfAHang) {
        if (std::any_of(finding.objects.begin(), finding.objects.end(), has_creation)) width_ = kObjectHeading.size();
        for (const Side& side : finding.sides) width_ = std::max(width_, printable(side.role, kRoleLimit).size());
        if (!finding.threads.empty()) width_ = std::max(width_, kThreadsHeading.size());
        if (!finding.stage_steps.empty()) width_ = std::max(width_, kStagesHeading.size());
    }

    // Only the first line after `start` shows the heading.
    void start(std::string heading) { heading_ = std::move(heading); }

    void add(std::string_view line) {
        if (line.empty()) return;
        const std::string padding(width_ + 2 - std::min(width_, heading_.size()), ' ');
        text_ += fmt::format("  {}{}{}\n", paint(heading_, kBold, colour_ && !heading_.empty()), padding, line);
        heading_.clear();
    }

    void add(std::string heading, std::string_view line) {
        start(std::move(heading));
        add(line);
    }

    void add_code(std::string_view code) {
        for (const std::string& line : code_lines(code)) {
            if (line.empty()) text_ += '\n';
            if (!line.empty()) add("  " + line);
        }
    }

    void add_stack(const std::vector<StackFrame>& stack) {
        std::vector<const StackFrame*> frames;
        for (const StackFrame& frame : stack) {
            if (!is_plumbing(frame)) frames.push_back(&frame);
        }
        if (frames.size() < 2) return;
        for (size_t index = 0; index < std::min(frames.size(), frames_shown_); ++index) {
            const StackFrame& frame = *frames[index];
            const std::string function = frame.function.empty() ? "" : describe_function(frame) + " at ";
            add(paint(fmt::format("  #{} {}{}", index, function, describe_location(frame)), kFaint, colour_));
        }
        if (frames.size() > frames_shown_) {
            add(paint("  and " + count_of(frames.size() - frames_shown_, "more frame"), kFaint, colour_));
        }
    }

    void end_paragraph() {
        if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
    }

    const std::string& text() const { return text_; }

  private:
    bool colour_;
    size_t frames_shown_;
    size_t width_ = 5;
    std::string heading_;
    std::string text_;
};

// The log has the handle of a command buffer that has no name.
std::string describe_command_buffer(const std::string& name) {
    const bool is_handle =
        name.starts_with("0x") && name.size() > 2 && name.find_first_not_of("0123456789abcdef", 2) == std::string::npos;
    return is_handle ? "VkCommandBuffer " + printable(name, kNameLimit) : in_quotes(name);
}

std::string describe_mask(const std::vector<std::string>& stages) {
    return stages.empty() ? "NONE" : printable(join(stages, " | "));
}

void add_threads(Table& table, const Finding& finding, const ThreadNames& names) {
    table.start(std::string(kThreadsHeading));
    for (const ThreadActivity& thread : finding.threads) {
        table.add(fmt::format("{}: {}", names.describe(thread.last_call), describe_activity(thread)));
        if (const auto* stack = stack_to_show(finding, thread)) table.add_stack(*stack);
    }
    table.end_paragraph();
}

std::string describe_counts(const RunSummary& summary, bool colour, std::string_view gaps) {
    const std::string_view code = summary.errors > 0                      ? colour_of(Severity::Error)
                                  : summary.warnings > 0 || !gaps.empty() ? colour_of(Severity::Warning)
                                                                          : kGreen;
    std::vector<std::string> counts;
    if (summary.errors > 0 || gaps.empty()) counts.push_back(count_of(summary.errors, "error"));
    if (summary.warnings > 0 || gaps.empty()) counts.push_back(count_of(summary.warnings, "warning"));
    if (gaps.empty()) return paint(join(counts, ", "), code, colour);
    return paint(fmt::format("incomplete: {}; the rest shows {}", printable(gaps),
                             counts.empty() ? "no fault" : join(counts, ", ")),
                 code, colour);
}

}  // namespace

std::vector<std::string> code_lines(std::string_view code) {
    std::vector<std::string> lines;
    while (!code.empty() && lines.size() < kCodeLineLimit) {
        const std::string_view line = code.substr(0, code.find('\n'));
        lines.push_back(printable(line));
        code.remove_prefix(std::min(line.size() + 1, code.size()));
    }
    if (!code.empty()) lines.emplace_back("// The log has more lines.");
    return lines;
}

bool has_dependency_that_fails(const Finding& finding) {
    return std::ranges::any_of(finding.stage_steps, &StageStep::is_barrier);
}

std::string describe_missing(const Finding& finding) {
    const auto& missing = finding.ordering.missing;
    const auto& sides = finding.sides;
    if (!missing || missing->what.empty() || std::max(missing->from, missing->to) >= sides.size()) return {};
    const auto name = [](const Side& side) {
        return printable(side.command.empty() ? "the " + side.role : side.command, kNameLimit);
    };
    const char* article = missing->what.find_first_of("aeiou") == 0 ? "an" : "a";
    return fmt::format("{} {} {} {} and {}", article, printable(missing->what, kNameLimit),
                       has_dependency_that_fails(finding) ? "that covers both" : "between", name(sides[missing->from]),
                       name(sides[missing->to]));
}

std::string describe_step_stages(const StageStep& step) {
    if (step.is_barrier) return describe_mask(step.source) + " -> " + describe_mask(step.destination);
    return printable(join(step.source, " | "));
}

const Side* side_of_step(const Finding& finding, const StageStep& step) {
    return step.side && *step.side < finding.sides.size() ? &finding.sides[*step.side] : nullptr;
}

std::string describe_step(const Finding& finding, const StageStep& step) {
    std::string text = printable(step.command, kNameLimit);
    if (const Side* side = side_of_step(finding, step)) text += " (" + printable(side->role, kRoleLimit) + ')';
    const std::string stages = describe_step_stages(step);
    return stages.empty() ? text : text + ": " + stages;
}

std::string_view kind_of_submission(std::string_view command) {
    if (command.starts_with("vkAcquireNextImage")) return "acquire";
    return command == "vkQueuePresentKHR" ? "present" : "submit";
}

std::string describe_operation(const Side& side) {
    std::vector<std::string> parts;
    std::string call = printable(side.command, kNameLimit);
    if (!side.command_buffer.empty())
        call += (call.empty() ? "" : " in ") + describe_command_buffer(side.command_buffer);
    const bool is_submit = side.submit && kind_of_submission(side.command) == "submit";
    if (!is_submit && !side.queue.empty()) call += (call.empty() ? "queue " : " on ") + in_quotes(side.queue);
    if (!call.empty()) parts.push_back(call);
    if (is_submit) {
        parts.push_back(
            fmt::format("submit {}{}", *side.submit, side.queue.empty() ? "" : " on " + in_quotes(side.queue)));
    }
    if (!side.labels.empty()) parts.push_back("label " + in_quotes(join(side.labels, " > ")));
    return join(parts, ", ");
}

const char* verb_of(const Side& side) { return side.command.starts_with("vkCmd") ? "recorded" : "called"; }

std::string describe_origin(const Side& side, const ThreadNames& threads) {
    const StackFrame* site = call_site(side);
    const bool has_thread = !side.thread.empty() || side.thread_id != 0;
    if (!has_thread && site == nullptr) return {};
    std::string text = verb_of(side);
    if (has_thread) text += " by thread " + threads.describe(side);
    if (site != nullptr) text += " at " + describe_location(*site);
    if (site != nullptr && site->file.empty() && !site->function.empty()) {
        text += " in " + describe_function(*site);
    }
    return text;
}

std::string describe_blockage(const std::vector<StackFrame>& stack) {
    const StackFrame* site = call_site(stack);
    const StackFrame* callee = site != stack.data() ? site - 1 : nullptr;
    const bool has_name = callee != nullptr && !callee->function.empty();
    return "now blocked" + (has_name ? " in " + describe_function(*callee) : "") + " at " + describe_location(*site);
}

const std::vector<StackFrame>* stack_to_show(const Finding& finding, const ThreadActivity& thread) {
    const bool is_first_side = thread.inside && !finding.sides.empty() &&
                               finding.sides[0].thread_id == thread.last_call.thread_id &&
                               finding.sides[0].command == thread.last_call.command;
    if (thread.exited || is_first_side) return nullptr;
    return thread.blocked_at.empty() ? &thread.last_call.stack : &thread.blocked_at;
}

std::string describe_activity(const ThreadActivity& thread) {
    const StackFrame* site = call_site(thread.last_call);
    std::string call = thread.last_call.command.empty() ? "its last call" : describe_operation(thread.last_call);
    if (site != nullptr) call += " at " + describe_location(*site);
    std::string text = thread.exited   ? "exited after " + call
                       : thread.inside ? fmt::format("for {} ms inside {}", thread.idle_ms, call)
                                       : fmt::format("no Vulkan call for {} ms, since {}", thread.idle_ms, call);
    if (!thread.blocked_at.empty()) text += "; " + describe_blockage(thread.blocked_at);
    std::vector<std::string> open;
    open.reserve(thread.open_recordings.size());
    for (const std::string& name : thread.open_recordings) open.push_back(describe_command_buffer(name));
    return open.empty() ? text : text + "; still recording " + join(open, ", ");
}

std::string describe_creation(const NamedObject& object) {
    std::vector<std::string> parts;
    if (!object.traits.empty()) parts.push_back(printable(object.traits));
    if (const StackFrame* site = call_site(object.created_at)) {
        parts.push_back("created at " + describe_location(*site));
        // The innermost frame is often a helper that makes every object.
        const StackFrame* const end = object.created_at.data() + object.created_at.size();
        if (const StackFrame* caller = std::find_if_not(site + 1, end, is_plumbing); caller != end)
            parts.back() += " from " + describe_location(*caller);
    }
    return join(parts, ", ");
}

std::string describe_object(const NamedObject& object) {
    return printable(object.type, kNameLimit) + ' ' +
           (object.name.empty() ? fmt::format("{:#x}", object.handle) : in_quotes(object.name));
}

std::string format_finding(std::string_view rule, const Finding& finding, const TextStyle& style) {
    const ThreadNames threads(finding);
    Table table(finding, style.colour);
    for (const Side& side : finding.sides) {
        table.start(printable(side.role, kRoleLimit));
        table.add(describe_operation(side));
        table.add(printable(side.detail));
        table.add(describe_origin(side, threads));
        table.add_stack(side.stack);
        if (side.lacks_callers) table.add(paint("  " + std::string(kCallersNotTaken), kFaint, style.colour));
    }
    for (const NamedObject& object : finding.objects) {
        if (has_creation(object))
            table.add(std::string(kObjectHeading), describe_object(object) + ": " + describe_creation(object));
    }
    table.end_paragraph();
    table.start(std::string(kStagesHeading));
    for (const StageStep& step : finding.stage_steps) table.add(describe_step(finding, step));
    table.end_paragraph();
    if (!finding.threads.empty()) add_threads(table, finding, threads);
    table.add("why", style.follows_its_group ? "As before: these are the same calls, reached from other callers."
                                             : printable(finding.why));
    table.add("needs", describe_missing(finding));
    table.add("fix", printable(finding.fix));
    table.add_code(finding.fix_code);
    if (!style.follows_its_group) table.add("spec", printable(join(finding.vuids, ", ")));
    table.end_paragraph();

    const Side* leading = leading_side(finding);
    return fmt::format("fencepost: {}: {} (frame {}{}){}\n  {}\n\n{}",
                       paint(severity_name(finding.severity), colour_of(finding.severity), style.colour),
                       paint(printable(rule, kNameLimit), kBold, style.colour), finding.frame,
                       style.remark.empty() ? "" : ", " + style.remark,
                       leading != nullptr ? " at " + describe_location(*line_to_change(*leading)) : "",
                       printable(finding.message), table.text());
}

std::string describe_coverage(const Activity& activity) {
    const uint64_t commands = activity.commands_exact + activity.commands_coarse + activity.commands_unjudged;
    if (commands == 0) return {};
    std::string line = fmt::format("judged {} of {} draws and dispatches exactly", activity.commands_exact, commands);
    if (activity.commands_coarse > 0) line += fmt::format(", {} coarsely", activity.commands_coarse);
    if (activity.commands_unjudged > 0) line += fmt::format(", {} not at all", activity.commands_unjudged);
    return line;
}

std::string describe_summary(const RunSummary& summary, bool colour, std::string_view gaps) {
    std::string line = describe_counts(summary, colour, gaps);
    if (summary.notes > 0) line += ", " + count_of(summary.notes, "note");

    uint64_t repeats = 0;
    uint64_t suppressed = 0;
    for (const FindingCount& finding : summary.findings) repeats += std::max<uint64_t>(finding.count, 1) - 1;
    for (const SuppressionCount& suppression : summary.suppressions) suppressed += suppression.count;
    if (repeats > 0) line += ", " + count_of(repeats, "repeat");
    if (suppressed > 0) line += fmt::format(", {} suppressed", suppressed);

    const Activity& activity = summary.activity;
    if (activity.calls > 0) {
        line += fmt::format(" in {}, {}, {}", count_of(activity.calls, "call"), count_of(activity.submits, "submit"),
                            count_of(activity.frames, "frame"));
    }
    if (activity.holds > 0) {
        line += fmt::format("; held {} for {} ms to provoke races", count_of(activity.holds, "call"),
                            (activity.held_us + 999) / 1000);
    }
    if (activity.mapped_submits_checked < activity.mapped_submits) {
        line += fmt::format("; checked mapped memory in {} of {}", activity.mapped_submits_checked,
                            count_of(activity.mapped_submits, "submit"));
    }
    if (activity.mapped_bytes_checked < activity.mapped_bytes) {
        line += fmt::format("; sampled {} of {} mapped bytes", activity.mapped_bytes_checked, activity.mapped_bytes);
    }
    if (activity.mapped_bytes_exempt > 0) line += "; left out " + count_of(activity.mapped_bytes_exempt, "mapped byte");
    return line;
}

std::string format_summary(const RunSummary& summary, bool colour, std::string_view gaps) {
    std::string coverage = describe_coverage(summary.activity);
    if (const auto& reasons = summary.activity.reasons; !coverage.empty() && !reasons.empty()) {
        // The commonest is often harmless, and must not hide why others were not judged at all.
        const size_t shown = std::min<size_t>(reasons.size(), 4);
        for (size_t i = 0; i < shown; ++i)
            coverage += fmt::format("{}{}: {}", i == 0 ? " (" : "; ", reasons[i].commands,
                                    printable(reasons[i].text, kReasonLimit));
        coverage += reasons.size() > shown ? "; " + count_of(reasons.size() - shown, "other reason") + ")" : ")";
    }
    return (coverage.empty() ? "" : "fencepost: " + coverage + '\n') +
           "fencepost: summary: " + describe_summary(summary, colour, gaps) + '\n';
}

}  // namespace fencepost
