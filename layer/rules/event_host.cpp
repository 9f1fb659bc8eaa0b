#include "rules/event.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

using Status = Event::Status;

// `rival` is the kind of pending device command that could land either side of the host's.
void change_status(Check& check, Event& event, Status status, EventCommand rival) {
    Event::State& state = event.state;
    const Status before =
        std::exchange(state.status, find_use(state.uses, rival) != nullptr ? Status::Unknown : status);
    state.settled = status;
    if (status == Status::Signaled && before == Status::Signaled && state.status == Status::Signaled) {
        state.ignored_stages |= kHostStage;
        // With a device set still pending, either may be the one that takes effect.
        if (find_use(state.uses, EventCommand::Set) != nullptr) state.terms.reset();
        return;
    }
    const bool takes_effect = state.status == Status::Signaled && before == Status::Unsignaled;
    state.terms = takes_effect ? std::optional(EventTerms{.source = kHostStage}) : std::nullopt;
    state.cause = check.here();
    state.waited = false;
    state.ignored_set = {};
    state.ignored_stages = 0;
}

void drop_waits(Event& event) {
    std::erase_if(event.state.uses, [](const Event::Use& use) { return use.kind == EventCommand::Wait; });
}

void report_late_set(Check& check, Event& event, const Origin& wait, bool held) {
    if (Draft finding = check.report(Rule::EventHostSetLate, held ? Severity::Warning : Severity::Error, &event,
                                     wait.call, check.call)) {
        finding
            .says("The host sets ", describe(check, &event), " after ", describe_submit(check, wait),
                  ", which waits on it.")
            .why("A host set must come before the submit: the device need not wait for the host.",
                 held ? " A timeline semaphore still holds that submit back, so this works in practice, but it is not "
                        "allowed."
                      : "")
            .fix(
                "Set the event before the submit, or make the submit wait on a timeline semaphore in place of the "
                "event.")
            .spec("vkSetEvent-event-09543")
            .side("wait", wait)
            .side_here("set")
            .missing_edge(1, 0);
    }
}

void report_set_racing_reset(Check& check, Event& event, const Origin& reset) {
    if (Draft finding = check.error(Rule::EventResetRace, &event, reset.call, check.call)) {
        finding
            .says("The host sets ", describe(check, &event), " while ", describe_submit(check, reset),
                  " may still reset it.")
            .why("If the reset lands last, it undoes the set, and the next wait never ends. ",
                 why_pending(check, reset.at))
            .fix(wait_that_proves(check, reset.at), " before the set, or reset the event on the host.")
            .side("reset", reset)
            .side_here("set")
            .missing_edge(0, 1);
    }
}

}  // namespace

const Event::Use* find_use(const std::vector<Event::Use>& uses, EventCommand kind) {
    const auto found = std::ranges::find(uses, kind, &Event::Use::kind);
    return found != uses.end() ? &*found : nullptr;
}

void check_host_may_use(Check& check, Event& event) {
    if (!event.device_only) return;
    if (Draft finding = check.error(Rule::EventDeviceOnly, &event, check.call)) {
        const Command command = check.call.command();
        finding.says("The host uses ", describe(check, &event), ", which is for the device only.")
            .why("It was created with VK_EVENT_CREATE_DEVICE_ONLY_BIT, so the host may not set, reset or query it.")
            .fix("Do this in a command buffer, or create the event without that flag.")
            .spec(command == Command::vkSetEvent     ? "vkSetEvent-event-03941"
                  : command == Command::vkResetEvent ? "vkResetEvent-event-03823"
                                                     : "vkGetEventStatus-event-03940")
            .side_here("call");
    }
}

