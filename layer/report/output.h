#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace spdlog {
class logger;
}

namespace fencepost::report {

// A destination for whole records. The first failure is reported on stderr, and none reaches the caller.
class Output {
  public:
    // `target` is "stderr", "stdout", "none", empty, or a path in which %p stands for the process id.
    explicit Output(const std::string& target);

    bool is_open() const { return logger_ != nullptr; }
    bool wants_colour() const { return colour_; }
    void write(std::string_view record) const;

  private:
    std::shared_ptr<spdlog::logger> logger_;
    bool colour_ = false;
};

// Prints "fencepost: <message>" on stderr, once in the life of the process.
void complain(const std::string& message);

}  // namespace fencepost::report
