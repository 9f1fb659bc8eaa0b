#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "findings/finding.h"
#include "report/output.h"

namespace fencepost::report {

// Most messengers print what they are given, but some drop it. So the text of a finding that is bound for both stderr
// and a messenger is held back, and printed only if the messenger has not written it. What is still held when the
// thread aborts or exits is printed then.
class HeldTexts {
  public:
    explicit HeldTexts(Output& stderr_output) : output_(stderr_output) {}
    HeldTexts(const HeldTexts&) = delete;
    HeldTexts& operator=(const HeldTexts&) = delete;
    ~HeldTexts();

    void hold(const Finding* finding, std::string text);

    // Runs `call_messengers`, whether or not the finding's text is held.
    void print_unless_written(const Finding* finding, const std::function<void()>& call_messengers);

    // Safe in a signal handler.
    static void print_those_of_this_thread();

  private:
    struct Held {
        bool was_written() const;

        const Finding* finding = nullptr;
        std::string text;
        bool is_settled = false;
        std::optional<uint64_t> thread_bytes;  // these two are from just before the messengers were called
        std::optional<uint64_t> stderr_bytes;
    };

    Output& output_;
    std::vector<Held> held_;
};

}  // namespace fencepost::report
