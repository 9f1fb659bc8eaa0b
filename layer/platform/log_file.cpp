#include "platform/log_file.h"

#include <stdexcept>

namespace fencepost::platform {
namespace {

constexpr size_t kLongestBacklog = 16 << 20;

}  // namespace

void LogFile::fail(std::string_view reason) const {
    throw std::runtime_error("cannot write the log " + name_ + ": " + std::string(reason));
}

void LogFile::append(std::string_view record) {
    // A forked child leaves the backlog to its parent.
    std::string alone;
    std::string& bytes = process_id() == process_ ? backlog_ : alone;
    if (bytes.size() >= kLongestBacklog) write_out(bytes);
    bytes += record;
    write_out(bytes);
}

void LogFile::flush() {
    if (process_id() != process_ || backlog_.empty()) return;
    patience_ = kPatience;
    write_out(backlog_);
}

bool LogFile::wants_colour() const {
    return environment_variable("NO_COLOR").empty() && environment_variable("TERM") != "dumb" && can_show_colour();
}

}  // namespace fencepost::platform
