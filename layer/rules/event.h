#pragma once

#include "rules/check.h"

// Everything here needs the device lock, and a pinned event.
namespace fencepost::rules {

// The device's side, in event.cpp.

// Runs a released batch's event commands, barriers and query writes against the model.
void judge_ordering_commands(Check& check, Batch& batch);
void hold_event_commands(Check& check, const Batch& batch);
void withdraw_event_commands(Check& check, const Batch& batch);

// Drops the commands that the host has seen finish.
void drop_finished_commands(const Schedule& schedule, Event& event);

// The host's side, in event_host.cpp.

void set_event_from_host(Check& check, Event& event);
void reset_event_from_host(Check& check, Event& event);
void observe_event(Check& check, Event& event, bool signaled);

// Needs no lock.
void check_host_may_use(Check& check, Event& event);

// A wait that expects the host to set its event is given until the host shows that it will not: by blocking on that
// work (`awaited`), by seeing it finish, or by shutting down (no `awaited`).
void judge_starved_waits(Check& check, std::optional<Point> awaited);
void settle_starved_waits(Check& check);
void report_never_set(Check& check, StarvedWait& starved);

}  // namespace fencepost::rules
