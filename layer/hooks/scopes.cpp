#include "hooks/scopes.h"

#include <cstdio>

#include "rules/check.h"

namespace fencepost::hooks {

Lock& device_list_lock() {
    static constinit Lock lock;
    return lock;
}

std::vector<Device*>& devices_locked() {
    static auto* const devices = new std::vector<Device*>;
    return *devices;
}

Thread& thread_for_failure(Scope& scope) {
    alignas(Thread) static std::byte storage[sizeof(Thread)];
    static Thread* const stand_in = new (storage) Thread;
    scope.failed = true;
    return *stand_in;
}

void fail(Scope& scope) noexcept {
    scope.failed = true;
    scope.epoch.change();  // takes recorded commands off the fast path
    try {
        rules::Check check(scope, thread_in(scope), {});
        check.note_limit("memory", "Nothing more is checked on this device.", "The layer ran out of memory.");
        check.publish();
    } catch (...) {
        std::fputs("fencepost: out of memory; nothing more is checked on this device\n", stderr);
    }
}

}  // namespace fencepost::hooks
