#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <thread>

#include "platform/windows/system_calls.h"

namespace fencepost::cli {

// A pipe whose text is shown on this process's console. A program with windows has no console, so the layer's reports
// would otherwise be lost.
class OutputRelay {
  public:
    explicit OutputRelay(std::FILE* console);
    ~OutputRelay();

    // For a child to inherit.
    HANDLE input() const { return input_.get(); }

    // Shows all that has been written so far.
    void drain();

  private:
    std::FILE* console_;
    OwnedHandle input_;
    OwnedHandle output_;
    std::mutex mutex_;  // for reading, and held_
    std::string held_;  // the start of a character whose end has not come
    std::atomic<bool> is_closing_ = false;
    std::thread thread_;
};

}  // namespace fencepost::cli