void set_event_from_host(Check& check, Event& event) {
    auto& starved_waits = check.device().starved_waits;
    const auto is_ours = [&](const StarvedWait& starved) { return starved.event == Ref<Event>(&event); };
    const auto starved = std::ranges::find_if(starved_waits, is_ours);
    if (starved != starved_waits.end()) {
        if (!starved->reported) report_late_set(check, event, starved->wait, false);
        std::erase_if(starved_waits, is_ours);
    } else if (const Event::Use* wait = find_use(event.state.uses, EventCommand::Wait)) {
        report_late_set(check, event, wait->origin, false);
    } else if (const Event::Use* held = find_use(event.state.held_uses, EventCommand::Wait)) {
        report_late_set(check, event, held->origin, true);
    } else if (const Event::Use* reset = find_use(event.state.uses, EventCommand::Reset)) {
        report_set_racing_reset(check, event, reset->origin);
    }
    drop_waits(event);
    change_status(check, event, Status::Signaled, EventCommand::Reset);
}

void reset_event_from_host(Check& check, Event& event) {
    const Event::Use* wait = find_use(event.state.uses, EventCommand::Wait);
    if (Draft finding =
            wait != nullptr ? check.error(Rule::EventHostResetInUse, &event, wait->origin.call, check.call) : Draft()) {
        const bool version2 = wait->origin.call.command() != Command::vkCmdWaitEvents;
        finding
            .says("The host resets ", describe(check, &event), " while ", describe_submit(check, wait->origin),
                  " may still wait on it.")
            .why("If the reset lands first, the wait never ends. ", why_pending(check, wait->origin.at))
            .fix(wait_that_proves(check, wait->origin.at),
                 " before the reset, or reset the event on the device after the wait.")
            .spec(version2 ? "vkResetEvent-event-03822" : "vkResetEvent-event-03821")
            .side("wait", wait->origin)
            .side_here("reset")
            .missing_edge(0, 1);
    }
    // Whoever wrote this meant it to follow all that pending work.
    if (wait != nullptr) event.state.uses.clear();
    change_status(check, event, Status::Unsignaled, EventCommand::Set);
}

void report_never_set(Check& check, StarvedWait& starved) {
    if (std::exchange(starved.reported, true)) return;
    Draft finding = check.error(Rule::EventWaitNeverSet, starved.event, starved.wait.call, starved.unset_by.call);
    if (!finding) return;
    const bool is_new = starved.unset_by.call.command() == Command::vkCreateEvent;
    finding
        .says("Queue \"", lane_name(check, starved.wait.at.lane), "\" waits on ", describe(check, starved.event),
              ", which nothing has set.")
        .why("No set comes before the wait in submission order since the event was ", is_new ? "created" : "reset",
             ", so the queue hangs there.")
        .fix(
            "Set the event earlier on this queue, and submit that command buffer first; or call vkSetEvent before the "
            "submit",
            starved.from_host ? "." : ", and give the wait HOST as its only source stage.")
        .spec(starved.version2 ? "vkCmdWaitEvents2-pEvents-03841" : "vkCmdWaitEvents-srcStageMask-01158")
        .side("wait", starved.wait)
        .side(is_new ? "created" : "reset", starved.unset_by)
        .submits_around_sides();
}

void judge_starved_waits(Check& check, std::optional<Point> awaited) {
    Device& device = check.device();
    const Batch* batch = awaited ? device.schedule.find(*awaited) : nullptr;
    bool any_left = false;
    for (StarvedWait& starved : device.starved_waits) {
        const Point at = starved.wait.at;
        const bool blocks = !awaited || (at.lane == awaited->lane && at.tick <= awaited->tick) ||
                            (batch != nullptr && batch->released && batch->clock.covers(at));
        if (blocks) report_never_set(check, starved);
        any_left |= !starved.reported;
    }
    device.has_unjudged_waits = any_left;
}

void settle_starved_waits(Check& check) {
    const auto is_finished = [&](const StarvedWait& starved) {
        return check.schedule().host().covers(starved.wait.at);
    };
    for (StarvedWait& starved : check.device().starved_waits) {
        if (is_finished(starved)) report_never_set(check, starved);
    }
    std::erase_if(check.device().starved_waits, is_finished);
}

}  // namespace fencepost::rules
