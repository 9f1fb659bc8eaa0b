#include "hooks/run.h"

#include "advice/adviser.h"
#include "engine/host_traps.h"
#include "engine/mapped_memory.h"
#include "hooks/scopes.h"
#include "hooks/watchdog.h"
#include "platform/layer_stack.h"
#include "platform/process.h"
#include "platform/tsan.h"
#include "report/reporter.h"
#include "rules/caps.h"
#include "rules/coverage.h"
#include "rules/event.h"
#include "rules/provoking.h"
#include "rules/thread_race.h"

namespace fencepost::hooks {
namespace {

constexpr size_t kMostListedObjects = 4096;

// Guarded by the lock of the device list.
struct Run {
    int instances = 0;
    uint64_t process = 0;
    uint64_t scopes_made = 0;
    uint64_t calls_before = 0;
    Activity ended_devices;
    Device* kept_devices = nullptr;
};

Run& run_locked() {
    static auto* const run = new Run;
    return *run;
}

void add_activity(Device& device, Activity& total) {
    const Locked locked(device.lock);
    const Activity& own = device.activity;
    total.submits += submits_until(device.last_submit);
    total.frames += device.frame;
    total.mapped_submits += own.mapped_submits;
    total.mapped_submits_checked += own.mapped_submits_checked;
    total.mapped_bytes += own.mapped_bytes;
    total.mapped_bytes_checked += own.mapped_bytes_checked;
    total.mapped_bytes_exempt += own.mapped_bytes_exempt;
    rules::add_coverage(device, total);
    std::vector<Object*> used;
    for (const ObjectType type : {ObjectType::Queue, ObjectType::CommandPool, ObjectType::DescriptorPool}) {
        device.objects.for_each(type, [&](Object& object) {
            if (object.usage.last_writer != 0 && total.usage.size() + used.size() < kMostListedObjects)
                used.push_back(&object);
        });
    }
    for (Object* object : used) total.usage.push_back(rules::usage_of(device, *object));
    const size_t room = std::min(own.usage.size(), kMostListedObjects - total.usage.size());
    total.usage.insert(total.usage.end(), own.usage.begin(), own.usage.begin() + room);
}

Activity activity_so_far() {
    const Locked locked(device_list_lock());
    Activity total = run_locked().ended_devices;
    for (Device* device : devices_locked()) add_activity(*device, total);
    total.calls = Thread::calls_of_all() - run_locked().calls_before;
    rules::add_holds_to(total);
    return total;
}

// Waits that were left to see whether the host would set their event, caps and trapped accesses that no call has
// reported, and advice.
std::vector<Finding> last_findings(Device& device) {
    const bool traps = device.settings.host_access == HostAccess::Trap;
    if ((!device.has_unjudged_waits && !traps && !rules::has_unnoted_caps(device) && !device.settings.advice) ||
        device.failed)
        return {};
    rules::Check check(device, thread_in(device), {});
    const Caps::InUse caps(device.caps);
    const Locked locked(device.lock);
    rules::judge_starved_waits(check, std::nullopt);
    if (traps) engine::settle_traps(check);
    engine::lift_traps(device, nullptr);
    rules::note_reached_caps(check);
    if (device.adviser) device.adviser->report(check);
    return check.take_findings();
}

// A signal handler may call exit while its own thread holds a lock.
constexpr Nanoseconds kPatienceAtExit = std::chrono::milliseconds(500);

bool can_lock_at_exit() {
    if (!device_list_lock().opens_within(kPatienceAtExit)) return false;
    const Locked locked(device_list_lock());
    return std::ranges::all_of(devices_locked(), [](Device* each) { return each->lock.opens_within(kPatienceAtExit); });
}

// Runs ahead of the exit handlers of the drivers loaded so far, after which the watchdog must not call them.
void silence_watchdog_at_exit() {
    if (run_locked().process != platform::process_id() || !can_lock_at_exit()) return;
    const tsan::InLayer in_layer;
    report_wait_given_up();
    const Locked locked(device_list_lock());
    for (Device* device : devices_locked()) device->exiting = true;
    wait_for_watchdog_to_leave_driver(kPatienceAtExit);
}

// Other threads may still be using the devices.
void end_run_at_exit() try {
    const tsan::InLayer in_layer;
    std::vector<Finding> findings;
    {
        // A forked child inherits this handler, but neither the run nor, perhaps, a lock that anyone will release.
        if (run_locked().process != platform::process_id()) return;
        if (!can_lock_at_exit()) return report::end_run({});
        const Locked locked(device_list_lock());
        if (run_locked().instances == 0) return;
        for (Device* device : devices_locked()) {
            for (Finding& finding : last_findings(*device)) findings.push_back(std::move(finding));
        }
    }
    report::publish(findings, VK_NULL_HANDLE);
    report::end_run(activity_so_far());
} catch (...) {
    return;  // there is no memory for a summary
}

// The program's own destructors may destroy the instance.
void on_unload() {
    on_layer_stack([] { end_run_at_exit(); });
}

void add_scope_locked(Scope& scope, const void* dispatchable) {
    const uint64_t number = run_locked().scopes_made++;
    scope.salt = mix(number, 0);
    scope.bit = scope.is_device ? uint64_t{1} << number % 64 : 0;
    for (Thread* thread = Thread::first(); thread != nullptr; thread = thread->next) {
        thread->devices = thread->devices & ~scope.bit;
        thread->drives_devices = thread->drives_devices & ~scope.bit;
    }
    const std::lock_guard locked(scopes.map);
    // The loader can free a dispatch table without telling this layer, if a layer above fails a creation.
    if (scopes.map.find_locked(dispatch_key(dispatchable)) != nullptr) scopes.map.erase(dispatch_key(dispatchable));
    scopes.map.insert(dispatch_key(dispatchable), &scope);
}

void remove_scope(const Scope& scope, uint64_t key) {
    const std::lock_guard locked(scopes.map);
    if (scopes.map.find_locked(key) == &scope) scopes.map.erase(key);
}

// Keeps one run's summary ahead of the next one's start record.
Lock& run_order_lock() {
    static constinit Lock lock;
    return lock;
}

// Only the forking thread lives on in the child, so no other may hold a lock that the child needs.
void prepare_for_forks() {
    static constexpr auto kRelease = [] {
        scopes.map.unlock();
        device_list_lock().unlock();
        run_order_lock().unlock();
    };
    [[maybe_unused]] static const bool prepared = [] {
        on_fork(
            [] {
                run_order_lock().lock();
                device_list_lock().lock();
                scopes.map.lock();
            },
            kRelease,
            [] {
                forget_watchdog();
                forget_spare_command_buffers();
                kRelease();
            });
        return true;
    }();
}

}  // namespace

void make_room_for_a_scope() {
    // Enough for the creations that can be under way at once.
    constexpr uint32_t kRoom = 16;
    // Fork handlers run in the reverse of this order, which is the order of their locks.
    Thread::first();
    report::prepare();
    prepare_for_forks();
    platform::at_unload(on_unload);
    const Locked locked(device_list_lock());
    run_locked();
    devices_locked().reserve(devices_locked().size() + kRoom);
    const std::lock_guard map_locked(scopes.map);
    scopes.map.reserve(kRoom);
}

void add_instance(std::unique_ptr<Instance> owned, const LoadedSettings& settings, const char* application) {
    Scope& scope = *owned.release();
    const Locked in_order(run_order_lock());
    bool is_first = false;
    {
        const Locked locked(device_list_lock());
        add_scope_locked(scope, scope.instance);
        Run& run = run_locked();
        if (run.process != platform::process_id()) {
            run.process = platform::process_id();
            run.instances = 0;
            devices_locked().clear();
        }
        is_first = run.instances++ == 0;
        if (is_first) {
            run.calls_before = Thread::calls_of_all();
            run.ended_devices = {};
        }
    }
    try {
        if (!is_first) return report::join_run(settings);
        rules::begin_provoking();
        engine::begin_watching_mapped_memory();
        report::set_activity_source(activity_so_far);
        report::begin_run(settings, application != nullptr ? application : "");
    } catch (...) {
        fail(scope);
    }
}

void remove_instance(Instance& scope, uint64_t key) {
    remove_scope(scope, key);
    const std::unique_ptr<Instance> owned(&scope);
    const Locked in_order(run_order_lock());
    bool is_last = false;
    {
        const Locked locked(device_list_lock());
        try {
            for (Device* device : devices_locked()) {
                if (device->instance_scope == &scope) add_activity(*device, run_locked().ended_devices);
            }
        } catch (const std::bad_alloc&) {
            scope.failed = true;  // the summary will lack this device
        }
        // A device that outlives its instance has lost its driver, and must not be asked anything.
        std::erase_if(devices_locked(), [&](Device* device) {
            if (device->instance_scope != &scope) return false;
            forget_waits_on(*device);
            device->instance_scope = device;
            return true;
        });
        is_last = run_locked().process == platform::process_id() && --run_locked().instances == 0;
        if (is_last) stop_watchdog();
    }
    report::remove_messengers(scope.instance);
    if (is_last) report::end_run(activity_so_far());
}

void add_device(std::unique_ptr<Device> device) {
    const Locked locked(device_list_lock());

    add_scope_locked(*device, device->handle);
    [[maybe_unused]] static const bool is_registered = (platform::before_exit(silence_watchdog_at_exit), true);
    Thread& creator = thread_in(*device);
    creator.call = CallSite(Command::vkCreateDevice, 0);
    creator.last_seen = coarse_now();
    creator.drives_devices = creator.drives_devices | device->bit;
    if (device->settings.hang_timeout_ms != 0) wake_watchdog();
    devices_locked().push_back(device.release());
}

std::unique_ptr<Device> remove_device(Device& device) {
    std::unique_ptr<Device> owned(&device);
    remove_scope(device, dispatch_key(device.handle));
    {
        const Locked locked(device_list_lock());
        std::erase(devices_locked(), &device);
        forget_waits_on(device);
    }
    try {
        std::vector<Finding> findings = last_findings(device);
        report::publish(findings, device.instance);
        const Locked locked(device_list_lock());
        add_activity(device, run_locked().ended_devices);
    } catch (...) {
        fail(device);
    }
    return owned;
}

void keep_for_good(std::unique_ptr<Device> removed) {
    removed->failed = true;
    const Locked locked(device_list_lock());
    removed->next_kept = run_locked().kept_devices;
    run_locked().kept_devices = removed.release();
}

}  // namespace fencepost::hooks
