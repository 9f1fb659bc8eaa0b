#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "findings/records.h"
#include "findings/stack_frames.h"
#include "findings/thread_names.h"

// Findings as people read them. Everything returned is printable.
namespace fencepost {

struct TextStyle {
    bool colour = false;
    std::string remark;              // follows the frame number in the heading
    bool follows_its_group = false;  // a finding about the same calls has been shown, with the reasons
};

inline constexpr std::string_view kCallersNotTaken = "its callers were not taken; stacks = all takes them";

// Ends in an empty line.
std::string format_finding(std::string_view rule, const Finding& finding, const TextStyle& style = {});

// The summary line, after one on coverage if there were draws or dispatches. `gaps` says what a log lacks, if anything.
std::string format_summary(const RunSummary& summary, bool colour = false, std::string_view gaps = {});

// "1 error, 0 warnings, 211 repeats in 90210 calls, 640 submits, 212 frames". With `gaps` it starts "incomplete:" and
// gives no count of zero, which nobody can know.
std::string describe_summary(const RunSummary& summary, bool colour = false, std::string_view gaps = {});

// "judged 900 of 1000 draws and dispatches exactly, 60 coarsely, 40 not at all", or nothing if there were none.
std::string describe_coverage(const Activity& activity);

// The lines of Finding::fix_code, with their indentation.
std::vector<std::string> code_lines(std::string_view code);

// Whether a barrier or semaphore lies between the two accesses of a barrier hazard.
bool has_dependency_that_fails(const Finding& finding);

// "a barrier between vkCmdDispatch and vkCmdDraw", or nothing if the finding does not name what is missing.
std::string describe_missing(const Finding& finding);

// "COMPUTE_SHADER" for an access, "TRANSFER -> VERTEX_SHADER | FRAGMENT_SHADER" for a barrier.
std::string describe_step_stages(const StageStep& step);

// The side that a step stands for, or null.
const Side* side_of_step(const Finding& finding, const StageStep& step);

// "vkCmdDispatch (write): COMPUTE_SHADER"
std::string describe_step(const Finding& finding, const StageStep& step);

// "submit", "acquire" or "present". The last two have numbers only so that pictures can place them.
std::string_view kind_of_submission(std::string_view command);

// `vkCmdResetEvent in "cull[2]", submit 640 on "compute", label "Frame 212 > Cull"`
std::string describe_operation(const Side& side);

// "recorded" for a command in a command buffer, otherwise "called".
const char* verb_of(const Side& side);

// `recorded by thread "worker-3" at cull_pass.cpp:88`
std::string describe_origin(const Side& side, const ThreadNames& threads);

// `now blocked in std::mutex::lock at queue.cpp:12`. The stack must not be empty.
std::string describe_blockage(const std::vector<StackFrame>& stack);

// Where a thread is, or last was; null if it has exited or is the finding's first side.
const std::vector<StackFrame>* stack_to_show(const Finding& finding, const ThreadActivity& thread);

// `inside vkWaitForFences for 5012 ms at frame.cpp:40`
std::string describe_activity(const ThreadActivity& thread);

// `256 bytes, STORAGE_BUFFER, created at mesh.cpp:31`, or nothing for an object that has a name.
std::string describe_creation(const NamedObject& object);

// `VkEvent "shadow-done"`, or `VkEvent 0x55d0` if it has no name.
std::string describe_object(const NamedObject& object);

}  // namespace fencepost
