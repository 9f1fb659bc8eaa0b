#pragma once

#include <cstdint>

#include "platform/stack_crossing.h"

// All that C++ cannot say. A build with Visual Studio needs these, and fencepost_get_registers, in its own assembler.
namespace fencepost {

struct StackCall {
    void* argument;
    void (*run)(void*);
    uintptr_t top;
    uintptr_t* left_at;
    stack_switch::Extent* from;
    stack_switch::Extent* to;
    uintptr_t unwinds_to;  // what an earlier call stored in `left_at`; 0 for this call's own frame
    uintptr_t own_frame = 0;
};

extern "C" {
// Also swaps the stack's bounds in the thread's block, which exceptions and the growth of a stack rely on.
void fencepost_call_on_stack(StackCall* call);

// Each wire calls fencepost_trip and jumps to the result. An argument's place decides its register, so the integer and
// the floating-point one of each place are both kept.
void fencepost_tripwires();
}

}  // namespace fencepost
