#include "rules/event.h"

#include "order/origins.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

using Status = Event::Status;

constexpr size_t kMostHeldUses = 16;
constexpr size_t kMostChanges = 256;
constexpr size_t kMostStarvedWaits = 256;

std::string_view role_of(EventCommand kind) {
    return kind == EventCommand::Set ? "set" : kind == EventCommand::Reset ? "reset" : "wait";
}

Event* event_of(const EventOp& op) {
    Event* event = op.event.pin();
    return event != nullptr && !event->shared ? event : nullptr;
}

void forget_status(Event& event) {
    event.state.status = Status::Unknown;
    event.state.terms.reset();
    event.state.ignored_set = {};
}

// Whether a set or reset with the source mask `stages` follows an earlier command of its queue. Submission order alone
// does not make it: that takes a chain of dependencies whose stages overlap.
bool is_ordered_after(const Lane& lane, const Event::Use& earlier, Stages stages) {
    if (waits_for_everything(stages)) return true;
    const bool is_wait = earlier.kind == EventCommand::Wait;
    if (is_wait && (earlier.stages & stages & named_stages(stages)) != 0) return true;
    const Stages waiting = is_wait ? destination_scope(earlier.stages) : 0;
    // A set or reset runs in no stage, but a barrier on the stage that it waits for is taken to cover it.
    const Stages named = waits_for_everything(earlier.stages) ? 0 : named_stages(earlier.stages);
    const Stages own = is_wait ? waiting : named != 0 ? named : kEveryDeviceStage;
    const Stages reach = waiting | lane.order.reach_of(lane.index, earlier.origin.at.tick, own | kAllCommands);
    return (reach & (source_scope(stages) | kAllCommands)) != 0;
}

template <typename Visit>
void for_each_event_command(const Batch& batch, Visit visit) {
    if (std::ranges::none_of(batch.executions,
                             [](const Execution& each) { return each.recording->summary.has_events; }))
        return;
    for_each_step(batch, [&](const Execution& execution, const Step& step) {
        Event* event = step.kind == Step::Kind::Event ? event_of(step.op->as<EventOp>()) : nullptr;
        if (event != nullptr) visit(*event, execution, step);
    });
}

}  // namespace

void EventJudge::finish() {
    for (const Overlap& overlap : overlaps_) {
        if (std::ranges::find(faulty_, overlap.event) == faulty_.end()) report_overlap(overlap);
    }
}

Draft EventJudge::open(Rule rule, Severity severity, Event& event, const Origin& first, const Origin& second) {
    faulty_.push_back(&event);
    return check_.report(rule, severity, &event, first.call, second.call);
}

EventJudge::Source EventJudge::judge(const Execution& execution, const Step& step) {
    const auto& op = step.op->as<EventOp>();
    const bool is_wait = op.command == EventCommand::Wait;
    Event* event = event_of(op);
    if (event == nullptr) {
        return is_wait ? end_wait(op, nullptr, {}) : Source{};
    }
    drop_finished_commands(schedule_, *event);
    Event::Use use{op.command, is_wait ? op.destination : op.terms.source, false,
                   origin_in(batch_, execution, step.position, op.call)};
    const bool races_another_queue = check_order(*event, use);
    if (op.command == EventCommand::Set) set(op, *event, use.origin);
    if (op.command == EventCommand::Reset) reset(op, *event, use.origin);
    if (races_another_queue) forget_status(*event);
    const Source source = is_wait ? wait(op, *event, use.origin) : Source{};
    remember(*event, std::move(use));
    return source;
}

// A later command with the same stages is ordered before no more than an earlier one is, so it can stand for both.
void EventJudge::remember(Event& event, Event::Use&& use) {
    for (Event::Use& earlier : event.state.uses) {
        if (earlier.kind == use.kind && earlier.stages == use.stages && earlier.origin.at.lane == use.origin.at.lane) {
            earlier = std::move(use);
            return;
        }
    }
    event.state.uses.push_back(std::move(use));
}

