#include "findings/identity.h"

#include <algorithm>
#include <set>
#include <span>

#include "findings/stack_frames.h"
#include "findings/strings.h"

// Directories and load addresses differ between machines; file names and lines do not.
namespace fencepost {
namespace {

std::span<const StackFrame> from_call_site(const Side& side) {
    const StackFrame* site = call_site(side);
    return std::span(side.stack).subspan(site != nullptr ? site - side.stack.data() : 0);
}

void add_once(std::vector<std::string>& list, std::string text) {
    if (std::find(list.begin(), list.end(), text) == list.end()) list.push_back(std::move(text));
}

}  // namespace

std::string calls_of(const Finding& finding) {
    std::set<std::string> calls;
    for (const Side& side : finding.sides) {
        const auto frames = from_call_site(side);
        std::string text = side.command;
        // The callers that a wrapper was inlined into share its address, and tell its uses apart.
        for (const StackFrame& frame : frames) {
            if (&frame != frames.data() && (frame.offset == 0 || frame.offset != frames.front().offset)) break;
            text += ' ' + describe_location(frame);
        }
        if (!frames.empty()) calls.insert(text);
    }
    return calls.empty() ? finding.message : join(calls, "\n");
}

std::string stacks_of(const Finding& finding, bool either_may_be_first) {
    std::vector<std::string> stacks;
    for (const Side& side : finding.sides) {
        const auto frames = from_call_site(side);
        // Each place counts once, so that the depth of a recursion makes no difference.
        std::vector<std::string> places{side.command};
        for (const StackFrame& frame : frames) {
            if (&frame == frames.data() || !is_plumbing(frame)) add_once(places, describe_location(frame));
        }
        if (!frames.empty()) add_once(stacks, join(places, " "));
    }
    if (either_may_be_first) std::sort(stacks.begin(), stacks.end());
    return stacks.empty() ? finding.message : join(stacks, "\n");
}

}  // namespace fencepost
