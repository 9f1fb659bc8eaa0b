#include "logged_paths.h"

#include <algorithm>
#include <cctype>

namespace fencepost::cli {

bool has_drive(std::string_view path) {
    return path.size() > 2 && std::isalpha(static_cast<unsigned char>(path[0])) != 0 && path.substr(1, 2) == ":/";
}

bool is_on_network(std::string_view path) { return path.starts_with("//"); }

std::string with_forward_slashes(std::string path) {
    std::replace(path.begin(), path.end(), '\\', '/');
    if (path.starts_with("//?/UNC/")) return path.erase(2, 6);
    return path.starts_with("//?/") ? path.substr(4) : path;
}

void for_each_stack(Finding& finding, const std::function<void(std::vector<StackFrame>&)>& visit) {
    for (Side& side : finding.sides) visit(side.stack);
    for (NamedObject& object : finding.objects) visit(object.created_at);
    for (ThreadActivity& thread : finding.threads) {
        visit(thread.last_call.stack);
        visit(thread.blocked_at);
    }
}

void use_forward_slashes(Finding& finding) {
    for_each_stack(finding, [](std::vector<StackFrame>& stack) {
        for (StackFrame& frame : stack) {
            frame.file = with_forward_slashes(std::move(frame.file));
            frame.module = with_forward_slashes(std::move(frame.module));
        }
    });
}

}  // namespace fencepost::cli
