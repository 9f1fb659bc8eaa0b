#include "rules/hang.h"

#include "findings/thread_names.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

using namespace std::chrono_literals;
using Root = HangChain::Root;

constexpr size_t kMostSubmitsInFlight = 16;

// Shows the thread that holds a lock while it waits, and the workers that stopped with a recording open.
void add_thread_table(Check& check, Finding& finding) {
    std::vector<std::pair<ThreadId, Ref<>>> open_recordings;
    check.scope.objects.for_each(CommandBuffer::kType, [&](Object& object) {
        if (const ThreadId thread = static_cast<CommandBuffer&>(object).opened_by)
            open_recordings.emplace_back(thread, &object);
    });
    const Nanoseconds now = coarse_now();
    for (const Thread* thread = Thread::first(); thread != nullptr; thread = thread->next) {
        if ((thread->devices & check.scope.bit) == 0) continue;
        ThreadActivity row{side_of(check, {thread->call, thread->id}),
                           static_cast<uint64_t>(std::max(now - thread->last_seen.get(), 0ns) / 1ms), thread->inside(),
                           !thread->running};
        for (const auto& [opener, command_buffer] : open_recordings) {
            if (opener == thread->id) row.open_recordings.push_back(short_name(check, command_buffer));
        }
        finding.threads.insert(finding.threads.begin(), std::move(row));
    }
}

// With its id, if another thread in the table has its name.
std::string describe_thread(const Check& check, ThreadId id) {
    ThreadNames names;
    for (const Thread* thread = Thread::first(); thread != nullptr; thread = thread->next) {
        if ((thread->devices & check.scope.bit) == 0) continue;
        const ThreadName other = Thread::name_of(thread->id);
        names.add(other.name, other.system_id);
    }
    const ThreadName own = Thread::name_of(id);
    return names.describe(own.name, own.system_id);
}

std::string describe_stall(const Check& check, const Thread& waiter, const HostWait& wait, const HangChain& chain,
                           std::optional<Nanoseconds> stalled) {
    const std::string thread = "Thread " + describe_thread(check, waiter.id);
    const std::string subject = chain.subject.empty() ? "the device" : chain.subject;
    if (!stalled) return text(thread, " timed out waiting for ", subject, ", and then ended the process.");
    if (wait.attempts > 1)
        return text(thread, " has tried ", wait.attempts, " times in ", *stalled / 1ms, " ms to wait for ", subject,
                    ".");
    return text(thread, " has waited ", *stalled / 1ms, " ms for ", subject, ".");
}

Origin last_call_of(const Check& check) { return {check.thread.call, check.thread.id, check.scope.frame}; }

class CycleFinder {
  public:
    struct Edge {
        Batch* waiter;
        const SemaphoreUse* wait;
        Point signal;
    };

    explicit CycleFinder(Schedule& schedule) : schedule_(schedule) {}

    // Gives the edges of a cycle through the first held batch of `lane`, or none.
    const std::vector<Edge>& cycle_through(Lane& lane) {
        start_ = lane.index;
        visited_ = 0;
        search(lane);
        return path_;
    }

  private:
    bool search(Lane& lane) {
        visited_ |= uint64_t{1} << lane.index % 64;
        Batch& head = lane.first_held();
        for (SemaphoreUse& wait : head.waits) {
            if (schedule_.is_met(wait)) continue;
            if (wait.paired) {
                if (follow({&head, &wait, wait.source})) return true;
                continue;
            }
            // A timeline only rises, so nobody may supply the value before every held signal up to it has run.
            const Semaphore& semaphore = *wait.semaphore.object;
            const auto& held = semaphore.timeline.held;
            if (semaphore.shared || held.empty() || held.begin()->first > wait.value) continue;
            if (follow({&head, &wait, std::prev(held.upper_bound(wait.value))->second}) ||
                follow({&head, &wait, held.begin()->second}))
                return true;
        }
        return false;
    }

    bool follow(const Edge& edge) {
        const uint32_t next = edge.signal.lane;
        const bool closes = next == start_;
        if (!closes && (visited_ >> next % 64 & 1) != 0) return false;
        if (!closes && !search(schedule_.lane(next))) return false;
        path_.insert(path_.begin(), edge);
        return true;
    }

    Schedule& schedule_;
    uint32_t start_ = 0;
    uint64_t visited_ = 0;
    std::vector<Edge> path_;
};

