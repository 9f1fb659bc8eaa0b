#pragma once

#include <atomic>

#include "device/device.h"

// One thread, started by the first wait, that looks at all waits a few times in each timeout. It sleeps while there
// are none, and soon ends.
namespace fencepost::hooks {

inline constinit std::atomic<bool> watchdog_awake{false};

// Ask with the thread's lock held, after adding a wait: the watchdog takes that lock before it goes to sleep.
inline bool watchdog_is_asleep() { return !watchdog_awake.load(std::memory_order_relaxed); }
void wake_watchdog();

// For a forked child, which has neither the watchdog nor the threads that it watched.
void forget_watchdog();

// These need the lock of the device list.
void forget_waits_on(const Device& device);
void wait_for_watchdog_to_leave_driver(Nanoseconds patience);
void stop_watchdog();

}  // namespace fencepost::hooks