// Returns whether the command races one on another queue.
bool EventJudge::check_order(Event& event, const Event::Use& use) {
    const Event::Use* rival = nullptr;
    bool races_here = false;
    const bool starts_a_cycle = use.kind == EventCommand::Set && event.state.status != Status::Signaled;
    for (Event::Use& earlier : event.state.uses) {
        const bool one_resets = (earlier.kind == EventCommand::Reset) != (use.kind == EventCommand::Reset);
        if (earlier.origin.at.lane != lane_.index) {
            if (one_resets && !batch_.clock.covers(earlier.origin.at)) {
                // A wait is the one to show, since it is what hangs.
                if (rival == nullptr || earlier.kind == EventCommand::Wait) rival = &earlier;
            } else if (std::ranges::find(overlaps_, &event, &Overlap::event) == overlaps_.end()) {
                overlaps_.push_back({&event, earlier, use});
            }
            continue;
        }
        if (earlier.superseded) continue;
        if (one_resets && use.kind != EventCommand::Wait && !is_ordered_after(lane_, earlier, use.stages)) {
            if (!std::exchange(races_here, true)) report_reset_race(event, earlier, use);
            earlier.superseded = true;
        }
        // What follows a wait follows its set, and a new cycle's commands follow the last cycle's through its
        // reset.
        earlier.superseded |= starts_a_cycle || (use.kind == EventCommand::Wait && earlier.kind == EventCommand::Set);
    }
    if (rival == nullptr) return false;
    report_cross_queue_reset(event, *rival, use);
    // One finding is enough for this cycle of the event.
    std::erase_if(event.state.uses, [&](const Event::Use& each) { return each.origin.at.lane != lane_.index; });
    return true;
}

void EventJudge::change_status(const EventOp& op, Event& event, Status status, const Origin& origin) {
    const Point proves = waits_for_everything(op.terms.source) ? Point{origin.at.lane, origin.at.tick - 1 + op.size}
                         : named_stages(op.terms.source) != 0  ? origin.at
                                                               : Point{};
    Event::State& state = event.state;
    // A poll then proves more than it should, which can only hide a finding.
    if (state.changes.size() == kMostChanges) {
        reach(Cap::EventCommands);
        state.changes.erase(state.changes.begin(), state.changes.begin() + kMostChanges / 2);
    }
    append(state.changes, [&] { return Event::Change{status == Status::Signaled, origin.at, proves}; });
    state.terms = state.status == Status::Unsignaled ? std::optional(op.terms) : std::nullopt;
    state.status = status;
    state.guaranteed_at_set.clear();
    const Stages awaited = status == Status::Signaled ? source_scope(op.terms.source) : 0;
    for (const Guarantee& each : lane_.order.guarantees()) {
        if ((each.chain & awaited) != 0) state.guaranteed_at_set.push_back(each);
    }
    state.cause = origin;
    state.waited = false;
    if (state.ignored_set) state.ignored_set = {};
    state.ignored_stages = 0;
}

void EventJudge::set(const EventOp& op, Event& event, const Origin& origin) {
    Event::State& state = event.state;
    if (state.status != Status::Signaled) return change_status(op, event, Status::Signaled, origin);
    state.ignored_stages |= op.terms.source;
    if (state.waited || state.cause.submit != origin.submit) state.ignored_set = origin;
}

void EventJudge::reset(const EventOp& op, Event& event, const Origin& origin) {
    if (event.state.status != Status::Unsignaled) change_status(op, event, Status::Unsignaled, origin);
}

EventJudge::Source EventJudge::wait(const EventOp& op, Event& event, const Origin& origin) {
    Event::State& state = event.state;
    if (state.status == Status::Unsignaled) {
        starve(op, event, origin);
    } else if (state.terms && state.cause.submit != 0 && state.cause.at.lane != lane_.index) {
        report_cross_queue_wait(op, event, origin);
        // The wait was meant to order that set before the reset that follows.
        std::erase_if(state.uses, [&](const Event::Use& each) {
            return each.kind == EventCommand::Set && each.origin.at.lane != lane_.index;
        });
        forget_status(event);
    } else if (state.ignored_set) {
        report_stale_wait(event, origin);
        state.cause = std::exchange(state.ignored_set, {});
        state.terms.reset();
    }
    state.waited = true;
    return end_wait(op, state.status == Status::Signaled && state.terms ? &event : nullptr, origin);
}

