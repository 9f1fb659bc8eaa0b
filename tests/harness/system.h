#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

// What the tests need from the operating system. All text is UTF-8.
namespace fencepost::test {

// Both std::getenv and the system see the change.
void set_variable(const std::string& name, const std::string& value);
void unset_variable(const std::string& name);
std::vector<std::pair<std::string, std::string>> all_variables();

// A value for a variable that lists paths, each as the loader wants it.
std::string path_list(const std::vector<std::string>& paths);
std::string make_temporary_directory(const std::string& prefix = "fencepost-test-");

// Loads the library for good.
void* function_of_library(const std::string& path, const char* name);

void name_this_thread(const std::string& name);
std::vector<std::string> thread_names();

inline constexpr size_t kPageSize = 4096;
enum class Protection : uint8_t { None, Read, ReadWrite };
// Of the pages that the bytes lie in.
void protect(void* address, size_t size, Protection protection);
// Any access to it faults.
void* guarded_page();
// Asks the system, so no handler of faults runs. May overwrite the word.
bool is_writable(uint32_t* word);

struct ChildResult {
    enum class Death : uint8_t { None, Killed, Aborted, Faulted, Breakpoint, Other };

    int status = -1;  // if it exited; Windows takes 3 for an abort
    Death death = Death::None;
    std::string output;  // stdout and stderr
};

// This program again, with this environment.
class ChildProcess {
  public:
    ChildProcess(const std::string& argument, const std::string& output_path);

    uint32_t id() const { return id_; }
    void kill() const;
    // For a child that calls `stop_this_process`.
    void wait_until_stopped() const;
    void resume() const;
    // Once. It leaves the output empty.
    ChildResult wait() const;

  private:
    uint32_t id_ = 0;
    [[maybe_unused]] void* handle_ = nullptr;
};

// A child calls it first: it then dies with its parent, and a crash opens no window.
void act_as_child();
// With no chance to clean up.
void kill_this_process();
// All its threads, as a debugger does.
void stop_this_process();

}  // namespace fencepost::test
