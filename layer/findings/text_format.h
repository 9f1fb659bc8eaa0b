#pragma once

#include <string>
#include <string_view>

#include "findings/records.h"

// Findings as people read them. Everything returned is printable.
namespace fencepost {

struct TextStyle {
    bool colour = false;
    std::string remark;  // follows the frame number in the heading
};

// Ends in an empty line.
std::string format_finding(std::string_view rule, const Finding& finding, const TextStyle& style = {});

// One line, with its newline.
std::string format_summary(const Summary& summary, bool colour = false);

// "1 error, 0 warnings, 211 repeats in 90210 calls, 640 submits, 212 frames"
std::string describe_summary(const Summary& summary, bool colour = false);

// A system header, the Vulkan C++ bindings, or the code that starts a process or thread.
bool is_plumbing(const StackFrame& frame);

// The innermost frame in the application's own source, past wrappers such as vulkan.hpp. Null for an empty stack.
const StackFrame* call_site(const Side& side);

// A long name loses its template arguments and parameter lists.
std::string describe_function(const StackFrame& frame);

// "cull_pass.cpp:88", or "libengine.so+0x1f2e" without debug information.
std::string describe_location(const StackFrame& frame);

// `vkCmdResetEvent in "cull[2]", submit 640 on "compute", label "Frame 212 > Cull"`
std::string describe_operation(const Side& side);

// Its name in quotes, or its id.
std::string describe_thread(const Side& side);

// "recorded" for a command in a command buffer, otherwise "called".
const char* verb_of(const Side& side);

// `recorded by thread "worker-3" at cull_pass.cpp:88`
std::string describe_origin(const Side& side);

// `inside vkWaitForFences for 5012 ms at frame.cpp:40`
std::string describe_activity(const ThreadActivity& thread);

// `VkEvent "shadow-done"`, or `VkEvent 0x55d0` if it has no name.
std::string describe_object(const NamedObject& object);

}  // namespace fencepost
