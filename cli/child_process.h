#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace fencepost::cli {

// A program that runs in this process's environment and gets the signals sent to this process.
class ChildProcess {
  public:
    // Throws std::system_error if the program cannot be started.
    explicit ChildProcess(std::vector<std::string> command);

    using Clock = std::chrono::steady_clock;

    // Its exit status, or 128 plus the signal that ended it. Nothing if `deadline` passes first. `before_stopping` runs
    // before the first signal that asks it to stop is passed on.
    std::optional<int> wait(Clock::time_point deadline, const std::function<void()>& before_stopping = {});

    // Asks it and these descendants to end, and kills them if they do not.
    void stop(const std::vector<uint64_t>& descendants);

    enum class Descendants : uint8_t { Gone, Running, Interrupted };

    // After `wait`: waits for the processes that it left behind. A signal is passed to `recipients` and ends the wait.
    Descendants wait_for_descendants(std::chrono::milliseconds limit, const std::vector<uint64_t>& recipients);

    // After `wait`: "SIGSEGV (Segmentation fault)" if a signal ended it, otherwise nothing.
    std::string fatal_signal() const;

    // Whether it was asked to stop.
    bool interrupted() const { return interrupted_; }

  private:
    // Whether any child remains.
    bool reap();

    sigset_t signals_{};
    pid_t process_ = 0;
    int status_ = -1;
    int fatal_signal_ = 0;
    bool interrupted_ = false;
};

// Whether the process is alive and descends from this one.
bool is_live_descendant(uint64_t process);

}  // namespace fencepost::cli
