#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "platform/clock.h"

// These use bare atomics and system calls. ThreadSanitizer would take a pthread mutex of ours for the application's
// own synchronization, and miss its races.
namespace fencepost {

// Has every thread of the process pass a memory fence, so that their fast paths need none of their own.
void fence_all_threads();
extern const bool kCanFenceAllThreads;

// Once a process has several threads this takes milliseconds, which the first fence_all_threads would otherwise pay.
void prepare_to_fence_all_threads();

// Spins, then yields, then sleeps.
class Backoff {
  public:
    void pause();

  private:
    uint32_t rounds_ = 0;
};

class Lock {
  public:
    void lock() {
        if (taken_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
            wait_and_lock();
        }
    }
    void unlock() { taken_.store(false, std::memory_order_release); }

    // Whether it comes free within `patience`.
    bool opens_within(Nanoseconds patience) const;

  private:
    void wait_and_lock();

    std::atomic<bool> taken_{false};
};

using Locked = std::lock_guard<Lock>;

// Wakes one sleeping thread. It stays rung until it is cleared.
class Bell {
  public:
    void clear() { rung_.store(0); }
    void ring();
    bool rung() const { return rung_.load() != 0; }

    void wait_until(Nanoseconds deadline);

  private:
    std::atomic<uint32_t> rung_{0};
};

// A value that other threads may read at any time.
template <typename T, std::memory_order kStore, std::memory_order kLoad>
class SharedValue {
  public:
    constexpr SharedValue(T value = T{}) : value_(value) {}
    SharedValue(const SharedValue& other) : value_(other.get()) {}
    SharedValue& operator=(const SharedValue& other) { return *this = other.get(); }
    SharedValue& operator=(T value) {
        value_.store(value, kStore);
        return *this;
    }
    T get() const { return value_.load(kLoad); }
    operator T() const { return get(); }

    // Not one atomic step: for counters with one writer, or that can afford to lose a count.
    void add(T amount) { *this = get() + amount; }

  private:
    std::atomic<T> value_;
};

// Orders nothing.
template <typename T>
using Relaxed = SharedValue<T, std::memory_order_relaxed, std::memory_order_relaxed>;

// For a pointer, or a CallSite, which can hold one: a reader also sees what it points to.
template <typename T>
using Published = SharedValue<T, std::memory_order_release, std::memory_order_acquire>;

}  // namespace fencepost
