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
    static constexpr const char* kReaderHasStalled = "its reader has stalled";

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

    [[noreturn]] void fail(std::string_view reason) const;

    // The system's part.
    void open_path();
    bool descriptor_is_ours() const;
    void write_out(std::string& bytes);
    bool can_show_colour() const;

    std::string name_;  // of a standard stream, or an absolute path
    bool is_stream_;
    int descriptor_ = -1;                     // on Linux
    std::pair<uint64_t, uint64_t> identity_;  // of the descriptor's file
    void* handle_ = nullptr;                  // on Windows
    const uint64_t process_ = process_id();
    std::string backlog_;
    Nanoseconds patience_ = kPatience;
};

}  // namespace fencepost::platform
