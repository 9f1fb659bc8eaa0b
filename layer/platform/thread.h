#pragma once

#include <cstdint>
#include <string>

namespace fencepost {

struct SystemThread {
    static SystemThread current();

    // The thread must still be running.
    std::string name() const;

    uintptr_t handle = 0;
    uint64_t id = 0;
};

// Has `action(argument)` run when the calling thread ends. Unlike a thread_local destructor, it can be armed again
// during that exit. All calls must give the same action.
void at_thread_exit(void (*action)(void*), void* argument);

// Starts a detached thread that receives none of the application's signals. Returns whether it started.
bool start_background_thread(const char* name, void (*run)());

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

}  // namespace fencepost