void EventJudge::starve(const EventOp& op, Event& event, const Origin& origin) {
    Device& device = check_.device();
    faulty_.push_back(&event);
    StarvedWait starved{&event, origin, event.state.cause, op.terms.version2, op.terms.source == kHostStage};
    if ((op.terms.source & kHostStage) == 0) report_never_set(check_, starved);
    if (!starved.reported) device.has_unjudged_waits = true;
    if (device.starved_waits.size() == kMostStarvedWaits) reach(Cap::EventCommands);
    if (device.starved_waits.size() < kMostStarvedWaits) device.starved_waits.push_back(std::move(starved));
    device.last_gate = batch_.finish();
    forget_status(event);
}

// `event` is null unless it is known which set the wait pairs with.
EventJudge::Source EventJudge::end_wait(const EventOp& op, Event* event, const Origin& origin) {
    Source source;
    if (event != nullptr) {
        const Event::State& state = event->state;
        group_.required |= state.terms->source;
        group_.allowed |= state.terms->source | state.ignored_stages;
        check_terms(op, *event, origin);
        source = {!group_.mismatched, state.cause.submit != 0 ? event : nullptr};
    }
    group_.unknown |= !source.known;
    if (op.ends_run) group_ = {};
    return source;
}

void EventJudge::check_terms(const EventOp& op, Event& event, const Origin& origin) {
    const EventTerms& set = *event.state.terms;
    const EventTerms& wait = op.terms;
    if (set.unknown || wait.unknown) return;
    const bool by_host = event.state.cause.submit == 0;
    const auto mismatch = [&](std::string_view vuid, const std::string& why, std::string_view fix) {
        group_.mismatched = true;
        if (Draft finding = open(Rule::EventWaitMismatch, Severity::Error, event, event.state.cause, origin)) {
            finding.says("A wait on ", describe(check_, &event), " does not match the set that it waits for.")
                .why(why)
                .fix(fix)
                .spec(vuid)
                .side("set", event.state.cause)
                .side("wait", origin)
                .submits_around_sides();
        }
    };
    if (!by_host && set.version2 != wait.version2) {
        mismatch(wait.version2 ? "vkCmdWaitEvents2-pEvents-03837" : "vkCmdWaitEvents-pEvents-03847",
                 "vkCmdSetEvent pairs only with vkCmdWaitEvents, and vkCmdSetEvent2 only with vkCmdWaitEvents2.",
                 "Use one version for both commands.");
    } else if (!wait.version2) {
        const bool matches = (group_.required & ~wait.source) == 0 && (wait.source & ~group_.allowed) == 0;
        if (!op.ends_run || group_.unknown || matches) return;
        mismatch("vkCmdWaitEvents-srcStageMask-01158",
                 text("The wait's source stages are ", describe_stages(wait.source), ", but its events were set with ",
                      describe_stages(group_.required), "."),
                 "Pass as srcStageMask exactly the stage masks of the sets, with HOST for vkSetEvent.");
    } else if (by_host) {
        if ((wait.source & ~kHostStage) == 0) return;
        mismatch("vkCmdWaitEvents2-pEvents-03839",
                 text("The host set the event, but the wait's source stages are ", describe_stages(wait.source), "."),
                 "Use HOST as the only source stage, or set the event on the device.");
    } else if (wait.asymmetric) {
        if (set.asymmetric && set.source == wait.source) return;
        mismatch(set.asymmetric ? "vkCmdWaitEvents2-pEvents-10790" : "vkCmdWaitEvents2-pEvents-10789",
                 "An asymmetric wait needs an asymmetric set with the same source stages.",
                 "Give both commands the flag, and the set the union of the wait's source stages.");
    } else if (set.dependencies != wait.dependencies) {
        mismatch("vkCmdWaitEvents2-pEvents-10788",
                 "Their VkDependencyInfo differ, and must be equal in every barrier and field.",
                 "Build the dependency info once, and pass it to both commands.");
    }
}

