#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

namespace fencepost::platform {

uint64_t process_id();
std::string host_name();
std::string program_name();

// Each as "NAME=value".
std::vector<std::string> environment_starting_with(std::string_view prefix);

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
