#include "threads/usage.h"

#include "platform/tsan.h"

namespace fencepost {

void Usage::forget_history() {
    readers.store(0, std::memory_order_relaxed);
    last_writer = 0;
    trusted = 0;
    resident.store(nullptr, std::memory_order_relaxed);
    had_eviction = !kCanFenceAllThreads;
    last_call = CallSite{};
    last_time = Nanoseconds{};
    if (sanitizer_token.load(std::memory_order_relaxed) != nullptr) tsan::free_token(sanitizer_token.exchange(nullptr));
    if (!shared) return;
    shared = false;
    if (Sharing* history = sharing.load()) {
        const Locked locked(history->lock);
        history->visits = {};
        history->users.clear();
        history->handovers = 0;
        history->uses_to_skip = 0;
    }
}

}  // namespace fencepost
