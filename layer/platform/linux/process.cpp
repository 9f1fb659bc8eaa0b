#include "platform/process.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "platform/abort_actions.h"
#include "platform/linux/short_file.h"

namespace fencepost::platform {
namespace {

constinit std::atomic<void (*)()> unload_action{nullptr};

// The C library runs a shared object's destructors after all of the program's own.
[[gnu::destructor]] void on_unload() {
    if (const auto action = unload_action.load()) action();
}

void handle_abort(int signal) {
    run_abort_actions();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

}  // namespace

uint64_t process_id() { return static_cast<uint64_t>(getpid()); }

std::string host_name() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

std::string program_name() { return program_invocation_short_name; }

std::string environment_variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::string home_directory() { return environment_variable("HOME"); }

std::vector<std::string> environment_starting_with(std::string_view prefix) {
    std::vector<std::string> variables;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
        if (std::string_view(*entry).starts_with(prefix)) variables.emplace_back(*entry);
    }
    return variables;
}

std::optional<uint64_t> bytes_written_by_this_thread() {
    constexpr std::string_view kField = "wchar: ";
    ShortText text{};
    if (!read_short_file("/proc/thread-self/io", text)) return std::nullopt;
    const size_t at = std::string_view(text.data()).find(kField);
    if (at == std::string_view::npos) return std::nullopt;
    uint64_t bytes = 0;
    std::from_chars(text.data() + at + kField.size(), text.data() + text.size(), bytes);
    return bytes;
}

std::optional<uint64_t> size_of_stderr() {
    struct stat facts {};
    if (fstat(STDERR_FILENO, &facts) != 0 || !S_ISREG(facts.st_mode)) return std::nullopt;
    return facts.st_size;
}

void write_to_stderr(std::string_view text) {
    for (ssize_t size = 0; !text.empty() && (size = write(STDERR_FILENO, text.data(), text.size())) > 0;)
        text.remove_prefix(size);
}

void catch_abort() {
    struct sigaction handling {};
    if (sigaction(SIGABRT, nullptr, &handling) != 0 || handling.sa_handler != SIG_DFL) return;
    handling.sa_handler = handle_abort;
    handling.sa_flags = SA_ONSTACK;
    sigaction(SIGABRT, &handling, nullptr);
}

void before_exit(void (*action)()) { std::atexit(action); }

void at_unload(void (*action)()) { unload_action = action; }

bool other_threads_are_dead() { return false; }

const bool kHasDebuggerOutput = false;

void write_to_debugger(std::string_view) {}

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

void abort_now() { std::abort(); }

}  // namespace fencepost::platform
