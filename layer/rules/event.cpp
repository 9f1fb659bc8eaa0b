#include "rules/event.h"

#include "order/stage_order.h"
#include "order/walk.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

using Status = Event::Status;

constexpr size_t kMostHeldUses = 16;
constexpr size_t kMostChanges = 256;
constexpr size_t kMostStarvedWaits = 256;

bool is_event_command(const Op& op) { return op.kind >= OpKind::SetEvent && op.kind <= OpKind::WaitEvent; }

bool has_ordering_ops(const Batch& batch) { return batch.any_recording(&Recording::Facts::has_ordering_ops); }

std::string_view role_of(OpKind kind) {
    return kind == OpKind::SetEvent ? "set" : kind == OpKind::ResetEvent ? "reset" : "wait";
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

// Runs one batch's commands in submission order.
class Judge {
  public:
    Judge(Check& check, Batch& batch)
        : check_(check),
          schedule_(check.schedule()),
          batch_(batch),
          lane_(schedule_.lane(batch.lane())),
          walk_(batch) {}

    void run() {
        walk_.each_op([&](const Op& op) {
            if (op.kind == OpKind::Barrier) {
                step(walk_.at().tick, op.as<BarrierOp>().source, op.as<BarrierOp>().destination);
            } else if (op.kind == OpKind::WriteQueries) {
                write_queries(op.as<QueriesOp>());
            } else if (is_event_command(op)) {
                run_event_command(op.as<EventOp>());
            }
        });
        for (const Overlap& overlap : overlaps_) {
            if (std::ranges::find(faulty_, overlap.event) == faulty_.end()) report_overlap(overlap);
        }
    }

  private:
    // Commands of two queues that are pending at once, but do not race.
    struct Overlap {
        Event* event;
        Event::Use theirs;
        Event::Use ours;
    };
    // The events of one vkCmdWaitEvents, whose source mask must be that of all their sets.
    struct WaitGroup {
        Stages required = 0;
        Stages allowed = 0;
        bool unknown = false;
    };

    void step(Tick after, Stages source, Stages destination) {
        add_step(lane_, schedule_.host(), {walk_.at().tick, after, source, destination});
    }

    void write_queries(const QueriesOp& op) {
        QueryPool* pool = check_.scope.objects.pin<QueryPool>(op.handle);
        if (pool == nullptr) return;
        pool->writers.resize(pool->count);
        const auto queries = Interval<uint32_t>::of(op.first, op.count).clipped_to({0, pool->count});
        for (uint32_t query = queries.begin; query < queries.end; ++query) pool->writers[query] = walk_.end_of(op);
    }

    Draft open(Rule rule, Severity severity, Event& event, const Origin& first, const Origin& second) {
        faulty_.push_back(&event);
        return check_.report(rule, severity, &event, first.call, second.call);
    }

    void run_event_command(const EventOp& op) {
        const bool is_wait = op.kind == OpKind::WaitEvent;
        Event* event = event_of(op);
        if (event == nullptr) {
            if (is_wait) end_wait(op, nullptr, {});
            return;
        }
        drop_finished_commands(schedule_, *event);
        Event::Use use{op.kind, is_wait ? op.destination : op.terms.source, false, walk_.origin(op)};
        lane_.last_event_command = use.origin.at.tick;
        const bool races_another_queue = check_order(*event, use);
        if (op.kind == OpKind::SetEvent) set(op, *event, use.origin);
        if (op.kind == OpKind::ResetEvent) reset(op, *event, use.origin);
        if (races_another_queue) forget_status(*event);
        if (is_wait) wait(op, *event, use.origin);
        remember(*event, std::move(use));
    }

    // A later command with the same stages is ordered before no more than an earlier one is, so it can stand for both.
    static void remember(Event& event, Event::Use&& use) {
        for (Event::Use& earlier : event.state.uses) {
            if (earlier.kind == use.kind && earlier.stages == use.stages &&
                earlier.origin.at.lane == use.origin.at.lane) {
                earlier = std::move(use);
                return;
            }
        }
        event.state.uses.push_back(std::move(use));
    }

    // Returns whether the command races one on another queue.
    bool check_order(Event& event, const Event::Use& use) {
        const Event::Use* rival = nullptr;
        bool races_here = false;
        const bool starts_a_cycle = use.kind == OpKind::SetEvent && event.state.status != Status::Signaled;
        for (Event::Use& earlier : event.state.uses) {
            const bool one_resets = (earlier.kind == OpKind::ResetEvent) != (use.kind == OpKind::ResetEvent);
            if (earlier.origin.at.lane != lane_.index) {
                if (one_resets && !batch_.clock.covers(earlier.origin.at)) {
                    // A wait is the one to show, since it is what hangs.
                    if (rival == nullptr || earlier.kind == OpKind::WaitEvent) rival = &earlier;
                } else if (std::ranges::find(overlaps_, &event, &Overlap::event) == overlaps_.end()) {
                    overlaps_.push_back({&event, earlier, use});
                }
                continue;
            }
            if (earlier.superseded) continue;
            if (one_resets && use.kind != OpKind::WaitEvent && !is_ordered_after(lane_, earlier, use.stages)) {
                if (!std::exchange(races_here, true)) report_reset_race(event, earlier, use);
                earlier.superseded = true;
            }
            // What follows a wait follows its set, and a new cycle's commands follow the last cycle's through its
            // reset.
            earlier.superseded |= starts_a_cycle || (use.kind == OpKind::WaitEvent && earlier.kind == OpKind::SetEvent);
        }
        if (rival == nullptr) return false;
        report_cross_queue_reset(event, *rival, use);
        // One finding is enough for this cycle of the event.
        std::erase_if(event.state.uses, [&](const Event::Use& each) { return each.origin.at.lane != lane_.index; });
        return true;
    }

    void change_status(const EventOp& op, Event& event, Status status, const Origin& origin) {
        const Point proves = waits_for_everything(op.terms.source) ? walk_.end_of(op)
                             : named_stages(op.terms.source) != 0  ? origin.at
                                                                   : Point{};
        Event::State& state = event.state;
        // A poll then proves more than it should, which can only hide a finding.
        if (state.changes.size() == kMostChanges)
            state.changes.erase(state.changes.begin(), state.changes.begin() + kMostChanges / 2);
        state.changes.push_back({status == Status::Signaled, origin.at, proves});
        state.terms = state.status == Status::Unsignaled ? std::optional(op.terms) : std::nullopt;
        state.status = status;
        state.cause = origin;
        state.waited = false;
        if (state.ignored_set) state.ignored_set = {};
        state.ignored_stages = 0;
    }

    void set(const EventOp& op, Event& event, const Origin& origin) {
        Event::State& state = event.state;
        if (state.status != Status::Signaled) return change_status(op, event, Status::Signaled, origin);
        state.ignored_stages |= op.terms.source;
        if (state.waited || state.cause.submit != origin.submit) state.ignored_set = origin;
    }

    void reset(const EventOp& op, Event& event, const Origin& origin) {
        if (event.state.status != Status::Unsignaled) change_status(op, event, Status::Unsignaled, origin);
    }

    void wait(const EventOp& op, Event& event, const Origin& origin) {
        Event::State& state = event.state;
        if (state.status == Status::Unsignaled) {
            starve(op, event, origin);
        } else if (state.terms && state.cause.submit != 0 && state.cause.at.lane != lane_.index) {
            report_cross_queue_wait(op, event, origin);
            // The wait was meant to order that set before the reset that follows.
            std::erase_if(state.uses, [&](const Event::Use& each) {
                return each.kind == OpKind::SetEvent && each.origin.at.lane != lane_.index;
            });
            forget_status(event);
        } else if (state.ignored_set) {
            report_stale_wait(event, origin);
            state.cause = std::exchange(state.ignored_set, {});
            state.terms.reset();
        }
        state.waited = true;
        end_wait(op, state.status == Status::Signaled && state.terms ? &event : nullptr, origin);
    }

    void starve(const EventOp& op, Event& event, const Origin& origin) {
        Device& device = check_.device();
        faulty_.push_back(&event);
        StarvedWait starved{&event, origin, event.state.cause, op.terms.version2};
        if ((op.terms.source & kHostStage) == 0) report_never_set(check_, starved);
        if (!starved.reported) device.has_unjudged_waits = true;
        if (device.starved_waits.size() < kMostStarvedWaits) device.starved_waits.push_back(std::move(starved));
        device.mapped.last_gate = batch_.finish();
        forget_status(event);
    }

    // `event` is null unless it is known which set the wait pairs with.
    void end_wait(const EventOp& op, Event* event, const Origin& origin) {
        if (event == nullptr) {
            group_.unknown = true;
            step(walk_.at().tick, kAllCommands, op.destination);
        } else {
            const Event::State& state = event->state;
            if (state.cause.submit != 0) step(state.cause.at.tick + 1, state.terms->source, op.destination);
            group_.required |= state.terms->source;
            group_.allowed |= state.terms->source | state.ignored_stages;
            check_terms(op, *event, origin);
        }
        if (op.flag != 0) group_ = {};
    }

    void check_terms(const EventOp& op, Event& event, const Origin& origin) {
        const EventTerms& set = *event.state.terms;
        const EventTerms& wait = op.terms;
        const bool by_host = event.state.cause.submit == 0;
        const auto mismatch = [&](std::string_view vuid, const std::string& why, std::string_view fix) {
            group_.unknown = true;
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
            if (op.flag == 0 || group_.unknown || matches) return;
            mismatch("vkCmdWaitEvents-srcStageMask-01158",
                     text("The wait's source stages are ", describe_stages(wait.source),
                          ", but its events were set with ", describe_stages(group_.required), "."),
                     "Pass as srcStageMask exactly the stage masks of the sets, with HOST for vkSetEvent.");
        } else if (by_host) {
            if ((wait.source & ~kHostStage) == 0) return;
            mismatch(
                "vkCmdWaitEvents2-pEvents-03839",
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

    void report_cross_queue_reset(Event& event, const Event::Use& earlier, const Event::Use& later) {
        const Event::Use& reset = later.kind == OpKind::ResetEvent ? later : earlier;
        const Event::Use& other = later.kind == OpKind::ResetEvent ? earlier : later;
        if (Draft finding = open(Rule::EventCrossQueueReset, Severity::Error, event, reset.origin, other.origin)) {
            finding
                .says("Queue \"", lane_name(check_, reset.origin.at.lane), "\" can reset ", describe(check_, &event),
                      " while ", describe_queue(check_, other.origin.at),
                      other.kind == OpKind::WaitEvent ? " still waits on it." : " sets it.")
                .why("Nothing orders them. ", why_pending(check_, earlier.origin.at))
                .fix(wait_that_proves(check_, earlier.origin.at),
                     " before this submit, or give each queue its own event.")
                .spec(by_version(batch_.origin, "vkQueueSubmit-pCommandBuffers-00065",
                                 "vkQueueSubmit2-commandBuffer-03867"))
                .side("reset", reset.origin)
                .side(role_of(other.kind), other.origin)
                .missing_edge(&reset == &later ? 1 : 0, &reset == &later ? 0 : 1);
        }
    }

    void report_overlap(const Overlap& overlap) {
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
                .spec(by_version(batch_.origin, "vkQueueSubmit-pCommandBuffers-00065",
                                 "vkQueueSubmit2-commandBuffer-03867"))
                .side(role_of(overlap.theirs.kind), theirs)
                .side(role_of(overlap.ours.kind), overlap.ours.origin)
                .submits_around_sides();
        }
    }

    void report_reset_race(Event& event, const Event::Use& earlier, const Event::Use& later) {
        Draft finding = open(Rule::EventResetRace, Severity::Error, event, earlier.origin, later.origin);
        if (!finding) return;
        finding.says("On ", describe_queue(check_, batch_.start()), ", the ", role_of(later.kind), " of ",
                     describe(check_, &event), " can run before the ", role_of(earlier.kind), " that precedes it.");
        if (earlier.kind == OpKind::WaitEvent) {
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
                    role_of(earlier.kind), " (", describe_stages(earlier.stages), ") to the ", role_of(later.kind),
                    " (", describe_stages(later.stages), ").")
                .fix(later.kind == OpKind::SetEvent
                         ? "Put an ALL_COMMANDS to ALL_COMMANDS barrier between them, or reset the event after its "
                           "wait in the frame before and wait for that frame's fence."
                         : "Wait on the event between the set and the reset, or give the reset ALL_COMMANDS.");
        }
        finding.side(role_of(earlier.kind), earlier.origin).side(role_of(later.kind), later.origin).missing_edge(0, 1);
    }

    void report_cross_queue_wait(const EventOp& op, Event& event, const Origin& wait) {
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

    void report_stale_wait(Event& event, const Origin& wait) {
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

    Check& check_;
    Schedule& schedule_;
    Batch& batch_;
    Lane& lane_;
    Walk walk_;
    WaitGroup group_;
    std::vector<Overlap> overlaps_;
    std::vector<Event*> faulty_;
};

// A semaphore orders event commands as a barrier does, if its signal follows them.
void add_semaphore_steps(Schedule& schedule, Lane& lane, const Batch& batch) {
    for (const SemaphoreUse& wait : batch.waits) {
        const Batch* source = schedule.find(wait.source);
        if (source == nullptr) continue;
        if (source->lane() == lane.index)
            add_step(lane, schedule.host(), {batch.start().tick, source->end, wait.source_stages, wait.stages});
        if (source->lane() != lane.index)
            add_step(lane, schedule.host(), {batch.start().tick, source->clock[lane.index], kAllCommands, wait.stages});
    }
}

}  // namespace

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

void judge_ordering_commands(Check& check, Batch& batch) {
    Schedule& schedule = check.schedule();
    Lane& lane = schedule.lane(batch.lane());
    const bool has_unfinished_events = lane.last_event_command > schedule.host()[lane.index];
    if (has_unfinished_events) add_semaphore_steps(schedule, lane, batch);
    if (has_unfinished_events || has_ordering_ops(batch)) Judge(check, batch).run();
}

void hold_event_commands(Check& check, const Batch& batch) {
    if (!has_ordering_ops(batch)) return;
    Walk walk(batch);
    walk.each_op([&](const Op& op) {
        Event* event = is_event_command(op) ? event_of(op.as<EventOp>()) : nullptr;
        if (event == nullptr) return;
        auto& held = event->state.held_uses;
        std::erase_if(held, [&](const Event::Use& use) { return !check.schedule().is_held(use.origin.at); });
        if (held.size() < kMostHeldUses) held.push_back({op.kind, 0, false, walk.origin(op)});
    });
}

void withdraw_event_commands(Check& check, const Batch& batch) {
    const auto is_ours = [&](Point at) { return at.lane == batch.lane() && at.tick >= batch.start().tick; };
    std::erase_if(check.device().starved_waits, [&](const StarvedWait& starved) { return is_ours(starved.wait.at); });
    Walk(batch).each_op([&](const Op& op) {
        Event* event = is_event_command(op) ? event_of(op.as<EventOp>()) : nullptr;
        if (event == nullptr) return;
        Event::State& state = event->state;
        std::erase_if(state.uses, [&](const Event::Use& use) { return is_ours(use.origin.at); });
        std::erase_if(state.held_uses, [&](const Event::Use& use) { return is_ours(use.origin.at); });
        std::erase_if(state.changes, [&](const Event::Change& change) { return is_ours(change.at); });
        if (batch.released) forget_status(*event);
    });
}

}  // namespace fencepost::rules
