#pragma once

#include "rules/claims.h"

namespace fencepost::rules {

// The call that another thread is inside.
struct Rival {
    explicit Rival(Thread& its_thread);

    bool is_still_there() const { return thread->calls == call_number && thread->inside(); }
    void end_hold() const {
        if (was_held) thread->intruded.ring();
    }

    Thread* thread;
    uint64_t call_number;
    ThreadId id;
    CallSite call;
    bool was_held = false;
    std::vector<uintptr_t> stack;  // only if it was held
};

// Reports `thread.race` at once, since the driver may not survive what follows. No lock may be held.
void report_race(Check& check, const Subject& subject, const Rival& rival);

// `thread.ownership`, for a thread that records from a pool that it has claimed.
void check_pool_owner(Check& check, CommandPool& pool);

// Which threads have used a pool or queue.
ObjectUsage usage_of(const Scope& scope, Object& object);

}  // namespace fencepost::rules
