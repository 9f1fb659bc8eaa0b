#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>

namespace fencepost::platform {

// How many findings of each severity the processes under one `fencepost run` have made and not yet logged. The counts
// are in shared memory, so they outlast a process that is killed while it reports, and need no room on a disk.
class UnloggedFindings {
  public:
    enum class Role : uint8_t { Owner, Guest };

    // They go by the name of the run's log. Where the system offers no shared memory, they stay at zero.
    UnloggedFindings(const std::string& run_log, Role role);
    ~UnloggedFindings();
    UnloggedFindings(const UnloggedFindings&) = delete;
    UnloggedFindings& operator=(const UnloggedFindings&) = delete;

    void add(size_t severity, int64_t amount) {
        if (counts_ != nullptr) (*counts_)[severity] += amount;
    }
    uint64_t count(size_t severity) const { return counts_ != nullptr ? (*counts_)[severity].load() : 0; }

    // The same memory carries the owner's requests that each process say what its threads are doing.
    void request() { add(kRequests, 1); }
    uint64_t requests() const { return count(kRequests); }
    void answer() { add(kAnswers, 1); }
    uint64_t answers() const { return count(kAnswers); }

  private:
    using Counts = std::array<std::atomic<uint64_t>, 8>;
    static constexpr size_t kRequests = 6;
    static constexpr size_t kAnswers = 7;

    std::string owned_name_;   // on Linux
    void* section_ = nullptr;  // on Windows, whose name lasts while it is open
    Counts* counts_ = nullptr;
};

}  // namespace fencepost::platform
