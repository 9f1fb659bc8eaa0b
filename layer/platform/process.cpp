#include "platform/process.h"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace fencepost::platform {
namespace {

std::mutex list_mutex;  // guards the list that starts at `first_mutex`
ForkSafeMutex* first_mutex = nullptr;

}  // namespace

uint64_t process_id() { return static_cast<uint64_t>(getpid()); }

std::string host_name() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

std::string program_name() { return program_invocation_short_name; }

std::vector<std::string> environment_starting_with(std::string_view prefix) {
    std::vector<std::string> variables;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
        if (std::string_view(*entry).starts_with(prefix)) variables.emplace_back(*entry);
    }
    return variables;
}

void break_into_debugger() {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word;) {
        if (word != "TracerPid:" || !(status >> word) || word == "0") continue;
        // The watchdog blocks every signal, as many of an application's threads do.
        sigset_t trap;
        sigset_t previous;
        sigemptyset(&trap);
        sigaddset(&trap, SIGTRAP);
        pthread_sigmask(SIG_UNBLOCK, &trap, &previous);
        std::raise(SIGTRAP);
        pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    }
}

void exit_now(int status) {
    if (ftrylockfile(stdout) == 0) std::fflush(stdout);
    _exit(status);
}

ForkSafeMutex::ForkSafeMutex() {
    [[maybe_unused]] static const int registered = pthread_atfork(lock_all, unlock_all, unlock_all);
    const std::lock_guard guard(list_mutex);
    next_ = first_mutex;
    first_mutex = this;
}

void ForkSafeMutex::lock_all() {
    list_mutex.lock();
    for (ForkSafeMutex* each = first_mutex; each != nullptr; each = each->next_) each->lock();
}

void ForkSafeMutex::unlock_all() {
    for (ForkSafeMutex* each = first_mutex; each != nullptr; each = each->next_) each->unlock();
    list_mutex.unlock();
}

}  // namespace fencepost::platform
