#include "hooks/waits.h"

#include <cstring>

#include "hooks/watchdog.h"
#include "platform/process.h"
#include "rules/hang.h"

namespace fencepost::hooks {
namespace {

// Engines that mean "for ever" do not all say UINT64_MAX; this is over a day.
constexpr uint64_t kEndless = uint64_t{1} << 47;

WaitTarget target_of(const Awaited& awaited, uint32_t index) {
    WaitTarget target{{}, awaited.values != nullptr ? awaited.values[index] : 0};
    std::memcpy(&target.handle.value, static_cast<const uint64_t*>(awaited.handles) + index, sizeof(uint64_t));
    return target;
}

HostWait* find_run(Call& call, const Awaited& awaited) {
    HostWaits& waits = call.check.thread.waits;
    if (waits.live == 0) return nullptr;
    for (HostWait& wait : waits.slots) {
        if (wait.device != &call.device() || wait.kind != awaited.kind || wait.targets.size() != awaited.count)
            continue;
        uint32_t same = 0;
        while (same < awaited.count && wait.targets[same] == target_of(awaited, same)) ++same;
        if (same == awaited.count) return &wait;
    }
    return nullptr;
}

HostWait& start_run(Call& call, const Awaited& awaited) {
    HostWaits& waits = call.check.thread.waits;
    // With every slot taken the newest gives way, so that long runs survive.
    HostWait& wait = *std::ranges::find(waits.slots.begin(), waits.slots.end() - 1, nullptr, &HostWait::device);
    wait.targets.resize(awaited.count);
    for (uint32_t i = 0; i < awaited.count; ++i) wait.targets[i] = target_of(awaited, i);
    if (wait.device == nullptr) waits.live.add(1);
    wait.device = &call.device();
    wait.kind = awaited.kind;
    wait.any = awaited.any;
    wait.attempts = 0;
    wait.serial = ++waits.last_serial;
    wait.watch = {};
    return wait;
}

void attempt(Call& call, const Awaited& awaited, bool blocks, bool endless) {
    bool wake = false;
    {
        const Locked locked(call.check.thread.lock);
        HostWait* known = find_run(call, awaited);
        HostWait& wait = known != nullptr ? *known : start_run(call, awaited);
        wait.inside = blocks;
        wait.endless = endless;
        wait.call = call.check.call;
        ++wait.attempts;
        wake = watchdog_is_asleep();
    }
    if (wake) wake_watchdog();
}

bool is_watched(const Call& call, const Awaited& awaited) {
    return call.device().settings.hang_timeout_ms != 0 && awaited.count != 0;
}

}  // namespace

void begin_wait(Call& call, const Awaited& awaited, uint64_t timeout) {
    call.blocks = timeout != 0;
    if (call.blocks && is_watched(call, awaited)) attempt(call, awaited, true, timeout >= kEndless);
}

void end_wait(Call& call, const Awaited& awaited, VkResult result) {
    Thread& thread = call.check.thread;
    const bool may_retry = result == VK_TIMEOUT || result == VK_NOT_READY;
    if (may_retry && !call.blocks && is_watched(call, awaited)) return attempt(call, awaited, false, false);
    if (thread.waits.live == 0) return;
    if (may_retry) {
        thread.timed_out_call = thread.calls;
        platform::before_abort(report_wait_given_up);
    }
    CallSite reported;
    {
        const Locked locked(thread.lock);
        HostWait* wait = find_run(call, awaited);
        if (wait == nullptr) return;
        wait->inside = false;
        if (may_retry) return;
        if (wait->watch.reported && result >= 0) reported = wait->call;
        thread.waits.end(*wait);
    }
    if (reported) rules::report_end_of_hang(call.check, reported);
}

}  // namespace fencepost::hooks
