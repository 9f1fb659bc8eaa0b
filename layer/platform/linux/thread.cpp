#include "platform/thread.h"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace fencepost {

SystemThread SystemThread::current() { return {pthread_self(), static_cast<uint64_t>(gettid())}; }

std::string SystemThread::name() const {
    std::array<char, 16> name{};
    pthread_getname_np(handle, name.data(), name.size());
    return name.data();
}

void at_thread_exit(void (*action)(void*), void* argument) {
    static const pthread_key_t key = [&] {
        pthread_key_t made{};
        pthread_key_create(&made, action);
        return made;
    }();
    pthread_setspecific(key, argument);
}

bool start_background_thread(const char* name, void (*run)()) {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    const auto start = [](void* function) -> void* {
        reinterpret_cast<void (*)()>(function)();
        return nullptr;
    };
    pthread_t thread;
    const bool started = pthread_create(&thread, nullptr, start, reinterpret_cast<void*>(run)) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    if (started) {
        pthread_setname_np(thread, name);
        pthread_detach(thread);
    }
    return started;
}

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) { pthread_atfork(before, in_parent, in_child); }

}  // namespace fencepost
