#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "platform/process.h"

namespace fencepost::platform {

// A file that several processes can append to. Failures throw std::system_error and raise no signal.
class LogFile {
  public:
    // `target` is "stderr", "stdout" or a path.
    explicit LogFile(const std::string& target);
    ~LogFile();
    LogFile(const LogFile&) = delete;
    LogFile& operator=(const LogFile&) = delete;

    // One write, unless the file takes only part of it.
    void append(std::string_view record);

    bool wants_colour() const;

  private:
    int descriptor_;
    bool owned_;
    const uint64_t process_ = process_id();
    std::mutex mutex_;  // keeps the parts of one record together
};

}  // namespace fencepost::platform
