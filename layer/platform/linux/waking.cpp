#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "platform/lock.h"

namespace fencepost {
namespace {

void futex(std::atomic<uint32_t>& word, int operation, uint32_t value, const timespec* deadline) {
    syscall(SYS_futex, &word, operation | FUTEX_PRIVATE_FLAG, value, deadline, nullptr, FUTEX_BITSET_MATCH_ANY);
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
