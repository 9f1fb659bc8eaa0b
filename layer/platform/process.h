#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace fencepost::platform {

uint64_t process_id();
std::string host_name();
std::string program_name();

// Each as "NAME=value".
std::vector<std::string> environment_starting_with(std::string_view prefix);

// Reads the start of a file, and ends it with a null. Safe in a signal handler.
using ShortText = std::array<char, 256>;
bool read_short_file(const char* path, ShortText& text);

// How much has been written so far. Both are safe in a signal handler.
std::optional<uint64_t> bytes_written_by_this_thread();
std::optional<uint64_t> size_of_stderr();  // empty unless it is a regular file
void write_to_stderr(std::string_view text);

// Has `action` run in the handler of SIGABRT, after which the process ends as it would have. Does nothing if the
// application handles or ignores that signal. Giving the same action again changes nothing.
void before_abort(void (*action)());

// Does nothing unless a debugger is attached.
void break_into_debugger();

// Flushes stdout but runs no exit handler: other threads are still using what those would destroy.
[[noreturn]] void exit_now(int status);

// A mutex that fork waits for, so that the child finds it free and its data whole. It must never be destroyed,
// and no other lock may be taken while it is held.
class ForkSafeMutex : public std::mutex {
  public:
    ForkSafeMutex();

  private:
    static void lock_all();
    static void unlock_all();

    ForkSafeMutex* next_ = nullptr;
};

}  // namespace fencepost::platform
