#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "findings/rule.h"

namespace spdlog {
class logger;
}

namespace fencepost::report {

// Whole records, each to several files. A file's first failure is reported on stderr. Thread-safe.
class Output {
  public:
    // A target is "stderr", "stdout", "none", empty, or a path in which %p stands for the process id. Findings below
    // `least` are left out.
    explicit Output(std::span<const std::string> targets, Severity least = Severity::Note);

    bool has_targets() const { return has_targets_; }
    bool wants(Severity severity) const;
    bool wants_colour() const { return colour_; }

    // Whether every target took it. A record is given with or without its last line end.
    bool write_finding(Severity severity, std::string_view record);

    // For the records that start and end a run, which no level leaves out.
    void write(std::string_view record);
    void flush();

  private:
    std::shared_ptr<spdlog::logger> logger_;
    std::atomic<uint64_t> failures_ = 0;
    bool has_targets_ = false;
    bool all_opened_ = true;
    bool colour_ = false;
};

// Prints "fencepost: <message>" on stderr, once in the life of the process.
void complain(const std::string& message);

}  // namespace fencepost::report
