#include "platform/foreign_memory.h"
#include "platform/stack_walk.h"
#include "platform/windows/system.h"

namespace fencepost::platform {
namespace {

// The thread is let go at once, since it may hold the lock of the heap or of the unwind tables.
bool look_at(HANDLE thread, CONTEXT& context) {
    context.ContextFlags = CONTEXT_FULL;
    if (SuspendThread(thread) == static_cast<DWORD>(-1)) return false;
    const bool is_known = GetThreadContext(thread, &context) != 0;
    ResumeThread(thread);
    return is_known;
}

// A system call's stub is a leaf that returns at once.
bool is_in_system_call(const CONTEXT& context) {
    constexpr uint8_t kReturn = 0xC3;
    uint8_t next = 0;
    return read_if_accessible(&next, reinterpret_cast<void*>(context.Rip), 1) && next == kReturn;
}

}  // namespace

std::vector<uintptr_t> stack_of_sleeping_thread(uint64_t system_id) {
    if (system_id == GetCurrentThreadId()) return {};
    const OwnedHandle thread(OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_LIMITED_INFORMATION,
                                        FALSE, static_cast<DWORD>(system_id)));
    CONTEXT before{};
    if (GetProcessIdOfThread(thread.get()) != GetCurrentProcessId() || !look_at(thread.get(), before) ||
        !is_in_system_call(before))
        return {};
    StackWalk walk({before.Rip, before.Rsp, reinterpret_cast<uintptr_t>(&before.Rbp)}, StackWalk::Owner::AnotherThread);
    std::vector<uintptr_t> stack = walk.to_the_end();
    CONTEXT after{};
    if (!look_at(thread.get(), after) || after.Rip != before.Rip || after.Rsp != before.Rsp) stack.clear();
    return stack;
}

}  // namespace fencepost::platform
