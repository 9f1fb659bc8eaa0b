#include "findings/text_format.h"

#include <fmt/format.h>

#include <algorithm>

#include "findings/rule_table.h"
#include "findings/strings.h"

namespace fencepost {
namespace {

constexpr size_t kFramesShown = 8;
constexpr size_t kRoleLimit = 24;
constexpr size_t kFunctionShownWhole = 72;
constexpr std::string_view kThreadsHeading = "threads";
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

// Lines under a heading, their texts in one column.
class Table {
  public:
    Table(const Finding& finding, bool colour) : colour_(colour) {
        for (const Side& side : finding.sides) width_ = std::max(width_, printable(side.role, kRoleLimit).size());
        if (!finding.threads.empty()) width_ = std::max(width_, kThreadsHeading.size());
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

    void add_stack(const Side& side) {
        std::vector<const StackFrame*> frames;
        for (const StackFrame& frame : side.stack) {
            if (!is_plumbing(frame)) frames.push_back(&frame);
        }
        if (frames.size() < 2) return;
        for (size_t index = 0; index < std::min(frames.size(), kFramesShown); ++index) {
            const StackFrame& frame = *frames[index];
            const std::string function = frame.function.empty() ? "" : describe_function(frame) + " at ";
            add(paint(fmt::format("  #{} {}{}", index, function, describe_location(frame)), kFaint, colour_));
        }
        if (frames.size() > kFramesShown) {
            add(paint("  and " + count_of(frames.size() - kFramesShown, "more frame"), kFaint, colour_));
        }
    }

    void end_paragraph() {
        if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
    }

    const std::string& text() const { return text_; }

  private:
    bool colour_;
    size_t width_ = 5;
    std::string heading_;
    std::string text_;
};

}  // namespace

bool is_plumbing(const StackFrame& frame) {
    const std::string_view module = file_name_of(frame.module);
    return frame.file.starts_with("/usr/include/") || frame.file.find("/include/c++/") != std::string::npos ||
           frame.file.find("/include/vulkan/") != std::string::npos || module.starts_with("libc.so") ||
           module.starts_with("libstdc++.so") || module.starts_with("libc++.so") || frame.function == "_start";
}

std::string describe_thread(const Side& side) {
    return side.thread.empty() ? std::to_string(side.thread_id) : in_quotes(side.thread);
}

const StackFrame* call_site(const Side& side) {
    if (side.stack.empty()) return nullptr;
    const auto own = std::find_if_not(side.stack.begin(), side.stack.end(), is_plumbing);
    return own == side.stack.end() ? &side.stack.front() : &*own;
}

std::string describe_function(const StackFrame& frame) {
    if (frame.function.size() <= kFunctionShownWhole) return printable(frame.function);
    std::string name;
    int depth = 0;
    for (const char letter : frame.function) {
        if (letter == '>' || letter == ')') --depth;
        if (depth == 0) name += letter;
        if (letter == '<' || letter == '(') ++depth;
    }
    // The brackets of a name such as operator<< do not pair up.
    return printable(depth == 0 ? name : frame.function, kNameLimit);
}

std::string describe_location(const StackFrame& frame) {
    if (frame.file.empty()) {
        return fmt::format("{}+{:#x}", printable(file_name_of(frame.module), kNameLimit), frame.offset);
    }
    const std::string file = printable(file_name_of(frame.file), kNameLimit);
    return frame.line > 0 ? fmt::format("{}:{}", file, frame.line) : file;
}

std::string describe_operation(const Side& side) {
    std::vector<std::string> parts;
    std::string call = printable(side.command, kNameLimit);
    if (!side.command_buffer.empty()) call += (call.empty() ? "" : " in ") + in_quotes(side.command_buffer);
    if (!side.submit && !side.queue.empty()) call += (call.empty() ? "queue " : " on ") + in_quotes(side.queue);
    if (!call.empty()) parts.push_back(call);
    if (side.submit) {
        parts.push_back(
            fmt::format("submit {}{}", *side.submit, side.queue.empty() ? "" : " on " + in_quotes(side.queue)));
    }
    if (!side.labels.empty()) parts.push_back("label " + in_quotes(join(side.labels, " > ")));
    return join(parts, ", ");
}

const char* verb_of(const Side& side) { return side.command.starts_with("vkCmd") ? "recorded" : "called"; }

std::string describe_origin(const Side& side) {
    const StackFrame* site = call_site(side);
    const bool has_thread = !side.thread.empty() || side.thread_id != 0;
    if (!has_thread && site == nullptr) return {};
    std::string text = verb_of(side);
    if (has_thread) text += " by thread " + describe_thread(side);
    if (site != nullptr) text += " at " + describe_location(*site);
    if (site != nullptr && site->file.empty() && !site->function.empty()) {
        text += " in " + describe_function(*site);
    }
    return text;
}

std::string describe_activity(const ThreadActivity& thread) {
    const StackFrame* site = call_site(thread.last_call);
    std::string call = thread.last_call.command.empty() ? "its last call" : describe_operation(thread.last_call);
    if (site != nullptr) call += " at " + describe_location(*site);
    std::string text = thread.exited   ? "exited after " + call
                       : thread.inside ? fmt::format("for {} ms inside {}", thread.idle_ms, call)
                                       : fmt::format("no Vulkan call for {} ms, since {}", thread.idle_ms, call);
    std::vector<std::string> open;
    open.reserve(thread.open_recordings.size());
    for (const std::string& name : thread.open_recordings) open.push_back(in_quotes(name));
    return open.empty() ? text : text + "; still recording " + join(open, ", ");
}

std::string describe_object(const NamedObject& object) {
    return printable(object.type, kNameLimit) + ' ' +
           (object.name.empty() ? fmt::format("{:#x}", object.handle) : in_quotes(object.name));
}

std::string format_finding(std::string_view rule, const Finding& finding, const TextStyle& style) {
    Table table(finding, style.colour);
    for (const Side& side : finding.sides) {
        table.start(printable(side.role, kRoleLimit));
        table.add(describe_operation(side));
        table.add(printable(side.detail));
        table.add(describe_origin(side));
        table.add_stack(side);
    }
    table.end_paragraph();
    if (!finding.threads.empty()) {
        table.start(std::string(kThreadsHeading));
        for (const ThreadActivity& thread : finding.threads) {
            table.add(fmt::format("{}: {}", describe_thread(thread.last_call), describe_activity(thread)));
        }
        table.end_paragraph();
    }
    table.add("why", printable(finding.why));
    table.add("fix", printable(finding.fix));
    table.add("spec", printable(join(finding.vuids, ", ")));
    table.end_paragraph();

    return fmt::format("fencepost: {}: {} (frame {}{})\n  {}\n\n{}",
                       paint(severity_name(finding.severity), colour_of(finding.severity), style.colour),
                       paint(printable(rule, kNameLimit), kBold, style.colour), finding.frame,
                       style.remark.empty() ? "" : ", " + style.remark, printable(finding.message), table.text());
}

std::string describe_summary(const Summary& summary, bool colour) {
    const std::string_view code = summary.errors > 0     ? colour_of(Severity::Error)
                                  : summary.warnings > 0 ? colour_of(Severity::Warning)
                                                         : kGreen;
    std::string line =
        paint(count_of(summary.errors, "error") + ", " + count_of(summary.warnings, "warning"), code, colour);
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
    return line;
}

std::string format_summary(const Summary& summary, bool colour) {
    return "fencepost: summary: " + describe_summary(summary, colour) + '\n';
}

}  // namespace fencepost
