#include "hooks/watchdog.h"

#include <cstdio>
#include <map>

#include "hooks/scopes.h"
#include "hooks/thread_watch.h"
#include "platform/layer_stack.h"
#include "platform/process.h"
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

// The device whose driver the watchdog is asking, with no lock held. Set under the lock of the device list.
constinit std::atomic<const Device*> device_being_probed{nullptr};

// A thread that is ending the process, until its waits have been judged.
constinit std::atomic<const Thread*> ending_thread{nullptr};

// So that `fencepost run` gets its answer soon, whatever the timeout.
constexpr Nanoseconds kLongestPeriod = std::chrono::milliseconds(500);

// A driver or a lower layer can block or call the application, so it is never asked under a lock. A trace notes its
// questions here, and is repeated once they have answers.
class DriverProbe : public rules::Probe {
  public:
    bool is_signaled(Fence& fence) const override { return answer_for(fence) != 0; }
    uint64_t value_of(Semaphore& timeline) const override {
        return timeline.is_timeline && !timeline.is_direct3d_fence ? answer_for(timeline) : 0;
    }

    bool has_questions() const { return !questions_.empty(); }

    // Lets go of the device list meanwhile, after which the device may be gone.
    void ask(Device& device, std::unique_lock<Lock>& device_list) {
        device_being_probed = &device;
        device_list.unlock();
        for (const Ref<>& object : questions_) answers_.find(key_of(object))->second = ask_about(device, object);
        device_being_probed = nullptr;
        questions_.clear();
        device_list.lock();
    }

  private:
    using Key = std::pair<const Object*, uint32_t>;
    static Key key_of(const Ref<>& object) { return {object.object, object.generation}; }

    uint64_t answer_for(Object& object) const {
        const auto [answer, is_new] = answers_.try_emplace(key_of(&object), 0);
        if (is_new) questions_.emplace_back(&object);
        return answer->second;
    }

    static uint64_t ask_about(Device& device, const Ref<>& object) noexcept {
        {
            // Whoever destroys a pinned object takes this lock, and then waits for the probe.
            const Locked locked(device.lock);
            if (object.pin() == nullptr) return 0;
            Usage::being_probed = &object.object->usage;
        }
        // A submit publishes its fence before it calls the driver, and has it to itself until that returns.
        const uint64_t answer = object.object->usage.writer.load() == nullptr ? call_driver(device, object) : 0;
        Usage::being_probed = nullptr;
        return answer;
    }

    static uint64_t call_driver(const Device& device, const Ref<>& object) {
        const bool is_fence = object.object->type == Fence::kType;
        const auto get_status = next_of<PFN_vkGetFenceStatus>(device, Command::vkGetFenceStatus);
        auto get_value = next_of<PFN_vkGetSemaphoreCounterValue>(device, Command::vkGetSemaphoreCounterValueKHR);
        if (get_value == nullptr)
            get_value = next_of<PFN_vkGetSemaphoreCounterValue>(device, Command::vkGetSemaphoreCounterValue);
        const tsan::InDriver in_driver;
        if (is_fence) return get_status(device.handle, object.handle.as<VkFence>()) == VK_SUCCESS ? 1 : 0;
        uint64_t value = 0;
        const bool known =
            get_value != nullptr && get_value(device.handle, object.handle.as<VkSemaphore>(), &value) == VK_SUCCESS;
        return known ? value : 0;
    }

    mutable std::map<Key, uint64_t> answers_;
    mutable std::vector<Ref<>> questions_;
};

StallTimer timer_for(const Device& device) {
    return StallTimer(std::chrono::milliseconds(device.settings.hang_timeout_ms));
}

// The roots of the hangs that have been reported and still last, as hashes.
using Causes = std::vector<uint64_t>;

// What the watchdog keeps from round to round.
struct Notes {
    Causes causes;
    ThreadWatch threads;
};

// One round of looking at every wait and thread.
class Round {
  public:
    Round(Nanoseconds elapsed, Notes& notes)
        : elapsed_(elapsed), notes_(notes), earlier_causes_(std::exchange(notes.causes, {})), causes_(notes.causes) {}

