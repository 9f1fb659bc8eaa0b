#include "platform/stack_crossing.h"

#include <windows.h>

#include "platform/windows/assembly.h"

namespace fencepost::stack_switch {
namespace {

// A crash finds no handler beyond the stack that it is on. This gives it to the application's crash reporter, as the
// outermost frame of a thread does.
void run_as_outermost(void* job) {
    __try {
        static_cast<const Job*>(job)->run(static_cast<const Job*>(job)->work);
    } __except (UnhandledExceptionFilter(static_cast<EXCEPTION_POINTERS*>(GetExceptionInformation()))) {
        TerminateProcess(GetCurrentProcess(), GetExceptionCode());
    }
}

}  // namespace

Extent map_stack() {
    auto* const memory = static_cast<std::byte*>(VirtualAlloc(nullptr, kStackBytes, MEM_RESERVE, PAGE_NOACCESS));
    if (memory == nullptr) return {};
    const auto bottom = reinterpret_cast<uintptr_t>(memory);
    const Extent stack{bottom, bottom + kStackBytes, bottom + kGuardBytes};
    if (VirtualAlloc(memory + kGuardBytes, kStackBytes - kGuardBytes, MEM_COMMIT, PAGE_READWRITE) != nullptr)
        return stack;
    unmap_stack(stack);
    return {};
}

void unmap_stack(const Extent& stack) { VirtualFree(reinterpret_cast<void*>(stack.bottom), 0, MEM_RELEASE); }

// A fiber's stack may be freed, and its addresses used for a smaller one.
Extent stack_of_thread(const Extent& left) { return IsThreadAFiber() != 0 ? Extent{} : left; }

// A fiber library has to give the thread its fiber's bounds, or no exception could be caught there.
bool unwinds_like_a_fiber() {
    Extent stack;
    GetCurrentThreadStackLimits(&stack.bottom, &stack.top);
    return IsThreadAFiber() != 0 || (room.size != 0 && stack.top != room.lowest + room.size);
}

// Windows dispatches an exception within one stack only, so it is thrown again on the other side. A crash in the
// application's own code still has to reach the handlers of its outer frames, so those unwind past the layer's stack.
void cross(Job job, Towards towards, uintptr_t top, uintptr_t& left_at, Extent& from, Extent& to) {
    std::exception_ptr thrown;
    auto caught = [&] { thrown = job.run_and_catch(); };
    Job outer(&caught);
    StackCall call = towards == Towards::Caller ? StackCall{outer.work, outer.run, top, &left_at, &from, &to, top}
                                                : StackCall{&outer, run_as_outermost, top, &left_at, &from, &to};
    fencepost_call_on_stack(&call);
    if (thrown) std::rethrow_exception(thrown);
}

}  // namespace fencepost::stack_switch
