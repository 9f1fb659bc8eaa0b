#include "platform/process.h"

#include <fcntl.h>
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

namespace fencepost::platform {
namespace {

std::mutex list_mutex;  // guards the list that starts at `first_mutex`
ForkSafeMutex* first_mutex = nullptr;

constinit std::array<std::atomic<void (*)()>, 2> abort_actions{};

void handle_abort(int signal) {
    for (const auto& slot : abort_actions) {
        if (const auto action = slot.load()) action();
    }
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

std::vector<std::string> environment_starting_with(std::string_view prefix) {
    std::vector<std::string> variables;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
        if (std::string_view(*entry).starts_with(prefix)) variables.emplace_back(*entry);
    }
    return variables;
}

bool read_short_file(const char* path, ShortText& text) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    const ssize_t size = read(descriptor, text.data(), text.size() - 1);
    close(descriptor);
    if (size > 0) text[size] = '\0';
    return size > 0;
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

void before_abort(void (*action)()) {
    for (auto& slot : abort_actions) {
        void (*known)() = slot.load();
        if (known == nullptr && slot.compare_exchange_strong(known, action)) break;
        if (known == action) return;
    }
    struct sigaction handling {};
    if (sigaction(SIGABRT, nullptr, &handling) != 0 || handling.sa_handler != SIG_DFL) return;
    handling.sa_handler = handle_abort;
    handling.sa_flags = SA_ONSTACK;
    sigaction(SIGABRT, &handling, nullptr);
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
