#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace fencepost::platform {

uint64_t process_id();
std::string host_name();
std::string program_name();

// Empty if it is not set.
std::string environment_variable(const char* name);
std::string home_directory();

// Each as "NAME=value".
std::vector<std::string> environment_starting_with(std::string_view prefix);

// How much has been written so far. Both are safe in a signal handler.
std::optional<uint64_t> bytes_written_by_this_thread();
std::optional<uint64_t> size_of_stderr();  // empty unless it is a regular file
void write_to_stderr(std::string_view text);

// Has `action` run in the handler of SIGABRT, after which the process ends as it would have. Does nothing if the
// application handles or ignores that signal. Giving the same action again changes nothing.
void before_abort(void (*action)());

// Has `action` run in `exit`, ahead of the handlers that are already registered, while other threads still run.
void before_exit(void (*action)());

// Has `action` run at exit after the program's own destructors. There is room for one.
void at_unload(void (*action)());

// Windows ends a process's other threads, whatever locks they hold, before it unloads libraries.
bool other_threads_are_dead();

// Does nothing unless a debugger is attached.
void break_into_debugger();

// The output window of a Windows debugger, which is all that a program without a console has.
extern const bool kHasDebuggerOutput;
void write_to_debugger(std::string_view text);

// Flushes stdout but runs no exit handler: other threads are still using what those would destroy.
[[noreturn]] void exit_now(int status);
// Ends the process as a crash, of which the system can keep a dump.
[[noreturn]] void abort_now();

// A mutex that a dead thread cannot keep.
class Mutex {
  public:
    void lock() {
        if (!other_threads_are_dead()) mutex_.lock();
    }
    void unlock() {
        if (!other_threads_are_dead()) mutex_.unlock();
    }

  private:
    std::mutex mutex_;
};

// A mutex that fork waits for, so that the child finds it free and its data whole. It must never be destroyed,
// and no other lock may be taken while it is held.
class ForkSafeMutex : public Mutex {
  public:
    ForkSafeMutex();

  private:
    static void lock_all();
    static void unlock_all();

    ForkSafeMutex* next_ = nullptr;
};

}  // namespace fencepost::platform
