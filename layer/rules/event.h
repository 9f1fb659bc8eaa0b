#pragma once

#include "rules/check.h"

// Everything here needs the device lock, and a pinned event.
namespace fencepost::rules {

// The device's side, in event.cpp.

// Runs a released batch's event commands against the model, in submission order.
class EventJudge {
  public:
    // What a wait follows. If that is known and there is no set on the device, the host has set the event.
    struct Source {
        bool known = false;
        const Event* set = nullptr;
    };

    EventJudge(Check& check, const Batch& batch)
        : check_(check), schedule_(check.schedule()), batch_(batch), lane_(schedule_.lane(batch.lane())) {}

    Source judge(const Execution& execution, const Step& step);
    void finish();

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
        bool mismatched = false;
    };

    Draft open(Rule rule, Severity severity, Event& event, const Origin& first, const Origin& second);
    static void remember(Event& event, Event::Use&& use);
    bool check_order(Event& event, const Event::Use& use);
    void change_status(const EventOp& op, Event& event, Event::Status status, const Origin& origin);
    void set(const EventOp& op, Event& event, const Origin& origin);
    void reset(const EventOp& op, Event& event, const Origin& origin);
    Source wait(const EventOp& op, Event& event, const Origin& origin);
    void starve(const EventOp& op, Event& event, const Origin& origin);
    Source end_wait(const EventOp& op, Event* event, const Origin& origin);
    void check_terms(const EventOp& op, Event& event, const Origin& origin);
    void report_cross_queue_reset(Event& event, const Event::Use& earlier, const Event::Use& later);
    void report_overlap(const Overlap& overlap);
    void report_reset_race(Event& event, const Event::Use& earlier, const Event::Use& later);
    void report_cross_queue_wait(const EventOp& op, Event& event, const Origin& wait);
    void report_stale_wait(Event& event, const Origin& wait);

    Check& check_;
    const Schedule& schedule_;
    const Batch& batch_;
    const Lane& lane_;
    WaitGroup group_;
    std::vector<Overlap> overlaps_;
    std::vector<Event*> faulty_;
};

void hold_event_commands(Check& check, const Batch& batch);
void withdraw_event_commands(Check& check, const Batch& batch);

// Drops the commands that the host has seen finish.
void drop_finished_commands(const Schedule& schedule, Event& event);

// The host's side, in event_host.cpp.

void set_event_from_host(Check& check, Event& event);
void reset_event_from_host(Check& check, Event& event);
const Event::Use* find_use(const std::vector<Event::Use>& uses, EventCommand kind);

// Needs no lock.
void check_host_may_use(Check& check, Event& event);

// A wait that expects the host to set its event is given until the host shows that it will not: by blocking on that
// work (`awaited`), by seeing it finish, or by shutting down (no `awaited`).
void judge_starved_waits(Check& check, std::optional<Point> awaited);
void settle_starved_waits(Check& check);
void report_never_set(Check& check, StarvedWait& starved);

}  // namespace fencepost::rules
