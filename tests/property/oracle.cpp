#include "property/oracle.h"

#include <algorithm>
#include <span>
#include <utility>

namespace fencepost::property {
namespace {

uint8_t last_of(Operations operations) { return std::bit_width(operations) - 1; }

}  // namespace

void Oracle::flag_if(bool condition, Hazard hazard) {
    if (condition) device_.hazards.set(hazard);
}

template <typename Predicate>
bool Oracle::any_pending_run(const Predicate& matches) const {
    return std::any_of(runs_.begin(), runs_.end(), [&](const Run& run) {
        return matches(run) && !run.seen_by_event && (!run.finish || device_.may_be_pending(run.finish));
    });
}

bool Oracle::is_pending(uint8_t command_buffer) const {
    return any_pending_run([&](const Run& run) { return run.command_buffer == command_buffer; });
}

bool Oracle::wait_for(Operations operations) {
    if (!device_.can_run(operations)) return false;
    if (!device_.may_be_pending(operations)) return true;
    device_.observe([&](const State& state) { return (operations & ~state.done) == 0; });
    return true;
}

void Oracle::empty_command_buffer(uint8_t index) {
    flag_if(is_pending(index), CommandsResetInUse);
    command_buffers_[index] = {};
}

void Oracle::check_destroyed(Operations uses) {
    flag_if(device_.may_be_pending(uses), DestroyedInUse);
    // Leniency: a polled event can show that the uses have run while the rest of their batch is pending.
    for_each_in(uses, [&](uint8_t index) {
        while (device_.operations[index].kind != Operation::Kind::Finish) ++index;
        if (device_.may_be_pending(only(index))) device_.tolerated.set(DestroyedInUse);
    });
}

template <typename Predicate>
void Oracle::destroy_recorded(Operations uses, const Predicate& names_it) {
    check_destroyed(uses);
    for (CommandBuffer& buffer : command_buffers_) {
        // Those commands do nothing to the object that takes its place.
        const auto end = buffer.commands.begin() + buffer.length;
        const auto removed = end - std::remove_if(buffer.commands.begin(), end, names_it);
        buffer.length -= removed;
        if (removed > 0) buffer.phase = CommandBuffer::Phase::Invalid;
    }
}

uint8_t Oracle::add(Operation operation) {
    const uint8_t index = device_.count++;
    // A semaphore wait holds back its batch and all that comes later on the queue.
    operation.needs |= starts_ & device_.on_queue[operation.queue];
    device_.operations[index] = operation;
    device_.on_queue[operation.queue] |= only(index);
    return index;
}

void Oracle::add_waits(Operation start, const std::vector<SemaphoreUse>& waits) {
    if (waits.empty()) return;
    start.kind = Operation::Kind::Start;
    for (const SemaphoreUse& wait : waits) {
        (wait.timeline ? timeline_waits_ : binary_waits_)[wait.index] |= only(device_.count);
        if (wait.timeline) {
            start.values[wait.index] = std::max(start.values[wait.index], wait.value);
            continue;
        }
        // The signal, and all that it depends on, must have been submitted.
        Executions::Binary& binary = device_.binaries[wait.index];
        if (!device_.can_run(binary.signals)) device_.explore();
        const Operations unconsumed = binary.signals & ~consumed_[wait.index];
        const Operations available = unconsumed & device_.possibly_done;
        flag_if(!available, WaitWithoutSignal);
        if (!unconsumed) continue;
        const Operations signal = only(std::countr_zero(available ? available : unconsumed));
        consumed_[wait.index] |= signal;
        start.needs |= signal;
        binary.waits |= only(device_.count);
    }
    starts_ |= only(add(start));
}

// The commands among `earlier` that a first synchronization scope of `stages` takes in.
Operations Oracle::earlier_in_scope(Operations earlier, uint8_t stages) const {
    Operations scope = 0;
    for_each_in(earlier & commands_, [&](uint8_t index) {
        const Command& command = device_.operations[index].command;
        uint8_t own = dependencies_ & only(index) ? command.destination : command.source;
        if (command.kind == Command::Kind::Fill) own = kTransfer;
        if (own & stages) scope |= only(index);
    });
    return scope;
}

void Oracle::add_command(Operation operation) {
    const Command& command = operation.command;
    const Operations earlier = device_.on_queue[operation.queue];
    const Operations self = only(device_.count);
    Executions::Event& event = device_.events[command.event];
    switch (command.kind) {
        case Command::Kind::Fill:
            operation.needs = earlier_in_scope(earlier & dependencies_, kTransfer);
            device_.fills |= self;
            break;
        case Command::Kind::Barrier:
            operation.needs = earlier_in_scope(earlier, command.source);
            dependencies_ |= self;
            break;
        case Command::Kind::Wait:
            operation.needs = earlier & (event.sets | event.resets);
            if (const Operations sets = earlier & event.sets; sets && command.source != kHostStage) {
                operation.needs |= earlier_in_scope(earlier & (only(last_of(sets)) - 1), command.source);
            }
            // Leniency: a wait is taken to follow a second set too, though that one did nothing.
            if (const Operations sets = earlier & event.sets; std::popcount(sets) > 1) {
                const Operations since_previous = ~(only(last_of(sets & ~only(last_of(sets)))) - 1);
                if (!(event.resets & earlier & since_previous)) permitted_.set(ResetRace);
            }
            event.waits |= self;
            dependencies_ |= self;
            break;
        case Command::Kind::Set:
        case Command::Kind::Reset:
            // Only ALL_COMMANDS takes in other event commands.
            operation.needs = earlier_in_scope(
                command.source == kAllStages ? earlier : earlier & (dependencies_ | device_.fills), command.source);
            // Of two sets with one mask, the first is ready whenever the second is.
            if (command.kind == Command::Kind::Set) operation.needs |= earlier & event.sets;
            (command.kind == Command::Kind::Set ? event.sets : event.resets) |= self;
            break;
    }
    // Leniency: a narrow dependency takes in an ALL_COMMANDS set or reset, but perhaps not what that waited for.
    if ((dependencies_ & self) && command.source != kAllStages) {
        for_each_in(operation.needs & commands_ & ~dependencies_, [&](uint8_t index) {
            const Operation& taken = device_.operations[index];
            const bool orders_more = device_.may_be_pending(taken.needs & commands_ & ~device_.fills);
            if (taken.command.source == kAllStages && orders_more) permitted_.set(ResetRace);
        });
    }
    commands_ |= self;
    add(operation);
}

bool Oracle::add_command_buffer(const Operation& place, uint8_t index) {
    CommandBuffer& buffer = command_buffers_[index];
    if (buffer.phase == CommandBuffer::Phase::Empty) return false;
    flag_if(buffer.usage != Usage::Simultaneous && is_pending(index), ResubmitInUse);
    flag_if(buffer.phase == CommandBuffer::Phase::Invalid, Invalidated);
    if (buffer.usage == Usage::OneTime) buffer.phase = CommandBuffer::Phase::Invalid;
    const Operations before = device_.submitted();
    for (const Command& command : std::span(buffer.commands).first(buffer.length)) {
        Operation operation = place;
        operation.command = command;
        add_command(operation);
    }
    runs_.push_back({index, device_.count, device_.submitted() & ~before});
    return true;
}

Operations Oracle::add_signals(Operation finish, const std::vector<SemaphoreUse>& signals) {
    const Operations self = only(device_.count);
    finish.kind = Operation::Kind::Finish;
    finish.needs = device_.on_queue[finish.queue];
    for (const SemaphoreUse& signal : signals) {
        Operations& all =
            signal.timeline ? device_.timelines[signal.index].signals : device_.binaries[signal.index].signals;
        // The signals of one batch are unordered.
        flag_if(all & self, signal.timeline ? TimelineOrder : DoubleSignal);
        all |= self;
        if (signal.timeline) finish.values[signal.index] = std::max(finish.values[signal.index], signal.value);
    }
    add(finish);
    return self;
}

bool Oracle::submit(const Call& call) {
    const Operation place{.queue = call.object, .submit = submits_++};
    Operations finish = 0;
    for (const Batch& batch : call.batches) {
        const size_t most_operations = 2 + batch.command_buffers.size() * CommandBuffer{}.commands.size();
        if (device_.count + most_operations > kMaxOperations) return false;
        add_waits(place, batch.waits);
        for (const uint8_t index : batch.command_buffers) {
            if (!add_command_buffer(place, index)) return false;
        }
        finish = add_signals(place, batch.signals);
        for (Run& run : std::span(runs_).last(batch.command_buffers.size())) run.finish = finish;
    }
    if (call.fence != kNone) {
        if (device_.count == kMaxOperations) return false;
        Fence& fence = fences_[call.fence];
        flag_if(fence.signaled_or_pending,
                device_.may_be_pending(fence.signal) ? FenceSubmitInUse : FenceSubmitSignaled);
        fence = {true, finish ? finish : add_signals(place, {})};
    }
    device_.explore();
    check_for_deadlock();
    return true;
}

// A cycle has to be reported once nothing else holds its queues back. One through a wait for a value above a blocked
// signal ends in a hang or in a timeline that falls, and may be left until that happens.
void Oracle::check_for_deadlock() {
    if (!has_blocked_work() || !device_.is_deadlocked(Executions::Help::BelowEveryPendingSignal)) return;
    permitted_.set(Deadlock);
    if (helping_call()) return;
    const bool certain = device_.is_deadlocked(Executions::Help::WithAnyValueNotPending);
    (certain ? device_.hazards : device_.tolerated).set(Deadlock);
}

void Oracle::signal_from_host(uint8_t timeline, uint8_t value) {
    flag_if(value <= device_.timeline_value(timeline, device_.surely_done) ||
                value >= device_.lowest_pending_signal(timeline, device_.surely_done),
            TimelineOrder);
    // Leniency: a higher signal that nothing holds back may get there first, which is only a note.
    const bool is_note = device_.hazards.none() && value <= device_.timeline_value(timeline, device_.possibly_done);
    uint8_t& host_value = device_.timelines[timeline].host_value;
    host_value = std::max(host_value, value);
    device_.explore();
    check_for_deadlock();
    if (is_note) device_.tolerated |= std::exchange(device_.hazards, {}).set(TimelineOrder);
}

void Oracle::write_event_from_host(uint8_t event, bool set) {
    Executions::Event& uses = device_.events[event];
    if (set) {
        flag_if(device_.may_be_pending(uses.waits), HostSetLate);
        // The rule speaks of the command buffer, which can be pending after its wait has passed.
        if (any_pending_run([&](const Run& run) { return run.commands & uses.waits; })) {
            device_.tolerated.set(HostSetLate);
        }
        // A late set is the graver fault.
        if (!device_.may_be_pending(uses.waits))
            flag_if(device_.may_be_pending(uses.resets & device_.possibly_done), ResetRace);
        // A reset that cannot start yet will undo the set.
        if (device_.may_be_pending(uses.resets)) device_.tolerated.set(ResetRace);
    } else {
        flag_if(device_.may_be_pending(uses.waits & device_.possibly_done), HostResetInUse);
    }
    if (device_.may_be_pending((set ? uses.sets | uses.resets : uses.sets) & device_.possibly_done)) uses.raced = true;
    for (State& state : device_.states) {
        EventState& now = state.events[event];
        if (!set) now = {};
        if (set && now.setter == kNone) now.setter = EventState::kByHost;
    }
    device_.explore();
}

bool Oracle::poll_event(uint8_t event, bool set) {
    const auto shows = [&](const State& state) { return (state.events[event].setter != kNone) == set; };
    const auto ends_otherwise = [&](const State& state) {
        return state.done == device_.possibly_done && !shows(state);
    };
    const Executions::Event& uses = device_.events[event];
    if (uses.raced || std::any_of(device_.states.begin(), device_.states.end(), ends_otherwise)) return false;
    const Operations unseen = (set ? uses.sets : uses.resets) & ~device_.surely_done;
    device_.observe(shows);

    // Leniency: a command that is seen to have run proves all earlier work of its queue, whatever its stages.
    for_each_in(unseen & device_.surely_done, [&](uint8_t index) {
        const Operation& seen = device_.operations[index];
        wait_for(device_.on_queue[seen.queue] & (only(index) - 1));
        for (Run& run : runs_) {
            const bool covered = run.end <= index || (run.end == index + 1 && seen.command.source == kAllStages);
            if (covered && (run.finish & device_.on_queue[seen.queue])) run.seen_by_event = true;
        }
    });
    return true;
}

bool Oracle::apply(const Call& call) {
    const uint8_t object = call.object;
    switch (call.kind) {
        case Call::Kind::Record: {
            empty_command_buffer(object);
            CommandBuffer& buffer = command_buffers_[object];
            if (call.commands.size() > buffer.commands.size()) return false;
            buffer = {CommandBuffer::Phase::Executable, call.usage, static_cast<uint8_t>(call.commands.size())};
            std::copy(call.commands.begin(), call.commands.end(), buffer.commands.begin());
            return true;
        }
        case Call::Kind::Submit:
            return submit(call);
        case Call::Kind::WaitFence:
        case Call::Kind::PollFence:
            return fences_[object].signaled_or_pending && wait_for(fences_[object].signal);
        case Call::Kind::MissFence:
            return !fences_[object].signaled_or_pending || !device_.can_run(fences_[object].signal);
        case Call::Kind::ResetFence:
        case Call::Kind::DestroyFence:
            flag_if(device_.may_be_pending(fences_[object].signal),
                    call.kind == Call::Kind::ResetFence ? FenceResetInUse : DestroyedInUse);
            fences_[object] = {};
            return true;
        case Call::Kind::WaitTimeline:
        case Call::Kind::PollTimeline: {
            // A fast GPU shows a poll nothing but the last value.
            const uint8_t last = device_.timeline_value(object, device_.possibly_done);
            if (call.kind == Call::Kind::PollTimeline ? call.value != last : call.value > last) return false;
            device_.observe(
                [&](const State& state) { return device_.timeline_value(object, state.done) >= call.value; });
            return true;
        }
        case Call::Kind::MissTimeline:
            return call.value > device_.timeline_value(object, device_.possibly_done);
        case Call::Kind::SignalTimeline:
            signal_from_host(object, call.value);
            return true;
        case Call::Kind::SetEvent:
        case Call::Kind::ResetEvent:
            write_event_from_host(object, call.kind == Call::Kind::SetEvent);
            return true;
        case Call::Kind::PollEvent:
            return poll_event(object, call.value);
        case Call::Kind::QueueIdle:
            return wait_for(device_.on_queue[object]);
        case Call::Kind::DeviceIdle:
            return wait_for(device_.submitted());
        case Call::Kind::ResetPool:
            for (uint8_t index = 0; index < kCommandBuffers; ++index) empty_command_buffer(index);
            return true;
        case Call::Kind::FreeCommandBuffer:
            empty_command_buffer(object);
            return true;
        case Call::Kind::DestroyBinary:
            check_destroyed(device_.binaries[object].signals | binary_waits_[object]);
            device_.binaries[object] = {};
            return true;
        case Call::Kind::DestroyTimeline:
            check_destroyed(device_.timelines[object].signals | timeline_waits_[object]);
            device_.timelines[object] = {};
            return true;
        case Call::Kind::DestroyEvent: {
            Executions::Event& uses = device_.events[object];
            destroy_recorded(uses.sets | uses.resets | uses.waits,
                             [&](const Command& command) { return command.names_event() && command.event == object; });
            uses = {};
            for (State& state : device_.states) state.events[object] = {};
            return true;
        }
        case Call::Kind::DestroyBuffer:
            destroy_recorded(device_.fills, [](const Command& command) { return command.kind == Command::Kind::Fill; });
            device_.fills = 0;
            return true;
    }
    return false;
}

// A legal step towards a host signal that some blocked batch waits for.
std::optional<Call> Oracle::helping_call() const {
    std::optional<Call> call;
    for_each_in(starts_ & ~device_.possibly_done, [&](uint8_t index) {
        for (uint8_t timeline = 0; timeline < kTimelines && !call; ++timeline) {
            const uint8_t value = device_.operations[index].values[timeline];
            const uint8_t last = device_.timeline_value(timeline, device_.possibly_done);
            if (value <= last || value >= device_.lowest_pending_signal(timeline, device_.possibly_done)) continue;
            const bool caught_up = device_.timeline_value(timeline, device_.surely_done) == last;
            call = caught_up ? Call{Call::Kind::SignalTimeline, timeline, value}
                             : Call{Call::Kind::WaitTimeline, timeline, last};
        }
    });
    return call;
}

std::optional<Call> Oracle::next_closing_call() const {
    if (!device_.may_be_pending(device_.submitted())) return std::nullopt;
    return helping_call().value_or(Call{Call::Kind::DeviceIdle});
}

}  // namespace fencepost::property