    // Gives the time until the next round, or nothing if there is nothing to watch.
    std::optional<Nanoseconds> run() {
        const bool is_asked = report::take_request();
        if (notes_.threads.has_layer_been_busy()) elapsed_ = {};
        {
            std::unique_lock device_list(device_list_lock());
            for (Thread* thread = Thread::first(); thread != nullptr; thread = thread->next) {
                for (HostWait& slot : thread->waits.slots) look_at(*thread, slot, device_list);
            }
            for (Device* device : devices_locked()) {
                std::vector<Finding> findings;
                if (notes_.threads.look(*device, elapsed_, is_asked, findings)) look_again_for(*device);
                if (!findings.empty()) findings_.emplace_back(std::move(findings), device->instance);
            }
        }
        notes_.threads.forget_what_was_not_looked_at();
        // The application's messengers may be gone once it is ending.
        for (auto& [findings, instance] : findings_) report::publish(findings, ending_ ? VK_NULL_HANDLE : instance);
        if (is_asked) report::answer_request();
        if (ending_ != nullptr) ending_thread = nullptr;
        return period_;
    }

  private:
    enum class Outcome : uint8_t { Watched, Abandoned, NeedsAnswers };

    // Each answer can raise one more question, about the next batch in a lane.
    static constexpr int kMostTraces = 256;

    void look_again_for(const Device& device) {
        period_ = std::min(period_.value_or(kLongestPeriod), timer_for(device).period());
    }

    void look_at(Thread& thread, HostWait& slot, std::unique_lock<Lock>& device_list) {
        std::unique_lock locked(thread.lock);
        // Recorded commands read no clock, so their time is known only from being seen to change.
        if (std::exchange(thread.calls_when_watched, thread.calls) != thread.calls && elapsed_ != Nanoseconds{})
            thread.last_seen = coarse_now();
        if (slot.device == nullptr) return;
        HostWait wait = slot;
        DriverProbe probe;
        for (int traces = 0; traces < kMostTraces; ++traces) {
            locked.unlock();
            const Outcome outcome = judge(thread, wait, slot, probe);
            if (outcome == Outcome::NeedsAnswers) probe.ask(*wait.device, device_list);
            locked.lock();
            if (slot.device == nullptr || slot.serial != wait.serial) return;
            if (outcome == Outcome::NeedsAnswers) continue;
            slot.watch = wait.watch;
            if (outcome == Outcome::Abandoned && slot.attempts == wait.attempts) thread.waits.end(slot);
            return;
        }
        wait.device->caps.reach(Cap::HangProbes);
    }

    Outcome judge(Thread& thread, HostWait& wait, HostWait& slot, const DriverProbe& probe) {
        Device& device = *wait.device;
        const StallTimer timer = timer_for(device);
        look_again_for(device);
        const bool is_given_up = &thread == ending_ && wait.call == thread.call.get() && !wait.watch.reported;
        rules::Check check(device, thread, {});
        const Locked locked(device.lock);
        // Most waits end before a second look, and the driver is not asked about those.
        const bool traces = (wait.watch.begun || is_given_up) && !device.unordered && !device.failed && !device.exiting;
        const rules::HangChain chain = traces ? rules::trace_wait(check, probe, wait) : rules::HangChain{};
        if (probe.has_questions()) return Outcome::NeedsAnswers;
        if (traces && !std::exchange(wait.watch.traced, true))
            wait.watch.progress = mix(chain.progress, wait.watch.achievements);
        wait.watch.achievements = thread.achievements;
        const auto verdict = timer.look(
            wait.watch, {elapsed_, wait.inside, wait.attempts, mix(chain.progress, wait.watch.achievements)});
        // After progress the same wait can get stuck on something else.
        if (wait.watch.stalled == Nanoseconds{}) wait.watch.settled = false;
        using Root = rules::HangChain::Root;
        if (is_given_up && (chain.root == Root::Owed || chain.root == Root::NeverPasses)) {
            rules::report_stall(check, thread, wait, chain, std::nullopt);
            findings_.emplace_back(check.take_findings(), device.instance);
            return Outcome::Watched;
        }
        // A wait that is met is about to end, unless it is one call that has stayed blocked all this time.
        const bool is_ending = chain.root == Root::Satisfied && !(wait.inside && wait.attempts == 1);
        if (verdict != StallTimer::Verdict::Stalled || !traces || is_ending)
            return verdict == StallTimer::Verdict::Abandoned ? Outcome::Abandoned : Outcome::Watched;

        // Threads that are stuck behind one root are one hang.
        uint64_t cause = mix(std::hash<std::string>{}(chain.why), device.bit);
        cause = mix(cause, static_cast<uint64_t>(rules::severity_of_stall(check, thread, wait, chain)));
        const bool is_known = std::ranges::count(earlier_causes_, cause) + std::ranges::count(causes_, cause) != 0;
        causes_.push_back(cause);
        if (std::exchange(wait.watch.settled, true) || is_known) return Outcome::Watched;
        {
            // Marked first, so that a wait that ends while the report is written still gets its note.
            const Locked waiter(thread.lock);
            if (slot.device == nullptr || slot.serial != wait.serial) return Outcome::Watched;
            slot.watch.reported = true;
        }
        wait.watch.reported |= rules::report_stall(check, thread, wait, chain, wait.watch.stalled);
        findings_.emplace_back(check.take_findings(), device.instance);
        return Outcome::Watched;
    }

