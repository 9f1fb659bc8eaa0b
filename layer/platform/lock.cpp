#include "platform/lock.h"

#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

namespace fencepost {
namespace {

// Spinning outlasts the submits of a dozen other threads, and a round is short enough not to leave the lock idle.
constexpr uint32_t kSpinRounds = 20;
constexpr uint32_t kLongestRound = 256;
constexpr uint32_t kYieldRounds = kSpinRounds + 13;

void futex(std::atomic<uint32_t>& word, int operation, uint32_t value, const timespec* deadline) {
    syscall(SYS_futex, &word, operation | FUTEX_PRIVATE_FLAG, value, deadline, nullptr, FUTEX_BITSET_MATCH_ANY);
}

void relax_processor() {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#else
    std::atomic_signal_fence(std::memory_order_seq_cst);
#endif
}

long membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0); }

bool offers_membarrier() noexcept {
    const long commands = membarrier(MEMBARRIER_CMD_QUERY);
    if (__libc_single_threaded != 0) prepare_to_fence_all_threads();
    return commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0;
}

}  // namespace

const bool kCanFenceAllThreads = offers_membarrier();

void prepare_to_fence_all_threads() { membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED); }

void fence_all_threads() {
    if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0) return;
    prepare_to_fence_all_threads();
    membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
}

void Backoff::pause() {
    if (rounds_ < kSpinRounds) {
        for (uint32_t spin = 0; spin < std::min(8U << rounds_, kLongestRound); ++spin) relax_processor();
    } else if (rounds_ < kYieldRounds) {
        std::this_thread::yield();
    } else {
        std::this_thread::sleep_for(std::chrono::microseconds(50));
        return;
    }
    ++rounds_;
}

void Lock::wait_and_lock() {
    Backoff backoff;
    do {
        backoff.pause();
    } while (taken_.load(std::memory_order_relaxed) || taken_.exchange(true, std::memory_order_acquire));
}

bool Lock::opens_within(Nanoseconds patience) const {
    const Nanoseconds deadline = precise_now() + patience;
    for (Backoff backoff; taken_.load(); backoff.pause()) {
        if (precise_now() > deadline) return false;
    }
    return true;
}

void Bell::ring() {
    if (rung_.exchange(1) == 0) futex(rung_, FUTEX_WAKE, 1, nullptr);
}

void Bell::wait_until(Nanoseconds deadline) {
    constexpr int64_t kSecond = 1'000'000'000;
    const timespec until{static_cast<time_t>(deadline.count() / kSecond),
                         static_cast<long>(deadline.count() % kSecond)};
    while (!rung() && precise_now() < deadline) futex(rung_, FUTEX_WAIT_BITSET, 0, &until);
}

}  // namespace fencepost