void report_cycle(Check& check, const std::vector<CycleFinder::Edge>& cycle) {
    for (const auto& edge : cycle) check.device().reported_deadlocks.push_back(edge.waiter->origin.submit);
    const Batch& first_signal = *check.schedule().find(cycle.front().signal);
    Draft finding = check.error(Rule::HangDeadlock, cycle.front().wait->semaphore, cycle.front().waiter->origin.call,
                                first_signal.origin.call);
    if (!finding) return;
    const std::string first_queue = lane_name(check, cycle.front().waiter->lane());
    if (cycle.size() == 1) {
        finding
            .says("Queue \"", first_queue, "\" waits for ", describe(check, cycle.front().wait->semaphore),
                  ", and the signal is behind that wait on the same queue.")
            .fix("Submit the signal ahead of the wait, or on another queue.");
    } else {
        finding
            .says("Queue \"", first_queue, "\" and queue \"", lane_name(check, cycle[1].waiter->lane()),
                  cycle.size() > 2 ? "\" and others" : "\"", " wait for each other.")
            .fix("Make one of these submits wait for an earlier value, such as the previous frame's.");
    }
    finding.why(
        "A wait holds back everything after it on its queue, signals included. The host cannot break the cycle either: "
        "it may signal only values below every pending signal.");
    for (const auto& edge : cycle) {
        const HangChain::Link link = link_for_wait(check, *edge.waiter, *edge.wait);
        const Batch& signal = *check.schedule().find(edge.signal);
        if (edge.wait->semaphore != cycle.front().wait->semaphore) finding.object(edge.wait->semaphore);
        finding.side(link.role, link.origin, link.detail)
            .side("signal", signal.origin,
                  text("That needs this signal, which is behind a wait on ", describe_queue(check, edge.signal), "."));
    }
    finding.submits_around_sides();
    add_thread_table(check, finding.finding());
}

}  // namespace

void check_for_deadlock(Check& check) {
    Device& device = check.device();
    for (const auto& lane : device.schedule.lanes()) {
        if (!lane->has_held() || std::ranges::find(device.reported_deadlocks, lane->first_held().origin.submit) !=
                                     device.reported_deadlocks.end())
            continue;
        CycleFinder finder(device.schedule);
        if (const auto& cycle = finder.cycle_through(*lane); !cycle.empty()) report_cycle(check, cycle);
    }
}

Severity severity_of_stall(const Check& check, const Thread& waiter, const HostWait& wait, const HangChain& chain) {
    // A helper parked on a far value, or a poll of a counter for whatever it may show, is waiting for work to exist.
    const bool is_helper = (waiter.drives_devices & check.scope.bit) == 0;
    const bool is_idle = !chain.needed_by_queues && (is_helper || wait.kind == WaitKind::Counter);
    if (chain.root == Root::Satisfied) return Severity::Warning;
    if (chain.root == Root::NeverPasses) return wait.endless ? Severity::Error : Severity::Warning;
    return chain.root == Root::Owed && !is_idle ? Severity::Warning : Severity::Note;
}

bool report_stall(Check& check, const Thread& waiter, const HostWait& wait, const HangChain& chain,
                  std::optional<Nanoseconds> stalled) {
    if (chain.root == Root::Cycle) return true;
    const Severity severity = severity_of_stall(check, waiter, wait, chain);
    const bool for_ever = severity == Severity::Error;
    Draft finding = check.report(for_ever ? Rule::HangDeadlock : Rule::HangStall, severity,
                                 chain.objects.empty() ? Ref<>() : chain.objects.front(), wait.call,
                                 chain.links.empty() ? CallSite() : chain.links.back().origin.call);
    if (!finding) return false;
    const bool is_met = chain.root == Root::Satisfied;
    finding.says(describe_stall(check, waiter, wait, chain, stalled))
        .why(is_met ? "What the call was given to wait for has happened, yet the driver has not returned." : chain.why)
        .fix(is_met ? "See whether another thread changes the call's arguments while it runs, or resets or destroys "
                      "what it waits for. If none does, the fault is in the driver or another layer."
                    : chain.fix)
        .spec(for_ever && wait.kind == WaitKind::Acquire ? "vkAcquireNextImageKHR-surface-07783" : "")
        .side("stuck", {wait.call, waiter.id, check.scope.frame});
    for (size_t i = 1; i < chain.objects.size(); ++i) finding.object(chain.objects[i]);
    for (const HangChain::Link& link : chain.links) finding.side(link.role, link.origin, link.detail);
    finding.submits_around_sides();
    add_thread_table(check, finding.finding());
    return true;
}

