#pragma once

#include <pthread.h>

#include <cstdint>
#include <string>

namespace fencepost {

struct SystemThread {
    static SystemThread current();

    // The thread must still be running.
    std::string name() const;

    pthread_t handle{};
    uint64_t id = 0;
};

// Calls a function when a thread ends. Unlike a thread_local destructor, it can be armed again during that exit.
class ThreadExitHook {
  public:
    explicit ThreadExitHook(void (*on_exit)(void*)) { pthread_key_create(&key_, on_exit); }
    void arm(void* argument) const { pthread_setspecific(key_, argument); }

  private:
    pthread_key_t key_{};
};

// Starts a detached thread that receives none of the application's signals. Returns whether it started.
bool start_background_thread(const char* name, void (*run)());

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

}  // namespace fencepost
