#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "threads/thread.h"

namespace fencepost {

// The recent history of an object that has passed between threads.
struct Sharing {
    static constexpr size_t kMostUsers = 64;

    struct Visit {
        CallSite call;
        ThreadId thread = 0;
        bool write = false;
        bool held = false;
        Nanoseconds time{};
    };

    Relaxed<uint64_t> handovers;
    Relaxed<uint32_t> uses_to_skip;  // a busy object is watched in bursts

    Lock lock;  // guards what follows
    std::array<Visit, 8> visits;
    uint32_t burst_length = 0;
    Nanoseconds burst_start{};
    std::vector<ThreadId> users;
};

// Which threads are using an object, or one descriptor of it, and which did last.
struct Usage {
    Usage() = default;
    Usage(const Usage&) = delete;
    Usage& operator=(const Usage&) = delete;
    ~Usage() { delete sharing.load(); }

    // Leaves `writer` alone: a thread that raced the object's destruction may still have to let go of it.
    void forget_history();

    // The watchdog asks the driver about one fence or semaphore at a time, which nobody may reset or destroy meanwhile.
    static inline constinit std::atomic<const Usage*> being_probed{nullptr};
    void wait_for_probe() const {
        for (Backoff backoff; being_probed.load() == this;) [[unlikely]] {
                backoff.pause();
            }
    }

    std::atomic<Thread*> writer{nullptr};  // the thread inside a call that needs the object to itself
    std::atomic<uint64_t> readers{0};      // Thread::bit of each that has read it since the last write
    // For a command pool: the thread that records from it without claiming it for each command. It shows that it is
    // inside one with Thread::enter_as_resident. Any claim ends the residence.
    std::atomic<Thread*> resident{nullptr};
    Relaxed<bool> had_eviction;  // a residence has had to be ended, or could not be, so there are no more
    Relaxed<ThreadId> last_writer;
    Relaxed<ThreadId> trusted;  // a thread whose recorded commands need no closer look
    Relaxed<uint32_t> part;     // while written: which of the descriptors that share this record
    Relaxed<uint8_t> commands_to_watch;
    Relaxed<bool> shared;
    Published<CallSite> last_call;
    Relaxed<Nanoseconds> last_time;  // zero unless that call's site is a suspect
    std::atomic<Sharing*> sharing{nullptr};
    std::atomic<void*> sanitizer_token{nullptr};
};

}  // namespace fencepost
