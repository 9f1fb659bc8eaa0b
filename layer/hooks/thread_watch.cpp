#include "hooks/thread_watch.h"

#include "report/reporter.h"
#include "rules/hang.h"
#include "rules/stall_timer.h"

namespace fencepost::hooks {
namespace {

// A wait has its own report, and a hold is the layer's doing.
bool is_accounted_for(Thread& thread) {
    const Locked locked(thread.lock);
    const auto is_blocked = [](const HostWait& wait) { return wait.device != nullptr && wait.inside; };
    return thread.held_call == thread.calls || std::ranges::any_of(thread.waits.slots, is_blocked);
}

}  // namespace

bool ThreadWatch::has_layer_been_busy() {
    bool is_busy = false;
    for (const Thread* thread = Thread::first(); thread != nullptr; thread = thread->next) {
        const uint64_t call = thread->own_work_call;
        is_busy |= std::exchange(own_work_calls_[thread], call) == call && call != 0;
    }
    return is_busy;
}

bool ThreadWatch::has_stalled(const Device& device, const Thread* thread, uint64_t calls, Nanoseconds elapsed) {
    const Nanoseconds timeout = std::chrono::milliseconds(device.settings.hang_timeout_ms);
    Standstill& standstill = standstills_[{&device, thread}];
    if (standstill.calls == calls) {
        standstill.length += rules::StallTimer(timeout).time_that_counts(elapsed);
    } else {
        standstill = {calls};
    }
    standstill.was_looked_at = true;
    return standstill.length >= timeout && !std::exchange(standstill.is_reported, true);
}

bool ThreadWatch::look(Device& device, Nanoseconds elapsed, bool is_asked, std::vector<Finding>& findings) {
    if (device.settings.hang_timeout_ms == 0 || device.failed || device.exiting) return false;
    // Reading a large program's debug information keeps a thread in its call for seconds.
    if (report::is_logging()) elapsed = {};
    const auto report_on = [&](Thread& thread, auto rule) {
        rules::Check check(device, thread, {});
        const Locked locked(device.lock);
        rule(check);
        for (Finding& finding : check.take_findings()) findings.push_back(std::move(finding));
    };
    Thread* latest = nullptr;
    bool any_inside = false;
    for (Thread* thread = Thread::first(); thread != nullptr; thread = thread->next) {
        any_inside |= thread->inside();
        if ((thread->devices & device.bit) == 0 || !thread->running) continue;
        if (latest == nullptr || thread->last_seen.get() > latest->last_seen.get()) latest = thread;
        if (thread->inside() && has_stalled(device, thread, thread->calls, elapsed) && !is_accounted_for(*thread))
            report_on(*thread, rules::report_blocked_call);
    }
    if (latest == nullptr) return false;
    if (!any_inside && has_stalled(device, nullptr, Thread::calls_of_all(), elapsed))
        report_on(*latest, rules::check_for_half_done_frame);
    if (is_asked) report_on(*latest, rules::report_interruption);
    return true;
}

void ThreadWatch::forget_what_was_not_looked_at() {
    std::erase_if(standstills_, [](const auto& entry) { return !entry.second.was_looked_at; });
    for (auto& [key, standstill] : standstills_) standstill.was_looked_at = false;
}

}  // namespace fencepost::hooks
