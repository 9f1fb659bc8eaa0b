#pragma once

#include <bit>

#include "property/hazard.h"
#include "property/program.h"

// Every state that the device can be in, found by running the submitted operations in every order that Vulkan allows.
// There are no clocks here and no happens-before relation: only what each operation waits for, and what it does.
namespace fencepost::property {

// One bit for each operation, in the order of submission.
using Operations = uint64_t;
inline constexpr uint8_t kMaxOperations = 64;
constexpr Operations only(size_t index) { return Operations{1} << index; }

template <typename Visit>
void for_each_in(Operations operations, const Visit& visit) {
    for (; operations; operations &= operations - 1) visit(static_cast<uint8_t>(std::countr_zero(operations)));
}

struct Operation {
    // A batch is a Start (its semaphore waits, if any), its commands, and a Finish (its signals, and the call's fence).
    enum class Kind : uint8_t { Start, Command, Finish };
    Kind kind = Kind::Command;
    uint8_t queue = 0;
    uint8_t submit = 0;
    Command command;
    std::array<uint8_t, kTimelines> values{};  // awaited by a Start, signaled by a Finish; 0 for none
    Operations needs = 0;
};

struct EventState {
    static constexpr uint8_t kByHost = kNone - 1;
    uint8_t setter = kNone;       // the set that took effect
    uint8_t ignored_set = kNone;  // the first that found the event signaled from an earlier use
    bool awaited = false;
    bool operator==(const EventState&) const = default;
};

struct State {
    Operations done = 0;
    std::array<EventState, kEvents> events;
    bool operator==(const State&) const = default;
};

struct Executions {
    struct Binary {
        Operations signals = 0;
        Operations waits = 0;
    };
    struct Timeline {
        uint8_t host_value = 0;
        Operations signals = 0;
    };
    struct Event {
        Operations sets = 0;
        Operations resets = 0;
        Operations waits = 0;
        bool raced = false;  // two writes that no rule forbids can land in either order
    };

    // Adds every state that the device can reach by itself, and notes each hazard on the way.
    void explore();
    // The host has seen something: drops the states in which it could not have.
    template <typename Predicate>
    void observe(const Predicate& holds) {
        std::erase_if(states, [&](const State& state) { return !holds(state); });
        explore();
    }

    Operations submitted() const { return count == kMaxOperations ? ~Operations{0} : only(count) - 1; }
    bool may_be_pending(Operations some) const { return (some & ~surely_done) != 0; }
    bool can_run(Operations some) const { return (some & ~possibly_done) == 0; }
    uint8_t timeline_value(uint8_t timeline, Operations done) const;
    // The lowest value signaled by an operation outside `done`, or kNone.
    uint8_t lowest_pending_signal(uint8_t timeline, Operations done) const;
    // Whether some work stays blocked however a later signal helps it.
    enum class Help : uint8_t { BelowEveryPendingSignal, WithAnyValueNotPending };
    bool is_deadlocked(Help help) const;
    // What follows from a race that is tolerated is tolerated too.
    void flag_event(uint8_t event, Hazard hazard) {
        (events[event].raced || tolerated[ResetRace] ? tolerated : hazards).set(hazard);
    }

    std::array<Operation, kMaxOperations> operations;
    uint8_t count = 0;
    std::array<Binary, kBinaries> binaries;
    std::array<Timeline, kTimelines> timelines;
    std::array<Event, kEvents> events;
    std::array<Operations, kQueues> on_queue{};
    Operations fills = 0;

    std::vector<State> states = std::vector<State>(1);
    Operations surely_done = 0;
    Operations possibly_done = 0;
    Hazards hazards;
    Hazards tolerated;  // possible, but excused by a leniency

  private:
    Operations ready_in(const State& state) const;
    void check_races(uint8_t index, Operations ready);
    void check_signals(uint8_t index, const State& state);
    void run_event_command(uint8_t index, EventState& event);
};

}  // namespace fencepost::property
