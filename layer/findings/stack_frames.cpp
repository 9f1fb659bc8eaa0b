#include "findings/stack_frames.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "findings/strings.h"

namespace fencepost {
namespace {

constexpr size_t kFunctionShownWhole = 72;

// In lower case, as are the modules, since Windows ignores it.
constexpr std::array kSystemPaths{
    "/usr/include/*",  "/usr/local/include/*",    "/usr/lib/gcc/*",         "/usr/lib/llvm*",    "*/include/c++/*",
    "/rustc/*",        "*/ash-0.*/src/*",         "/usr/*mingw*/include/*", "*/vc/tools/msvc/*", "*/windows kits/*",
    "*/vctools/crt/*", "*/vulkansdk/*/include/*", "*/mingw-w64-crt/*"};

// By name, because projects copy these anywhere, and have their own "vulkan" folders and "vulkan_*.hpp" files.
constexpr std::array kWrapperFiles{"vulkan.hpp",
                                   "vulkan.cppm",
                                   "vulkan_funcs.hpp",
                                   "vulkan_handles.hpp",
                                   "vulkan_raii.hpp",
                                   "vulkan_shared.hpp",
                                   "vulkan_structs.hpp",
                                   "vk_mem_alloc.h",
                                   "vk_mem_alloc*.hpp",
                                   "volk.c",
                                   "volk.h",
                                   "VkBootstrap*"};

// For code without debug information. Not all of vk::, which is also what many engines call their back end.
constexpr std::array kWrapperFunctions{"vk::CommandBuffer::*", "vk::Device::*", "vk::Queue::*", "vk::raii::*",
                                       "vk::detail::*",        "vk::Dispatch*", "Vma*::*",      "std::*"};

constexpr std::array kSystemModules{
    "libc.so*",        "libpthread.so*",      "libstdc++.so*", "libc++.so*",   "ld-linux*",
    "libvulkan.so*",   "libvklayer_*",        "ntdll.dll",     "kernel32.dll", "kernelbase.dll",
    "win32u.dll",      "ucrtbase*.dll",       "msvcrt.dll",    "msvcp*.dll",   "vcruntime*.dll",
    "libstdc++-*.dll", "libwinpthread-*.dll", "vulkan-1*.dll", "vklayer_*"};

template <typename Patterns>
bool matches_any(const Patterns& patterns, std::string_view text) {
    return std::any_of(patterns.begin(), patterns.end(),
                       [text](const char* pattern) { return wildcard_match(pattern, text); });
}

// `name` with its brackets emptied; whole if they do not pair up, as in operator<<.
std::string without_arguments(const std::string& name) {
    std::string outline;
    int depth = 0;
    for (const char letter : name) {
        if (letter == '>' || letter == ')') --depth;
        if (depth == 0) outline += letter;
        if (letter == '<' || letter == '(') ++depth;
    }
    return depth == 0 ? outline : name;
}

std::string without_anonymous_namespaces(std::string_view name) {
    constexpr std::string_view kAnonymous = "(anonymous namespace)::";
    std::string rest;
    for (size_t at = 0; (at = name.find(kAnonymous)) != std::string_view::npos;) {
        rest += name.substr(0, at);
        name.remove_prefix(at + kAnonymous.size());
    }
    return rest.append(name);
}

// Only the demangled name of a template starts with a type.
std::string_view without_return_type(std::string_view outline) {
    const size_t space = outline.rfind(' ', std::min(outline.find('('), outline.find("operator")));
    return space == std::string_view::npos ? outline : outline.substr(space + 1);
}

bool is_wrapper_function(const std::string& function) {
    const bool is_vma_call = function.starts_with("vma") && function[3] >= 'A' && function[3] <= 'Z';
    return is_vma_call || matches_any(kWrapperFunctions, without_return_type(without_arguments(function)));
}

bool is_barrier_helper(const StackFrame& frame) {
    const std::string outline = without_arguments(without_anonymous_namespaces(frame.function));
    const size_t scope = outline.rfind("::");
    const std::string name = lower_case(scope == std::string::npos ? outline : outline.substr(scope));
    return name.find("barrier") != std::string::npos || name.find("transition") != std::string::npos;
}

// For a finding with no missing edge, likeliest first. Other roles tell what led up to the mistake.
constexpr std::array kRolesAtFault{"stuck", "wait", "again", "second", "use", "execute", "submit", "acquire", "read"};

}  // namespace

bool is_plumbing(const StackFrame& frame) {
    if (frame.function == "_start" || matches_any(kSystemModules, lower_case(file_name_of(frame.module)))) return true;
    if (frame.file.empty()) return is_wrapper_function(frame.function);
    return matches_any(kSystemPaths, lower_case(frame.file)) || matches_any(kWrapperFiles, file_name_of(frame.file));
}

const StackFrame* call_site(const std::vector<StackFrame>& stack) {
    if (stack.empty()) return nullptr;
    auto own = std::find_if_not(stack.begin(), stack.end(), is_plumbing);
    // A runtime that is linked into the program has no names in a PDB, and is known by the header that calls it.
    const auto named = std::find_if(own, stack.end(), [](const StackFrame& frame) { return !frame.function.empty(); });
    if (named != stack.end() && named->module == own->module && !named->file.empty() && is_plumbing(*named))
        own = std::find_if_not(named, stack.end(), is_plumbing);
    return own == stack.end() ? &stack.front() : &*own;
}

const StackFrame* line_to_change(const Side& side) {
    const StackFrame* line = call_site(side);
    if (line == nullptr || !side.command.starts_with("vkCmdPipelineBarrier")) return line;
    for (const StackFrame& caller : std::span(side.stack).subspan(line - side.stack.data() + 1)) {
        if (is_plumbing(caller)) continue;
        if (!is_barrier_helper(*line) || caller.file.empty()) break;
        line = &caller;
    }
    return line;
}

const Side* leading_side(const Finding& finding) {
    const auto& sides = finding.sides;
    std::vector<size_t> candidates;
    for (const StageStep& step : finding.stage_steps) {
        if (step.is_barrier && step.side) candidates.push_back(*step.side);
    }
    if (const auto& missing = finding.ordering.missing) candidates.push_back(missing->to);
    for (const char* role : kRolesAtFault)
        candidates.push_back(std::ranges::find(sides, role, &Side::role) - sides.begin());
    for (size_t index = 0; index < sides.size(); ++index) candidates.push_back(index);

    const Side* anywhere = nullptr;
    for (const size_t index : candidates) {
        const StackFrame* site = index < sides.size() ? call_site(sides[index]) : nullptr;
        if (site == nullptr || (site->file.empty() && site->module.empty())) continue;
        if (!site->file.empty() && !is_plumbing(*site)) return &sides[index];
        if (anywhere == nullptr) anywhere = &sides[index];
    }
    return anywhere;
}

std::string describe_function(const StackFrame& frame) {
    const std::string name = without_anonymous_namespaces(frame.function);
    const std::string outline = without_arguments(name);
    // An inlined lambda has no linkage name, and so no scope in front of its operator.
    if (outline == "operator()" || outline == "operator()<>") return "lambda";
    // As GCC, Clang and MSVC name a closure's type.
    const size_t closure = std::min({outline.find("::{lambda("), outline.find("::$_"), outline.find("::'lambda"),
                                     outline.find("::__l"), outline.find("::<>::operator")});
    if (closure == std::string::npos) return printable(name.size() <= kFunctionShownWhole ? name : outline, kNameLimit);
    std::string_view owner = without_return_type(std::string_view(outline).substr(0, closure));
    owner = owner.substr(0, owner.rfind("()"));
    return "lambda in " + printable(owner, kNameLimit);
}

std::string describe_location(const StackFrame& frame) {
    if (frame.file.empty()) {
        return fmt::format("{}+{:#x}", printable(file_name_of(frame.module), kNameLimit), frame.offset);
    }
    const std::string file = printable(file_name_of(frame.file), kNameLimit);
    return frame.line > 0 ? fmt::format("{}:{}", file, frame.line) : file;
}

}  // namespace fencepost
