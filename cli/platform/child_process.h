#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace fencepost::cli {

// A program that runs in this process's environment, and gets the signals or Ctrl-C sent to this process.
class ChildProcess {
  public:
    // Throws std::system_error if the program cannot be started.
    explicit ChildProcess(std::vector<std::string> command);
    ~ChildProcess();

    using Clock = std::chrono::steady_clock;

    // Its exit status, or 128 plus the signal that ended it. Nothing if `deadline` passes first. `before_stopping` runs
    // before the first signal that asks it to stop is passed on.
    std::optional<int> wait(Clock::time_point deadline, const std::function<void()>& before_stopping = {});

    // Asks it and these descendants to end, and kills them if they do not. Windows does so to all descendants.
    void stop(const std::vector<uint64_t>& descendants);

    enum class Descendants : uint8_t { Gone, Running, Interrupted };

    // After `wait`: waits for the processes that it left behind. A signal is passed to `recipients` and ends the wait.
    Descendants wait_for_descendants(std::chrono::milliseconds limit, const std::vector<uint64_t>& recipients);

    // Whether the process is alive, and is this child or descends from it.
    bool is_live_descendant(uint64_t process) const;

    // After `wait`: "SIGSEGV (Segmentation fault)" if a signal or an exception ended it, otherwise nothing.
    std::string cause_of_death() const;

    // Whether it was asked to stop.
    bool interrupted() const { return interrupted_; }

  private:
    static constexpr std::chrono::seconds kTimeToEnd{5};

    struct State;
    std::unique_ptr<State> state_;
    bool interrupted_ = false;
};

}  // namespace fencepost::cli
