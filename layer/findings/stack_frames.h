#pragma once

#include <string>

#include "findings/finding.h"

// Which frames of a stack matter to a reader, and what to call them. All text returned is printable.
namespace fencepost {

// Code that is not the application's own: system headers and libraries, the usual wrappers around Vulkan such as
// vulkan.hpp, VMA and volk, and what starts a process or thread.
bool is_plumbing(const StackFrame& frame);

// The innermost frame that is the application's own, or else the innermost. Null for an empty stack.
const StackFrame* call_site(const std::vector<StackFrame>& stack);
inline const StackFrame* call_site(const Side& side) { return call_site(side.stack); }

// The side whose line a person would change: a barrier at fault, or else the call that comes too early. A side in the
// application's own source is preferred. Null if no side has a place.
const Side* leading_side(const Finding& finding);

// The line to send a reader to. It is the call site, but for a barrier that a helper records: a
// function with "barrier" or "transition" in its name has one line for all barriers, so its caller is given.
const StackFrame* line_to_change(const Side& side);

// "lambda in Renderer::draw". A long name loses its template arguments and parameter lists.
std::string describe_function(const StackFrame& frame);

// "cull_pass.cpp:88", or "libengine.so+0x1f2e" without debug information.
std::string describe_location(const StackFrame& frame);

}  // namespace fencepost
