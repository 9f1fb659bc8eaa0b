#include "hooks/watchdog.h"

#include "hooks/scopes.h"
#include "platform/tsan.h"
#include "report/reporter.h"
#include "rules/hang.h"
#include "rules/stall_timer.h"

namespace fencepost::hooks {
namespace {

using rules::StallTimer;

struct Watchdog {
    Bell bell;
    Lock lock;  // guards what follows
    bool running = false;
    bool stopping = false;
};
constinit Watchdog watchdog;

// The device is locked, which keeps the application from resetting or destroying what is asked about.
class DriverProbe : public rules::Probe {
  public:
    explicit DriverProbe(const Device& device) : device_(device) {}

    bool is_signaled(Fence& fence) const override {
        // A submit publishes its fence before it calls the driver, and has it to itself until that returns.
        if (fence.usage.writer.load() != nullptr) return false;
        const auto get_status = next_of<PFN_vkGetFenceStatus>(device_, Command::vkGetFenceStatus);
        const tsan::InDriver in_driver;
        return get_status(device_.handle, Handle(fence.handle.load()).as<VkFence>()) == VK_SUCCESS;
    }

    uint64_t value_of(Semaphore& timeline) const override {
        auto get_value = next_of<PFN_vkGetSemaphoreCounterValue>(device_, Command::vkGetSemaphoreCounterValueKHR);
        if (get_value == nullptr)
            get_value = next_of<PFN_vkGetSemaphoreCounterValue>(device_, Command::vkGetSemaphoreCounterValue);
        if (get_value == nullptr || !timeline.is_timeline || timeline.usage.writer.load() != nullptr) return 0;
        uint64_t value = 0;
        const tsan::InDriver in_driver;
        return get_value(device_.handle, Handle(timeline.handle.load()).as<VkSemaphore>(), &value) == VK_SUCCESS ? value
                                                                                                                 : 0;
    }

  private:
    const Device& device_;
};

StallTimer timer_for(const Device& device) {
    return StallTimer(std::chrono::milliseconds(device.settings.hang_timeout_ms));
}

// The roots of the hangs that have been reported and still last, as hashes.
using Causes = std::vector<uint64_t>;

// One round of looking at every wait.
class Round {
  public:
    Round(Nanoseconds elapsed, Causes& causes)
        : elapsed_(elapsed), earlier_causes_(std::exchange(causes, {})), causes_(causes) {}

    // Gives the time until the next round, or nothing if no thread waits.
    std::optional<Nanoseconds> run() {
        {
            const Locked locked(device_list_lock());
            for (Thread* thread = Thread::first(); thread != nullptr; thread = thread->next) look_at(*thread);
        }
        for (auto& [finding, instance] : findings_) report::publish(std::move(finding), instance);
        return period_;
    }

  private:
    void look_at(Thread& thread) {
        for (HostWait& slot : thread.waits.slots) {
            std::unique_lock locked(thread.lock);
            // Recorded commands read no clock, so their time is known only from being seen to change.
            if (std::exchange(thread.calls_when_watched, thread.calls) != thread.calls && elapsed_ != Nanoseconds{})
                thread.last_seen = coarse_now();
            if (slot.device == nullptr) continue;
            HostWait wait = slot;
            locked.unlock();
            const bool abandoned = !look_at(thread, wait, slot);
            locked.lock();
            if (slot.device == nullptr || slot.serial != wait.serial) continue;
            slot.watch = wait.watch;
            if (abandoned && slot.attempts == wait.attempts) thread.waits.end(slot);
        }
    }

