#pragma once

#include <atomic>

#include "device/device.h"

// One thread, started with the first device, that looks at all waits and threads a few times in each timeout. It ends
// soon after the last thread that uses a device.
namespace fencepost::hooks {

inline constinit std::atomic<bool> watchdog_awake{false};

// Ask with the thread's lock held, after adding a wait: the watchdog takes that lock before it goes to sleep.
inline bool watchdog_is_asleep() { return !watchdog_awake.load(std::memory_order_relaxed); }
void wake_watchdog();

// For a thread that is ending the process. If its last call was a wait that timed out, this has the watchdog judge that
// wait, and gives it a few seconds to. Safe in a signal handler.
void report_wait_given_up();

// For a forked child, which has neither the watchdog nor the threads that it watched.
void forget_watchdog();

// These need the lock of the device list.
void forget_waits_on(const Device& device);
void wait_for_watchdog_to_leave_driver(Nanoseconds patience);
void stop_watchdog();

}  // namespace fencepost::hooks