    Nanoseconds elapsed_;
    Notes& notes_;
    const Thread* ending_ = ending_thread;
    Causes earlier_causes_;
    Causes& causes_;
    std::optional<Nanoseconds> period_;
    std::vector<std::pair<std::vector<Finding>, VkInstance>> findings_;
};

std::optional<Nanoseconds> run_round(Nanoseconds elapsed, Notes& notes) {
    try {
        std::optional<Nanoseconds> period;
        on_layer_stack([&] { period = Round(elapsed, notes).run(); });
        return period;
    } catch (const std::bad_alloc&) {
        return std::chrono::seconds(1);  // memory may be back by then
    } catch (...) {
        std::fputs("fencepost: the watchdog met an internal error, and may miss a hang\n", stderr);
        return std::chrono::seconds(1);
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
    prepare_to_fence_all_threads();
    std::optional<Nanoseconds> last_round;
    Notes notes;
    while (keep_running()) {
        const Nanoseconds now = precise_now();
        const bool just_woken = !last_round;
        const std::optional<Nanoseconds> period = run_round(now - last_round.value_or(now), notes);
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

void report_wait_given_up() {
    constexpr Nanoseconds kPatience = std::chrono::seconds(5);
    const Thread* thread = Thread::existing();
    if (platform::other_threads_are_dead()) return;
    if (thread == nullptr || thread->timed_out_call != thread->calls || thread->waits.live == 0 || watchdog_is_asleep())
        return;
    ending_thread = thread;
    watchdog.bell.ring();
    const Nanoseconds deadline = precise_now() + kPatience;
    for (Backoff backoff; ending_thread != nullptr && precise_now() < deadline;) backoff.pause();
}

void forget_waits_on(const Device& device) {
    for (Thread* thread = Thread::first(); thread != nullptr; thread = thread->next) {
        const Locked locked(thread->lock);
        for (HostWait& wait : thread->waits.slots) {
            if (wait.device == &device) thread->waits.end(wait);
        }
    }
    for (Backoff backoff; device_being_probed == &device && !platform::other_threads_are_dead();) backoff.pause();
}

void wait_for_watchdog_to_leave_driver(Nanoseconds patience) {
    const Nanoseconds deadline = precise_now() + patience;
    for (Backoff backoff; device_being_probed != nullptr && precise_now() < deadline;) backoff.pause();
}

void forget_watchdog() {
    watchdog.running = watchdog.stopping = false;
    watchdog_awake = false;
    watchdog.lock.unlock();
    device_being_probed = nullptr;
    Usage::being_probed = nullptr;
    for (Thread* thread = Thread::first(); thread != nullptr; thread = thread->next) {
        thread->waits.clear();
        thread->own_work_call = 0;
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