    // Returns false for a run of polls that has been given up.
    bool look_at(Thread& thread, HostWait& wait, HostWait& slot) {
        Device& device = *wait.device;
        const StallTimer timer = timer_for(device);
        period_ = std::min(period_.value_or(Nanoseconds::max()), timer.period());
        rules::Check check(device, thread, {});
        const Locked locked(device.lock);
        // Most waits end before a second look, and the driver is not asked about those.
        const bool traces = wait.watch.begun && !device.unordered && !device.failed && !device.exiting;
        const rules::HangChain chain =
            traces ? rules::trace_wait(check, DriverProbe(device), wait) : rules::HangChain{};
        if (traces && !std::exchange(wait.watch.traced, true))
            wait.watch.progress = mix(chain.progress, wait.watch.achievements);
        wait.watch.achievements = thread.achievements;
        const auto verdict = timer.look(
            wait.watch, {elapsed_, wait.inside, wait.attempts, mix(chain.progress, wait.watch.achievements)});
        // After progress the same wait can get stuck on something else.
        if (wait.watch.stalled == Nanoseconds{}) wait.watch.settled = false;
        if (verdict != StallTimer::Verdict::Stalled || !traces || chain.root == rules::HangChain::Root::Satisfied)
            return verdict != StallTimer::Verdict::Abandoned;

        // Threads that are stuck behind one root are one hang.
        uint64_t cause = mix(std::hash<std::string>{}(chain.why), device.bit);
        cause = mix(cause, static_cast<uint64_t>(rules::severity_of_stall(check, thread, wait, chain)));
        const bool is_known = std::ranges::count(earlier_causes_, cause) + std::ranges::count(causes_, cause) != 0;
        causes_.push_back(cause);
        if (std::exchange(wait.watch.settled, true) || is_known) return true;
        {
            // Marked first, so that a wait that ends while the report is written still gets its note.
            const Locked waiter(thread.lock);
            if (slot.device == nullptr || slot.serial != wait.serial) return true;
            slot.watch.reported = true;
        }
        wait.watch.reported |= rules::report_stall(check, thread, wait, chain, wait.watch.stalled);
        for (Finding& finding : check.take_findings()) findings_.emplace_back(std::move(finding), device.instance);
        return true;
    }

    Nanoseconds elapsed_;
    Causes earlier_causes_;
    Causes& causes_;
    std::optional<Nanoseconds> period_;
    std::vector<std::pair<Finding, VkInstance>> findings_;
};

std::optional<Nanoseconds> run_round(Nanoseconds elapsed, Causes& causes) {
    try {
        return Round(elapsed, causes).run();
    } catch (...) {
        return std::chrono::seconds(1);  // memory may be back by then
    }
}

bool keep_running() {
    const Locked locked(watchdog.lock);
    watchdog.bell.clear();
    if (!std::exchange(watchdog.stopping, false)) return true;
    watchdog.running = false;
    watchdog_awake = false;
    return false;
}

// While a stop is pending the flag stays down, so that the first wait of a new instance calls the stop off.
void stay_awake() {
    const Locked locked(watchdog.lock);
    watchdog_awake = !watchdog.stopping;
}

// The shortest time between being woken and going back to sleep, so that a program that is always in and out of short
// waits wakes it only now and then.
Nanoseconds shortest_period() {
    const Locked locked(device_list_lock());
    Nanoseconds period = std::chrono::seconds(1);
    for (const Device* device : devices_locked()) {
        if (device->settings.hang_timeout_ms != 0) period = std::min(period, timer_for(*device).period());
    }
    return period;
}

// A thread that slept for ever would keep a process alive whose own threads have all ended.
void sleep_or_stop() {
    watchdog.bell.wait_until(precise_now() + std::chrono::seconds(3));
    const Locked locked(watchdog.lock);
    watchdog.stopping |= !watchdog.bell.rung();
}

void watch() {
    const tsan::InLayer in_layer;
    std::optional<Nanoseconds> last_round;
    Causes causes;
    while (keep_running()) {
        const Nanoseconds now = precise_now();
        const bool just_woken = !last_round;
        const std::optional<Nanoseconds> period = run_round(now - last_round.value_or(now), causes);
        last_round = now;
        if (period || just_woken) {
            stay_awake();
            watchdog.bell.wait_until(now + (period ? *period : shortest_period()));
        } else if (!watchdog_awake.exchange(false)) {
            // That was the second empty round in a row, and any wait added since has seen the flag down.
            sleep_or_stop();
            last_round.reset();
        }
    }
}

}  // namespace

void wake_watchdog() {
    const Locked locked(watchdog.lock);
    watchdog_awake = true;
    watchdog.stopping = false;
    if (watchdog.running) return watchdog.bell.ring();
    watchdog.running = start_background_thread("fencepost", watch);
}

void forget_waits_on(const Device& device) {
    for (Thread* thread = Thread::first(); thread != nullptr; thread = thread->next) {
        const Locked locked(thread->lock);
        for (HostWait& wait : thread->waits.slots) {
            if (wait.device == &device) thread->waits.end(wait);
        }
    }
}

void forget_watchdog() {
    watchdog.running = watchdog.stopping = false;
    watchdog_awake = false;
    watchdog.lock.unlock();
    for (Thread* thread = Thread::first(); thread != nullptr; thread = thread->next) {
        thread->waits.clear();
        thread->lock.unlock();
    }
}

void stop_watchdog() {
    const Locked locked(watchdog.lock);
    if (!watchdog.running) return;
    watchdog.stopping = true;
    watchdog_awake = false;
    watchdog.bell.ring();
}

}  // namespace fencepost::hooks
