#include "platform/stack_crossing.h"

#include <windows.h>

#include "platform/windows/assembly.h"

namespace fencepost::stack_switch {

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

Extent stack_of_thread() {
    // A fiber's stack may be freed, and its addresses used for a smaller one.
    if (IsThreadAFiber() != 0) return {};
    Extent stack;
    GetCurrentThreadStackLimits(&stack.bottom, &stack.top);
    return stack;
}

// A fiber library has to give the thread its fiber's bounds, or no exception could be caught there.
bool unwinds_like_a_fiber() {
    const Extent stack = stack_of_thread();
    return stack.top != room.lowest + room.size;
}

// Windows dispatches an exception within one stack only, so it is thrown again on the other side. A crash in the
// application's own code still has to reach the handlers of its outer frames, so those unwind past the layer's stack.
void cross(Job job, Towards towards, uintptr_t top, uintptr_t& left_at, Extent& from, Extent& to) {
    std::exception_ptr thrown;
    auto caught = [&] { thrown = job.run_and_catch(); };
    const Job outer(&caught);
    StackCall call{outer.work, outer.run, top, &left_at, &from, &to, towards == Towards::Caller ? top : 0};
    fencepost_call_on_stack(&call);
    if (thrown) std::rethrow_exception(thrown);
}

}  // namespace fencepost::stack_switch
