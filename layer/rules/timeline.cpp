#include "rules/timeline.h"

#include "rules/wording.h"

namespace fencepost::rules {
namespace {

Origin origin_at(const Check& check, const Semaphore& semaphore, Point signal) {
    const Batch* batch = check.schedule().find(signal);
    return batch != nullptr ? batch->origin : semaphore.timeline.last_signal;
}

std::string_view device_signal_vuid(const Origin& signal) {
    if (signal.call.command() == Command::vkQueueBindSparse) return "VkBindSparseInfo-pSignalSemaphores-03249";
    return by_version(signal, "VkSubmitInfo-pSignalSemaphores-03242", "VkSubmitInfo2-semaphore-03882");
}

void report_not_rising(Check& check, Semaphore& semaphore, const Origin& signal, uint64_t value,
                       std::string_view vuid) {
    const Semaphore::Timeline& state = semaphore.timeline;
    const Origin earlier = origin_at(check, semaphore, state.has_released() ? state.signals.back().at : Point{});
    if (Draft finding = check.error(Rule::SemaphoreTimelineOrder, &semaphore, earlier.call, signal.call)) {
        finding
            .says(describe(check, &semaphore), " is signaled with ", value, " after it has reached ",
                  state.highest_released(), ".")
            .why("A timeline must rise with every signal. Waits for ", value, " pass without waiting for this one.")
            .fix("Take each value from one counter, in the order in which the signals run.")
            .spec(vuid)
            .side("earlier", earlier)
            .side("signal", signal)
            .submits_around_sides();
    }
}

void report_unordered(Check& check, Semaphore& semaphore, const Batch& batch, uint64_t value,
                      const TimelineSignal& other) {
    const Origin first = origin_at(check, semaphore, other.at);
    if (Draft finding = check.error(Rule::SemaphoreTimelineOrder, &semaphore, first.call, batch.origin.call)) {
        const bool one_batch = other.at == batch.finish();
        finding
            .says("Signals of ", describe(check, &semaphore), " with ", other.value, " and ", value,
                  " can run in either order.")
            .why(one_batch ? "The signals of one batch are unordered"
                           : "They are on different queues and nothing orders them",
                 ", so the timeline can go backwards.")
            .fix(one_batch ? "Signal only the higher value."
                           : "Give each queue its own timeline, or make the higher signal wait for the lower.")
            .spec(device_signal_vuid(batch.origin))
            .side("first", first)
            .side("second", batch.origin)
            .missing_edge(other.value < value ? 0 : 1, other.value < value ? 1 : 0);
    }
}

void unhold(Semaphore::Timeline& state, uint64_t value, Point at) {
    const auto [first, last] = state.held.equal_range(value);
    const auto found = std::find_if(first, last, [&](const auto& each) { return each.second == at; });
    if (found != last) state.held.erase(found);
}

}  // namespace

void hold_timeline_signals(const Batch& batch) {
    for (const SemaphoreUse& signal : batch.signals) {
        Semaphore& semaphore = *signal.semaphore.object;
        if (semaphore.is_timeline)
            semaphore.timeline.held.emplace_hint(semaphore.timeline.held.end(), signal.value, batch.finish());
    }
}

void release_timeline_signal(Check& check, Batch& batch, Semaphore& semaphore, const SemaphoreUse& signal) {
    Semaphore::Timeline& state = semaphore.timeline;
    if (batch.was_held) unhold(state, signal.value, batch.finish());
    state.drop_finished(check.schedule().host());

    if (!semaphore.shared && signal.value > state.excused_up_to) {
        const TimelineSignal* last = state.has_released() ? &state.signals.back() : nullptr;
        const bool follows = last == nullptr || batch.clock.covers(last->at) ||
                             (last->at.lane == batch.lane() && last->at.tick < batch.end);
        if (!follows) {
            report_unordered(check, semaphore, batch, signal.value, *last);
            // Whoever wrote this meant the higher value to stand for both.
            if (last->at != batch.finish() && last->value <= signal.value) check.schedule().add_edge(last->at, batch);
        } else if (signal.value <= state.highest_released()) {
            report_not_rising(check, semaphore, batch.origin, signal.value, device_signal_vuid(batch.origin));
        }
    }
    const auto place = std::upper_bound(state.signals.begin() + state.oldest, state.signals.end(), signal.value,
                                        [](uint64_t value, const TimelineSignal& each) { return value < each.value; });
    state.signals.insert(place, {signal.value, batch.finish(), signal.stages});
    state.last_signal = batch.origin;
    if (signal.value <= semaphore.seen_value.load(std::memory_order_relaxed)) semaphore.seen_value = 0;
}

void withdraw_timeline_signals(const Batch& batch) {
    for (const SemaphoreUse& signal : batch.signals) {
        Semaphore* semaphore = signal.semaphore.pin();
        if (semaphore == nullptr || !semaphore->is_timeline) continue;
        Semaphore::Timeline& state = semaphore->timeline;
        unhold(state, signal.value, batch.finish());
        const auto is_ours = [&](const TimelineSignal& each) { return each.at == batch.finish(); };
        state.signals.erase(std::remove_if(state.signals.begin() + state.oldest, state.signals.end(), is_ours),
                            state.signals.end());
    }
}

void check_host_signal(Check& check, Semaphore& semaphore, uint64_t value) {
    Semaphore::Timeline& state = semaphore.timeline;
    if (value <= state.reached && value <= state.excused_up_to && value != 0) return;
    if (value <= state.reached)
        return report_not_rising(check, semaphore, check.here(), value, "VkSemaphoreSignalInfo-value-03258");
    TimelineSignal lowest;
    if (state.has_released()) {
        lowest = state.signals[state.oldest];
    } else if (!state.held.empty() && state.held.begin()->first <= value) {
        lowest = {state.held.begin()->first, state.held.begin()->second};
    } else {
        return;
    }
    // The lower value is allowed, but only luck, or something that the layer cannot see, lets it arrive first.
    const bool overtakes = value >= lowest.value;
    const Origin pending = origin_at(check, semaphore, lowest.at);
    if (overtakes) state.excused_up_to = value;
    Draft finding = check.report(Rule::SemaphoreTimelineOrder, overtakes ? Severity::Error : Severity::Note, &semaphore,
                                 pending.call, check.call);
    if (!finding) return;
    finding
        .says("The host signals ", describe(check, &semaphore), " with ", value, " while ",
              describe_submit(check, pending), " may still signal ", lowest.value, ".")
        .why(overtakes
                 ? text("A host signal must be below every pending one. ", why_pending(check, lowest.at))
                 : "Nothing holds that submit back, so it can run first and the timeline would then go backwards.")
        .fix(overtakes
                 ? text("Wait for the timeline to reach ", lowest.value, " first, or give the host its own timeline.")
                 : text("Make that submit wait for ", value, "."))
        .spec(overtakes ? "VkSemaphoreSignalInfo-value-03259" : "VkSemaphoreSignalInfo-value-03258")
        .side("pending", pending)
        .side_here("signal")
        .missing_edge(overtakes ? 0 : 1, overtakes ? 1 : 0);
}

void withdraw_host_signal(Semaphore& semaphore, uint64_t value) {
    semaphore.timeline.excused_up_to = std::max(semaphore.timeline.excused_up_to, value);
}

}  // namespace fencepost::rules
