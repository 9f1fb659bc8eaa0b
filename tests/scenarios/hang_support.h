#pragma once

#include <algorithm>
#include <chrono>

#include "harness/scenario.h"

namespace fencepost::test {

inline constexpr uint64_t kMillisecondNs = 1'000'000;

const Settings kNoWatchdog{{"hang_timeout_ms", "0"}};

// For a wait that is meant to be reported.
const Settings kImpatient{{"hang_timeout_ms", "60"}};
inline constexpr std::chrono::milliseconds kSeveralImpatientTimeouts{240};

// For progress that must come in time, even on a busy machine.
const Settings kTolerant{{"hang_timeout_ms", "400"}};
inline constexpr std::chrono::milliseconds kPastTheTolerantTimeout{600};

inline bool eventually(const std::function<bool()>& holds) {
    const auto deadline = std::chrono::steady_clock::now() + gpu::kPatience;
    while (!holds()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return true;
}

// Whether the chain, as opposed to the thread table, has a link made by this command.
inline bool has_link(const LoggedFinding& finding, std::string_view command) {
    return std::ranges::count(finding.sides, command, &LoggedSide::command) > 0;
}

// Whether the finding's own sentences contain the text.
inline bool says(const LoggedFinding& finding, std::string_view text) {
    std::string all = finding.message + finding.why + finding.fix;
    for (const LoggedSide& side : finding.sides) all += side.detail;
    return all.find(text) != std::string::npos;
}

}  // namespace fencepost::test
