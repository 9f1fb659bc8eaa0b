#pragma once

#include <array>
#include <atomic>

#include "rules/suspect_table.h"
#include "threads/usage.h"

namespace fencepost::rules {

// How long calls may be held. A little under what is promised, since a sleep can overrun.
struct HoldBudget {
    Nanoseconds initial;
    double share_of_run_time;
    Nanoseconds longest_hold;
};
inline constexpr HoldBudget kDefaultHoldBudget{std::chrono::milliseconds(90), 0.018, std::chrono::milliseconds(18)};
inline constexpr HoldBudget kHardHoldBudget{std::chrono::seconds(1), 0.25, std::chrono::milliseconds(100)};

// Tells the time and holds the calling thread.
class Holder {
  public:
    virtual ~Holder() = default;
    virtual Nanoseconds now() = 0;

    // Lasts till `until`, or after `at_least` for as long as other threads make calls. Returns whether one walked in.
    virtual bool hold(Nanoseconds at_least, Nanoseconds until) = 0;
};

// Two threads that share an object without a lock seldom overlap, and the layer cannot see the application's locks.
// So a call after which an object has changed hands becomes a suspect. On a later visit its thread is held, before the
// driver is called, for about as long as the gap. If another thread walks in, the race is proven; a lock keeps it out.
// This class decides whom to hold, and for how long. Thread-safe.
class Provoker {
  public:
    // One call's use of one object.
    struct Use {
        Holder& holder;
        const HoldBudget& budget;
        Usage& usage;
        CallSite call;
        ThreadId thread;
        bool write;
        bool may_hold;
    };

    struct Totals {
        uint64_t holds;
        Nanoseconds held;
        Nanoseconds longest_hold;
    };

    // Starts the budget afresh and forgets all suspects.
    void restart(Nanoseconds now);

    // For an object that no other thread has used, one that is changing hands for the first time, and one that has.
    void use_unshared(const Use& use);
    void learn_from_first_handover(const Use& use);
    void use_shared(const Use& use, Sharing& sharing);

    // Whether its objects tend to change hands, which matters for those too short-lived to have a history of their own.
    bool is_suspect_site(CallSite call) const { return suspect_sites_[site_slot(call)].get() == call; }

    Totals totals() const { return {holds_, Nanoseconds(spent_ns_.load()), longest_hold_}; }

  private:
    // A suspect is known by its call site, by that and the object, and by those and the thread.
    struct Keys {
        uint64_t site;
        uint64_t object;
        uint64_t thread;
    };

    // The latest series of holds, all of one thread. Until it has worn off, threads do not keep their usual times.
    struct Disturbance {
        bool covers(Nanoseconds time) const { return time < until.get(); }

        Relaxed<ThreadId> thread;
        Relaxed<Nanoseconds> from;
        Relaxed<Nanoseconds> until;
    };

    static size_t site_slot(CallSite call) { return scramble(call.bits()) >> 56; }
    Keys keys_of(CallSite call, const Usage& usage, ThreadId thread) const;
    uint64_t key_for_any_use(const Usage& usage) const;
    uint64_t key_for_new_objects(CallSite call) const;
    Suspect* find_suspect(const Keys& keys);

    void learn_gap(uint64_t key, CallSite partner, Nanoseconds gap, Nanoseconds now);
    void note_pair(const Use& second, CallSite first, Nanoseconds gap, Nanoseconds now);
    void learn_from_hold(const Usage& usage, const Sharing::Visit& held, Nanoseconds now);
    Nanoseconds learn_from_visits(const Use& use, Sharing& sharing, Nanoseconds now);

    Nanoseconds longest_allowed_hold(const HoldBudget& budget, Nanoseconds now) const;
    Nanoseconds time_to_try_all(Nanoseconds now) const;
    bool reserve(const HoldBudget& budget, Nanoseconds length, Nanoseconds effort, Nanoseconds now);
    bool try_suspect(const Use& use, Suspect& suspect, Nanoseconds related_effort, Nanoseconds partner_seen,
                     Nanoseconds now);

    std::array<Published<CallSite>, 256> suspect_sites_{};
    SuspectTable suspects_;
    std::array<Relaxed<uint64_t>, 1024> known_pairs_{};  // one bit for each pair of call sites; never evicted
    Disturbance disturbance_;
    Relaxed<uint64_t> run_;  // part of every key, so that a new run finds no old suspects
    Relaxed<Nanoseconds> start_;
    Relaxed<Nanoseconds> last_new_pair_;
    Relaxed<Nanoseconds> last_untried_suspect_;
    Relaxed<uint32_t> suspects_tried_;
    std::atomic<int64_t> spent_ns_{0};
    std::atomic<uint64_t> holds_{0};
    Relaxed<Nanoseconds> longest_hold_;
};

}  // namespace fencepost::rules
