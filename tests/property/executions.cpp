#include "property/executions.h"

#include <algorithm>

namespace fencepost::property {
namespace {

// The states seen so far. Nearly all the test's time is spent here, so it is a flat table of indices.
class StateSet {
  public:
    explicit StateSet(std::vector<State>& states) : states_(states) { rebuild(); }

    void add(const State& state) {
        uint32_t& slot = slot_of(state);
        if (slot) return;
        states_.push_back(state);
        slot = states_.size();
        if (states_.size() * 2 > slots_.size()) rebuild();
    }

  private:
    uint32_t& slot_of(const State& state) {
        for (size_t position = state.done * 0x9e3779b97f4a7c15 >> 40;; ++position) {
            uint32_t& slot = slots_[position & (slots_.size() - 1)];
            if (!slot || states_[slot - 1] == state) return slot;
        }
    }

    void rebuild() {
        slots_.assign(std::bit_ceil(states_.size() * 8 + 1), 0);
        for (uint32_t index = 0; index < states_.size(); ++index) slot_of(states_[index]) = index + 1;
    }

    std::vector<State>& states_;
    std::vector<uint32_t> slots_;
};

}  // namespace

uint8_t Executions::timeline_value(uint8_t timeline, Operations done) const {
    uint8_t value = timelines[timeline].host_value;
    for_each_in(timelines[timeline].signals & done,
                [&](uint8_t index) { value = std::max(value, operations[index].values[timeline]); });
    return value;
}

uint8_t Executions::lowest_pending_signal(uint8_t timeline, Operations done) const {
    uint8_t value = kNone;
    for_each_in(timelines[timeline].signals & ~done,
                [&](uint8_t index) { value = std::min(value, operations[index].values[timeline]); });
    return value;
}

Operations Executions::ready_in(const State& state) const {
    Operations ready = 0;
    for_each_in(submitted() & ~state.done, [&](uint8_t index) {
        const Operation& operation = operations[index];
        if (operation.needs & ~state.done) return;
        for (uint8_t timeline = 0; timeline < kTimelines && operation.kind == Operation::Kind::Start; ++timeline) {
            if (operation.values[timeline] > timeline_value(timeline, state.done)) return;
        }
        ready |= only(index);
    });
    return ready;
}

// Two operations race if there is a state in which either can run next.
void Executions::check_races(uint8_t index, Operations ready) {
    const Operation& operation = operations[index];
    const Operations here = ready & on_queue[operation.queue];
    const Operations elsewhere = ready & ~here;
    Event& event = events[operation.command.event];
    if ((fills & only(index)) && (fills & elsewhere)) hazards.set(MemoryRace);
    if ((event.sets & only(index)) && (event.sets & elsewhere)) event.raced = true;
    if (event.resets & only(index)) {
        // A wait on an event in an unknown state orders whatever it might have.
        const bool any_raced = std::ranges::any_of(events, &Event::raced);
        if ((event.sets | event.waits) & here) (any_raced ? tolerated : hazards).set(ResetRace);
        if ((event.sets | event.waits) & elsewhere) hazards.set(CrossQueueReset);
    }
}

void Executions::check_signals(uint8_t index, const State& state) {
    for (const Binary& binary : binaries) {
        const bool signaled = std::popcount(binary.signals & state.done) > std::popcount(binary.waits & state.done);
        if ((binary.signals & only(index)) && signaled) hazards.set(DoubleSignal);
    }
    for (uint8_t timeline = 0; timeline < kTimelines; ++timeline) {
        const uint8_t value = operations[index].values[timeline];
        if (value && value <= timeline_value(timeline, state.done)) hazards.set(TimelineOrder);
    }
}

void Executions::run_event_command(uint8_t index, EventState& event) {
    const Operation& operation = operations[index];
    const Command& command = operation.command;
    const bool by_host = event.setter == EventState::kByHost;
    if (command.kind == Command::Kind::Reset) {
        event = {};
    } else if (command.kind == Command::Kind::Set) {
        if (event.setter == kNone) {
            event.setter = index;
        } else if (by_host || event.awaited || operations[event.setter].submit != operation.submit) {
            event.ignored_set = std::min(event.ignored_set, index);
        }
    } else if (event.setter == kNone) {
        flag_event(command.event, WaitNeverSet);
    } else {
        event.awaited = true;
        if (!by_host && operations[event.setter].queue != operation.queue) flag_event(command.event, CrossQueueWait);
        if (command.source != (by_host ? kHostStage : operations[event.setter].command.source)) {
            flag_event(command.event, WaitMismatch);
        }
        if (event.ignored_set == kNone) return;
        // A set on another queue cannot be the one that this wait was written for.
        if (operations[event.ignored_set].queue != operation.queue) {
            tolerated.set(StaleWait);
        } else if (event.ignored_set < index) {
            flag_event(command.event, StaleWait);
        }
    }
}

void Executions::explore() {
    StateSet seen(states);
    surely_done = submitted();
    possibly_done = 0;
    for (size_t visited = 0; visited < states.size(); ++visited) {  // NOLINT(modernize-loop-convert): it grows
        const State state = states[visited];
        surely_done &= state.done;
        possibly_done |= state.done;
        const Operations ready = ready_in(state);
        for_each_in(ready, [&](uint8_t index) {
            const Operation& operation = operations[index];
            State next = state;
            next.done |= only(index);
            if (operation.kind == Operation::Kind::Finish) check_signals(index, state);
            if (operation.kind == Operation::Kind::Command) {
                check_races(index, ready);
                if (operation.command.names_event()) run_event_command(index, next.events[operation.command.event]);
            }
            seen.add(next);
        });
    }
}

bool Executions::is_deadlocked(Help help) const {
    Operations done = possibly_done;
    for (Operations before = ~done; before != done;) {
        before = done;
        for_each_in(submitted() & ~done, [&](uint8_t index) {
            const Operation& operation = operations[index];
            if (operation.needs & ~done) return;
            for (uint8_t timeline = 0; timeline < kTimelines && operation.kind == Operation::Kind::Start; ++timeline) {
                const uint8_t value = operation.values[timeline];
                if (help == Help::BelowEveryPendingSignal && value >= lowest_pending_signal(timeline, done)) return;
                if (value <= timeline_value(timeline, done)) continue;
                bool is_taken = false;
                for_each_in(timelines[timeline].signals & ~done,
                            [&](uint8_t signal) { is_taken |= operations[signal].values[timeline] == value; });
                if (is_taken) return;
            }
            done |= only(index);
        });
    }
    return done != submitted();
}

}  // namespace fencepost::property
