#include "engine/host_sync.h"

#include "advice/adviser.h"
#include "engine/mapped_memory.h"
#include "engine/progress.h"
#include "rules/event.h"
#include "rules/hang.h"
#include "rules/semaphore.h"
#include "rules/timeline.h"

namespace fencepost::engine {
namespace {

using namespace rules;
using Status = Event::Status;

void raise(Check& check, Semaphore& semaphore, uint64_t value) {
    semaphore.timeline.reached = std::max(semaphore.timeline.reached, value);
    if (!check.schedule().has_held()) return;
    advance(check);
    check_for_deadlock(check);
}

}  // namespace

void observe_fence(Check& check, Fence& fence) {
    fence.state.seen_by = check.call;
    fence.state.seen_on = check.thread.id;
    observe(check, fence.state.signal, &fence);
}

void signal_timeline_from_host(Check& check, Semaphore& semaphore, uint64_t value) {
    semaphore.timeline.drop_finished(check.schedule().host());
    if (!semaphore.shared) check_host_signal(check, semaphore, value);
    semaphore.timeline.last_signal = check.here();
    check.thread.achievements.add(1);
    raise(check, semaphore, value);
}

void observe_timeline(Check& check, Semaphore& semaphore, uint64_t value) {
    Semaphore::Timeline& state = semaphore.timeline;
    const auto observe_released_up_to = [&](uint64_t limit) {
        const TimelineSignal* above = limit != ~uint64_t{0} ? state.first_at_least(limit + 1) : nullptr;
        const size_t end = above != nullptr ? above - state.signals.data() : state.signals.size();
        // Highest first: in a legal program it stands for all the others.
        for (size_t i = end; i > state.oldest; --i)
            observe(check, state.signals[i - 1].at, &semaphore, state.signals[i - 1].value);
        state.drop_finished(check.schedule().host());
    };
    // A held signal that must have run was let go by something unseen.
    if (value > state.highest_released() && !state.held.empty()) {
        auto source = state.held.lower_bound(value);
        if (source == state.held.end() || (semaphore.shared && source->first != value)) {
            source = source == state.held.begin() ? state.held.end() : std::prev(source);
        }
        if (source != state.held.end()) observe(check, source->second, &semaphore, source->first);
    }
    state.drop_finished(check.schedule().host());
    const TimelineSignal* lowest = value > state.reached ? state.first_at_least(value) : nullptr;
    observe_released_up_to(lowest != nullptr ? lowest->value : value);
    if (value > state.reached) raise(check, semaphore, value);
    if (value > semaphore.seen_value.load(std::memory_order_relaxed))
        semaphore.seen_value.store(value, std::memory_order_release);
}

void catch_up(Check& check, Event& event) {
    const Schedule& schedule = check.schedule();
    auto& held = event.state.held_uses;
    for (const Event::Use& use : held) {
        // The host may know through another API that this has run.
        if (!schedule.is_pending(use.origin.at)) assume(check, use.origin.at);
    }
    std::erase_if(held, [&](const Event::Use& use) { return !schedule.is_held(use.origin.at); });
    drop_finished_commands(schedule, event);
}

void observe_event(Check& check, Event& event, bool signaled) {
    catch_up(check, event);
    Event::State& state = event.state;
    if (state.settled == (signaled ? Status::Signaled : Status::Unsignaled)) return;
    const auto first_change = [&] { return std::ranges::find(state.changes, signaled, &Event::Change::signaled); };
    if (first_change() == state.changes.end()) {
        const Event::Use* held = find_use(state.held_uses, signaled ? EventCommand::Set : EventCommand::Reset);
        if (held == nullptr || state.settled == Status::Unknown) return;
        check.schedule().force(held->origin.at);
        advance(check);
        if (first_change() == state.changes.end()) return;
    }
    const Event::Change change = *first_change();
    state.seen_through = change.at;
    // Only a command that waits for every stage shows that all earlier work has really finished.
    if (change.proves.tick > change.at.tick) return observe(check, change.proves);
    if (check.device().adviser) check.device().adviser->note_polled_event();
    assume(check, change.proves);
}

void share(Check& check, Semaphore& semaphore) {
    if (std::exchange(semaphore.shared, true)) return;
    std::vector<Point> signals{semaphore.binary.current.origin.at};
    for (const BinarySignal& held : semaphore.binary.held) signals.push_back(held.origin.at);
    for (const TimelineSignal& released : semaphore.timeline.signals) signals.push_back(released.at);
    for (const auto& [value, at] : semaphore.timeline.held) signals.push_back(at);
    for (const Point signal : signals) excuse(check, signal);
    if (check.schedule().is_held_by_another_api()) drop_snapshots(check.device());
}

void import_payload(Check& check, Semaphore& semaphore, bool temporary) {
    semaphore.binary.borrowed = temporary;
    if (temporary) return;
    share(check, semaphore);
    // The new payload has a value of its own.
    semaphore.timeline.reached = 0;
    semaphore.seen_value = 0;
}

void make_direct3d_fence(Check& check, Semaphore& semaphore) {
    if (semaphore.is_timeline) return;
    share(check, semaphore);
    semaphore.is_timeline = semaphore.is_direct3d_fence = true;
}

void import_payload(Fence& fence, bool temporary) {
    fence.state.borrowed = temporary;
    fence.state.shared |= !temporary;
}

void export_payload(Check& check, Semaphore& semaphore, bool as_sync_fd) {
    if (!as_sync_fd) return share(check, semaphore);
    if (const Point signal = take_exported_signal(check, semaphore)) excuse(check, signal);
}

void export_payload(Check& check, Fence& fence, bool as_sync_fd) {
    excuse(check, fence.state.signal);
    fence.state.shared |= !as_sync_fd;
    if (!as_sync_fd) return;
    fence.state.phase = Fence::Phase::Unsignaled;
    fence.state.origin = check.here();
    fence.state.borrowed = false;
}

}  // namespace fencepost::engine
