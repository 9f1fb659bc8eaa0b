#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "platform/clock.h"
#include "platform/process.h"

namespace fencepost::platform {

// A file that several processes can append to. Failures throw std::runtime_error and raise no signal. Not thread-safe.
class LogFile {
  public:
    // `target` is "stderr", "stdout" or a path.
    explicit LogFile(const std::string& target);
    ~LogFile();
    LogFile(const LogFile&) = delete;
    LogFile& operator=(const LogFile&) = delete;

    // One write, unless the file takes only part of it. What it does not take is a failure, but is offered again ahead
    // of the next record. A reader that has stalled is waited for for two seconds in all.
    void append(std::string_view record);

    // Gives a reader that has stalled a last chance.
    void flush();

    bool wants_colour() const;

  private:
    static constexpr Nanoseconds kPatience = std::chrono::seconds(2);

    void open_path();
    bool descriptor_is_ours() const;
    void write_out(std::string& bytes);

    std::string path_;  // empty for a standard stream
    int descriptor_ = -1;
    std::pair<uint64_t, uint64_t> identity_;
    const uint64_t process_ = process_id();
    std::string backlog_;
    Nanoseconds patience_ = kPatience;
};

}  // namespace fencepost::platform
