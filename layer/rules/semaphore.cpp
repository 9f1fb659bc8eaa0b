#include "rules/semaphore.h"

#include "rules/wording.h"

namespace fencepost::rules {
namespace {

LaneKind kind_of(const Check& check, const Origin& origin) { return check.schedule().lane(origin.at.lane).kind; }

BinarySignal* unconsumed_signal(Semaphore& semaphore) {
    Semaphore::Binary& state = semaphore.binary;
    if (state.current.origin && !state.current.wait) return &state.current;
    const auto held = std::ranges::find_if(state.held, [](const BinarySignal& signal) { return !signal.wait; });
    return held != state.held.end() ? &*held : nullptr;
}

std::string_view wait_vuid(const Origin& wait) {
    if (wait.call.command() == Command::vkQueuePresentKHR) return "vkQueuePresentKHR-pWaitSemaphores-03268";
    if (wait.call.command() == Command::vkQueueBindSparse) return "vkQueueBindSparse-pWaitSemaphores-03245";
    return by_version(wait, "vkQueueSubmit-pWaitSemaphores-03238", "vkQueueSubmit2-semaphore-03873");
}

std::string_view signal_vuid(const Origin& signal, bool has_wait = true) {
    switch (signal.call.command()) {
        case Command::vkQueueBindSparse:
            return "vkQueueBindSparse-pSignalSemaphores-01115";
        case Command::vkAcquireNextImageKHR:
            return has_wait ? "vkAcquireNextImageKHR-semaphore-01779" : "vkAcquireNextImageKHR-semaphore-01286";
        case Command::vkAcquireNextImage2KHR:
            return has_wait ? "VkAcquireNextImageInfoKHR-semaphore-01781" : "VkAcquireNextImageInfoKHR-semaphore-01288";
        default:
            return by_version(signal, "vkQueueSubmit-pSignalSemaphores-00067", "vkQueueSubmit2-semaphore-03868");
    }
}

// The semaphore of the latest acquire that nothing has waited on, or null.
Semaphore* unawaited_acquire(const Check& check) {
    std::vector<Ref<Semaphore>> pinned;
    check.scope.objects.for_each(Semaphore::kType, [&](Object& object) {
        if (object.pinned()) pinned.emplace_back(static_cast<Semaphore*>(&object));
    });
    Semaphore* latest = nullptr;
    for (const Ref<Semaphore>& each : pinned) {
        const BinarySignal& signal = each.object->binary.current;
        if (!signal.origin || signal.wait || kind_of(check, signal.origin) != LaneKind::Acquire) continue;
        if (latest == nullptr || signal.origin.submit > latest->binary.current.origin.submit) latest = each.object;
    }
    return latest;
}

void report_missing_signal(Check& check, Semaphore& semaphore, const Origin& wait) {
    const BinarySignal& last = semaphore.binary.current;
    Draft finding = check.error(Rule::SemaphoreWaitWithoutSignal, &semaphore, wait.call, last.wait.call);
    if (!finding) return;
    const Origin& failed = check.device().failed_acquire;
    const bool acquire_failed = failed && failed.frame == wait.frame;
    Semaphore* acquired = kind_of(check, wait) != LaneKind::Present ? unawaited_acquire(check) : nullptr;
    finding
        .says("No signal of ", describe(check, &semaphore), " is submitted for ", describe_submit(check, wait),
              " to wait on.")
        .why(last.wait ? "Its last signal was taken by another wait; each signal of a binary semaphore serves one."
                       : "Nothing has signaled it since it was created.",
             acquired != nullptr
                 ? text(" The last acquire signaled ", describe(check, acquired), ", which nothing awaits.")
             : acquire_failed ? " An acquire failed in this frame, and one that fails signals nothing."
                              : " The signal must be submitted before the wait.")
        .fix(acquired != nullptr
                 ? "If this work uses the acquired image, wait on the semaphore that went with the acquire."
             : acquire_failed
                 ? "Check the acquire's result, and skip the frame if it gave no image."
                 : "Submit the signal first and give each waiter its own semaphore, or use a timeline semaphore.")
        .spec(wait_vuid(wait))
        .side("wait", wait);
    if (last.wait) finding.side("signal", last.origin).side("taken", last.wait);
    if (acquired != nullptr) finding.object(acquired).side("acquire", acquired->binary.current.origin);
    finding.submits_around_sides();
}

// The timeline wait that holds a lane back, if that is what does.
const SemaphoreUse* holding_wait(const Schedule& schedule, uint32_t lane) {
    auto& waits = schedule.lane(lane).first_held().waits;
    const auto found =
        std::ranges::find_if(waits, [&](SemaphoreUse& wait) { return !schedule.is_met(wait) && !wait.paired; });
    return found != waits.end() ? &*found : nullptr;
}

void report_held_signal(Check& check, Semaphore& semaphore, const Origin& signal, const Origin& wait) {
    Draft finding = check.error(Rule::SemaphoreWaitWithoutSignal, &semaphore, wait.call, signal.call);
    if (!finding) return;
    const Schedule& schedule = check.schedule();
    const SemaphoreUse* holder = schedule.is_held(signal.at) ? holding_wait(schedule, signal.at.lane) : nullptr;
    finding
        .says("The signal of ", describe(check, &semaphore), " that ", describe_submit(check, wait),
              " waits on cannot run yet.")
        .why("It is behind a wait for ",
             holder != nullptr ? text(describe(check, holder->semaphore), " to reach ", holder->value)
                               : "a timeline value",
             ", and nothing submitted so far gets there. A binary wait may be submitted only once everything that its "
             "signal depends on has been.")
        .fix("Submit the timeline signal before this call.")
        .spec(wait_vuid(wait))
        .side("wait", wait)
        .side("signal", signal);
    if (holder != nullptr)
        finding.object(holder->semaphore).side("held", schedule.lane(signal.at.lane).first_held().origin);
    finding.submits_around_sides();
}

void admit_wait(Check& check, Batch& batch, SemaphoreUse& wait, Semaphore& semaphore) {
    Semaphore::Binary& state = semaphore.binary;
    wait.paired = true;
    const bool borrowed = std::exchange(state.borrowed, false);
    if (borrowed || semaphore.shared) check.device().last_gate = batch.finish();
    if (borrowed) return;

    BinarySignal* signal = unconsumed_signal(semaphore);
    if (signal == nullptr) {
        if (!std::exchange(state.spare_wait, false) && !semaphore.shared) {
            report_missing_signal(check, semaphore, batch.origin);
            state.spare_signal = wait.starved = true;
        }
        // Whoever wrote this meant it to follow the last signal.
        wait.source = state.current.origin.at;
        return;
    }
    if (signal != &state.current && !semaphore.shared && !check.schedule().is_held_by_another_api()) {
        report_held_signal(check, semaphore, signal->origin, batch.origin);
    }
    // A program that submits each wait before its signal seems from here on to be one signal ahead.
    state.spare_signal |= signal->optional;
    signal->wait = batch.origin;
    wait.source = signal->origin.at;
    wait.source_stages = signal->stages;
}

void report_present_reuse(Check& check, Semaphore& semaphore, const Origin& signal) {
    const Origin& present = semaphore.binary.current.wait;
    if (Draft finding = check.error(Rule::SemaphorePresentReuse, &semaphore, present.call, signal.call)) {
        finding
            .says(describe(check, &semaphore), " is signaled again while ", describe_submit(check, present),
                  " may still wait on it.")
            .why(
                "A submit's fence says nothing about the present that follows it. Only acquiring the same image again, "
                "a present fence or a present wait shows that a present is done with its semaphores.")
            .fix("Keep one present semaphore for each swapchain image, and choose it by the acquired index.")
            .spec(signal_vuid(signal))
            .side("present", present)
            .side("signal", signal)
            .missing_edge(0, 1);
    }
}

void report_double_signal(Check& check, Semaphore& semaphore, const BinarySignal& first, const Origin& second) {
    Draft finding = check.error(Rule::SemaphoreDoubleSignal, &semaphore, first.origin.call, second.call);
    if (!finding) return;
    finding.says(describe(check, &semaphore), " is signaled again before its last signal is known to have been taken.")
        .spec(signal_vuid(second, static_cast<bool>(first.wait)))
        .side("first", first.origin)
        .side("second", second);
    if (!first.wait) {
        const bool by_acquire = kind_of(check, first.origin) == LaneKind::Acquire;
        finding
            .why(
                "No wait comes between the two signals. Signals and waits of a binary semaphore must alternate.",
                by_acquire ? " An acquire signals even if it returns VK_SUBOPTIMAL_KHR, or its image goes unused." : "")
            .fix("Wait on every signal exactly once, or give each signal its own semaphore.")
            .submits_around_sides();
        return;
    }
    finding
        .why("Nothing orders the wait that takes the first signal before the second. ",
             why_pending(check, first.wait.at))
        .fix(wait_that_proves(check, first.wait.at), " first, or keep a semaphore for each frame in flight.")
        .side("wait", first.wait)
        .missing_edge(2, 1);
}

// Checks a signal against the one before it. `batch` is null for an acquire, which must find the wait finished.
bool check_signal(Check& check, Semaphore& semaphore, const Origin& signal, const Batch* batch) {
    const Schedule& schedule = check.schedule();
    const BinarySignal& previous = semaphore.binary.current;
    if (!previous.origin || previous.optional || semaphore.shared) return true;
    const Point wait = previous.wait.at;
    if (previous.wait && (!schedule.is_pending(wait) || (batch != nullptr && batch->clock.covers(wait)))) return true;
    if (previous.wait && kind_of(check, previous.wait) == LaneKind::Present) {
        report_present_reuse(check, semaphore, signal);
        return false;
    }
    const bool in_queue_order = previous.wait && batch != nullptr && previous.wait.submit <= signal.submit &&
                                schedule.lane(wait.lane).queue == schedule.lane(batch->lane()).queue &&
                                (wait.lane != batch->lane() || wait.tick <= batch->start().tick);
    if (!in_queue_order) report_double_signal(check, semaphore, previous, signal);
    return in_queue_order;
}

}  // namespace

void admit_binary_semaphores(Check& check, Batch& batch) {
    for (SemaphoreUse& wait : batch.waits) {
        if (!wait.semaphore.object->is_timeline) admit_wait(check, batch, wait, *wait.semaphore.object);
    }
    for (const SemaphoreUse& signal : batch.signals) {
        Semaphore& semaphore = *signal.semaphore.object;
        if (semaphore.is_timeline || semaphore.binary.borrowed) continue;
        semaphore.binary.held.push_back(
            {batch.origin_of_signals(), signal.stages, {}, std::exchange(semaphore.binary.spare_signal, false)});
    }
}

void release_binary_signal(Check& check, Batch& batch, Semaphore& semaphore) {
    Semaphore::Binary& state = semaphore.binary;
    const auto signal =
        std::ranges::find(state.held, batch.finish(), [](const BinarySignal& each) { return each.origin.at; });
    if (signal == state.held.end()) return;
    // An acquire is checked before the driver is called, and admitted after.
    const bool is_acquire = kind_of(check, batch.origin) == LaneKind::Acquire;
    const bool untaken = state.current.origin && !state.current.wait;
    if (!is_acquire && !check_signal(check, semaphore, signal->origin, &batch) && untaken) {
        // Whoever wrote this meant the waits to follow both signals.
        if (state.current.origin.at != batch.finish()) check.schedule().add_edge(state.current.origin.at, batch);
        state.spare_wait = true;
    }
    state.current = std::move(*signal);
    state.held.erase(signal);
}

void withdraw_binary_semaphores(const Batch& batch) {
    for (const SemaphoreUse& signal : batch.signals) {
        Semaphore* semaphore = signal.semaphore.pin();
        if (semaphore == nullptr) continue;
        Semaphore::Binary& state = semaphore->binary;
        std::erase_if(state.held, [&](const BinarySignal& each) { return each.origin.at == batch.finish(); });
        if (state.current.origin.at == batch.finish()) state.current = {};
    }
    for (const SemaphoreUse& wait : batch.waits) {
        Semaphore* semaphore = wait.semaphore.pin();
        if (semaphore == nullptr || semaphore->is_timeline || wait.starved) continue;
        Semaphore::Binary& state = semaphore->binary;
        const auto held =
            std::ranges::find(state.held, batch.start(), [](const BinarySignal& each) { return each.wait.at; });
        BinarySignal& taken = held != state.held.end() ? *held : state.current;
        if (taken.wait.at == batch.start()) {
            taken.wait = {};
        } else {
            state.spare_wait = true;
        }
    }
}

void check_acquire_semaphore(Check& check, Semaphore& semaphore) {
    if (semaphore.is_timeline || semaphore.shared || semaphore.binary.borrowed) return;
    if (semaphore.binary.held.empty()) {
        check_signal(check, semaphore, check.here(), nullptr);
    } else if (check.schedule().is_pending(semaphore.binary.held.back().origin.at)) {
        report_double_signal(check, semaphore, semaphore.binary.held.back(), check.here());
    }
}

Point take_exported_signal(Check& check, Semaphore& semaphore) {
    if (std::exchange(semaphore.binary.borrowed, false)) return {};
    BinarySignal* signal = unconsumed_signal(semaphore);
    if (signal == nullptr) return {};
    signal->wait = check.here();
    return signal->origin.at;
}

}  // namespace fencepost::rules
