#include "findings/thread_names.h"

#include "findings/strings.h"

namespace fencepost {

ThreadNames::ThreadNames(const Finding& finding) {
    for (const Side& side : finding.sides) add(side.thread, side.thread_id);
    for (const ThreadActivity& thread : finding.threads) add(thread.last_call.thread, thread.last_call.thread_id);
}

void ThreadNames::add(const std::string& name, uint64_t id) {
    if (id != 0) ids_by_name_[name].insert(id);
}

std::string ThreadNames::describe(const std::string& name, uint64_t id) const {
    if (name.empty()) return std::to_string(id);
    const auto ids = ids_by_name_.find(name);
    const bool is_shared = id != 0 && ids != ids_by_name_.end() && ids->second.size() > 1;
    return is_shared ? in_quotes(name) + " (id " + std::to_string(id) + ')' : in_quotes(name);
}

}  // namespace fencepost