void EventJudge::report_cross_queue_reset(Event& event, const Event::Use& earlier, const Event::Use& later) {
    const Event::Use& reset = later.kind == EventCommand::Reset ? later : earlier;
    const Event::Use& other = later.kind == EventCommand::Reset ? earlier : later;
    if (Draft finding = open(Rule::EventCrossQueueReset, Severity::Error, event, reset.origin, other.origin)) {
        finding
            .says("Queue \"", lane_name(check_, reset.origin.at.lane), "\" can reset ", describe(check_, &event),
                  " while ", describe_queue(check_, other.origin.at),
                  other.kind == EventCommand::Wait ? " still waits on it." : " sets it.")
            .why("Nothing orders them. ", why_pending(check_, earlier.origin.at))
            .fix(wait_that_proves(check_, earlier.origin.at), " before this submit, or give each queue its own event.")
            .spec(
                by_version(batch_.origin, "vkQueueSubmit-pCommandBuffers-00065", "vkQueueSubmit2-commandBuffer-03867"))
            .side("reset", reset.origin)
            .side(role_of(other.kind), other.origin)
            .missing_edge(&reset == &later ? 1 : 0, &reset == &later ? 0 : 1);
    }
}

void EventJudge::report_overlap(const Overlap& overlap) {
    const Origin& theirs = overlap.theirs.origin;
    if (!schedule_.is_pending(theirs.at)) return;
    if (Draft note = check_.report(Rule::EventCrossQueuePending, Severity::Note, overlap.event, theirs.call,
                                   batch_.origin.call)) {
        note.says(describe(check_, overlap.event), " is submitted to ", describe_queue(check_, batch_.start()),
                  " while ", describe_submit(check_, theirs), " still names it.")
            .why(
                "Nothing races here, but an event may be pending on only one queue, and a semaphore does not end "
                "that. ",
                why_pending(check_, theirs.at))
            .fix(wait_that_proves(check_, theirs.at), " before this submit, or give each queue its own event.")
            .spec(
                by_version(batch_.origin, "vkQueueSubmit-pCommandBuffers-00065", "vkQueueSubmit2-commandBuffer-03867"))
            .side(role_of(overlap.theirs.kind), theirs)
            .side(role_of(overlap.ours.kind), overlap.ours.origin)
            .missing_edge(0, 1);
    }
}

void EventJudge::report_reset_race(Event& event, const Event::Use& earlier, const Event::Use& later) {
    Draft finding = open(Rule::EventResetRace, Severity::Error, event, earlier.origin, later.origin);
    if (!finding) return;
    finding.says("On ", describe_queue(check_, batch_.start()), ", the ", role_of(later.kind), " of ",
                 describe(check_, &event), " can run before the ", role_of(earlier.kind), " that precedes it.");
    if (earlier.kind == EventCommand::Wait) {
        const bool version2 = later.origin.call.command() != Command::vkCmdResetEvent;
        const bool wait2 = earlier.origin.call.command() != Command::vkCmdWaitEvents;
        finding
            .why("The wait holds back ", describe_stages(earlier.stages), ", but the reset waits only for ",
                 describe_stages(later.stages), ", and no barrier links the two. The wait can then block for ever.")
            .fix("Give the reset the wait's destination stages, or ALL_COMMANDS.")
            .spec(version2 ? (wait2 ? "vkCmdResetEvent2-event-03832" : "vkCmdResetEvent2-event-03831")
                           : (wait2 ? "vkCmdResetEvent-event-03835" : "vkCmdResetEvent-event-03834"));
    } else {
        finding
            .why(
                "Event commands do not run in the order recorded: a stage mask says what the command waits for, "
                "and nothing waits for the command. "
                "No barrier, semaphore or host wait links the ",
                role_of(earlier.kind), " (", describe_stages(earlier.stages), ") to the ", role_of(later.kind), " (",
                describe_stages(later.stages), ").")
            .fix(later.kind == EventCommand::Set
                     ? "Put an ALL_COMMANDS to ALL_COMMANDS barrier between them, or reset the event after its "
                       "wait in the frame before and wait for that frame's fence."
                     : "Wait on the event between the set and the reset, or give the reset ALL_COMMANDS.");
    }
    finding.side(role_of(earlier.kind), earlier.origin).side(role_of(later.kind), later.origin).missing_edge(0, 1);
}