void report_blocked_call(Check& check) {
    const Origin stuck = last_call_of(check);
    Draft note = check.report(Rule::HangStall, Severity::Note, {}, stuck.call);
    if (!note) return;
    note.says("Thread ", describe_thread(check, stuck.thread), " has been inside ",
              stuck ? name_of(stuck.call.command()) : "a command", " for ", check.scope.settings.hang_timeout_ms,
              " ms.")
        .why(
            "This call waits for nothing that the layer knows of. The driver, another layer or a debug messenger is "
            "slow or blocked.")
        .fix("If it never returns, look for a lock that another thread holds; otherwise raise hang_timeout_ms.")
        .side("stuck", stuck);
    add_thread_table(check, note.finding());
}

void check_for_half_done_frame(Check& check) {
    std::vector<Ref<Swapchain>> swapchains;
    check.scope.objects.for_each(Swapchain::kType,
                                 [&](Object& object) { swapchains.emplace_back(static_cast<Swapchain*>(&object)); });
    Ref<> unfinished;
    Origin acquire;
    for (const Ref<Swapchain>& each : swapchains) {
        const Swapchain* swapchain = each.pin();
        if (swapchain == nullptr || swapchain->shared_present) continue;
        for (const Swapchain::Slot& slot : swapchain->state.slots) {
            if (slot.acquire.submit <= acquire.submit) continue;
            acquire = slot.acquire;
            unfinished = each;
        }
    }
    check.scope.objects.for_each(CommandBuffer::kType, [&](Object& object) {
        if (!unfinished && static_cast<CommandBuffer&>(object).opened_by != 0) unfinished = &object;
    });
    const Origin last = last_call_of(check);
    Draft note = unfinished ? check.report(Rule::HangOutsideVulkan, Severity::Note, unfinished, last.call) : Draft();
    if (!note) return;
    note.says("No thread has called Vulkan for ", check.scope.settings.hang_timeout_ms, " ms, while ",
              acquire ? "an image of " : "", describe(check, unfinished),
              acquire ? " is acquired and not presented." : " is being recorded.")
        .why("Whatever holds the program up is outside Vulkan.")
        .side("last", last);
    if (acquire && acquire.call != last.call) note.side("acquired", acquire);
    add_thread_table(check, note.finding());
}

void report_interruption(Check& check) {
    const Origin last = last_call_of(check);
    Draft note = check.report(Rule::HangInterrupted, Severity::Note, {}, last.call);
    if (!note) return;
    note.says("The run is being stopped. This is what each thread that uses the device is doing.").side("last", last);
    add_thread_table(check, note.finding());
}

void report_end_of_hang(Check& check, CallSite wait) {
    if (Draft note = check.report(Rule::HangEnded, Severity::Note, {}, wait)) {
        note.says("The wait of thread ", describe_thread(check, check.thread.id),
                  " that was reported as a hang has ended.")
            .why("What it waited for came late, but it came.")
            .fix("If such a delay is expected, raise hang_timeout_ms.")
            .side_here("wait");
    }
}

void report_device_loss(Check& check) {
    Draft finding = check.report(Rule::HangDeviceLost, Severity::Warning, {}, check.call);
    if (!finding) return;
    finding.says("The device is lost. Only thread rules are checked on it from here on.")
        .why("The cause is most likely in the oldest submit of a queue that the host had not seen finish.")
        .fix(
            "Fix any hazard reported before this; then look in those submits for a shader that loops for ever or reads "
            "out of bounds.")
        .side_here("noticed");
    for (const auto& lane : check.schedule().lanes()) {
        uint64_t last_listed = 0;
        size_t listed = 0;
        for (const auto& batch : lane->batches) {
            if (lane->kind > LaneKind::Sparse || batch->withdrawn || batch->origin.submit == last_listed) continue;
            last_listed = batch->origin.submit;
            Origin origin = batch->origin;
            if (!batch->executions.empty() && batch->finished == 0)
                origin.command_buffer = batch->executions.front().recording->facts.command_buffer;
            const bool is_last = ++listed == kMostSubmitsInFlight && batch != lane->batches.back();
            finding.side(
                "in flight", origin,
                is_last ? text("More follow, up to submit ", submits_until(lane->batches.back()->origin.submit), ".")
                        : "");
            if (is_last) break;
        }
    }
    finding.submits_around_sides();
    add_thread_table(check, finding.finding());
}

}  // namespace fencepost::rules