void EventJudge::report_cross_queue_wait(const EventOp& op, Event& event, const Origin& wait) {
    const Origin& set = event.state.cause;
    if (Draft finding = open(Rule::EventCrossQueueWait, Severity::Error, event, set, wait)) {
        const Origin& own_set = event.state.ignored_set;
        const bool lacks_reset = own_set && own_set.at.lane == lane_.index;
        finding
            .says("Queue \"", lane_name(check_, lane_.index), "\" waits on ", describe(check_, &event), ", which ",
                  describe_queue(check_, set.at), " set.")
            .why("An event orders work within one queue only, even if a semaphore or fence also links the two.")
            .fix(lacks_reset
                     ? "Reset the event before this queue sets it, or give each queue its own event."
                     : "Signal a semaphore on the first queue and wait on it on the second, in place of the event.")
            .spec(op.terms.version2 ? "vkCmdWaitEvents2-pEvents-03841" : "")
            .side("set", set)
            .side("wait", wait)
            .missing_edge(0, 1);
        if (lacks_reset) finding.side("ignored", own_set, "This set has no effect: the event is still set.");
    }
}

void EventJudge::report_stale_wait(Event& event, const Origin& wait) {
    const Event::State& state = event.state;
    if (Draft finding = open(Rule::EventStaleWait, Severity::Warning, event, state.ignored_set, wait)) {
        finding
            .says("A wait on ", describe(check_, &event),
                  " passes at once, because the event is still set from an earlier use.")
            .why(
                "Waiting does not reset an event, and nothing else has. Setting it again does nothing, so the work "
                "before that set is not waited for.")
            .fix(
                "Reset the event once in each cycle: with vkCmdResetEvent after the wait, or with vkResetEvent "
                "after the frame's fence.")
            .side("wait", wait)
            .side("set", state.ignored_set, "This set has no effect.")
            .side("earlier", state.cause, "This set was never undone.")
            .missing_edge(1, 0);
    }
}

void drop_finished_commands(const Schedule& schedule, Event& event) {
    Event::State& state = event.state;
    const auto is_finished = [&](Point at) {
        return schedule.host().covers(at) || (at.lane == state.seen_through.lane && at.tick <= state.seen_through.tick);
    };
    std::erase_if(state.uses, [&](const Event::Use& use) { return is_finished(use.origin.at); });
    const auto pending =
        std::ranges::find_if(state.changes, [&](const Event::Change& change) { return !is_finished(change.at); });
    if (pending != state.changes.begin())
        state.settled = std::prev(pending)->signaled ? Status::Signaled : Status::Unsignaled;
    state.changes.erase(state.changes.begin(), pending);
    if (state.changes.empty()) state.settled = state.status;
}

void hold_event_commands(Check& check, const Batch& batch) {
    for_each_event_command(batch, [&](Event& event, const Execution& execution, const Step& step) {
        auto& held = event.state.held_uses;
        std::erase_if(held, [&](const Event::Use& use) { return !check.schedule().is_held(use.origin.at); });
        if (held.size() == kMostHeldUses) return reach(Cap::EventCommands);
        held.push_back(
            {step.op->as<EventOp>().command, 0, false, origin_in(batch, execution, step.position, step.op->call)});
    });
}

void withdraw_event_commands(Check& check, const Batch& batch) {
    const auto is_ours = [&](Point at) { return at.lane == batch.lane() && at.tick >= batch.start().tick; };
    std::erase_if(check.device().starved_waits, [&](const StarvedWait& starved) { return is_ours(starved.wait.at); });
    for_each_event_command(batch, [&](Event& event, const Execution&, const Step&) {
        Event::State& state = event.state;
        std::erase_if(state.uses, [&](const Event::Use& use) { return is_ours(use.origin.at); });
        std::erase_if(state.held_uses, [&](const Event::Use& use) { return is_ours(use.origin.at); });
        std::erase_if(state.changes, [&](const Event::Change& change) { return is_ours(change.at); });
        if (batch.released) forget_status(event);
    });
}

}  // namespace fencepost::rules
