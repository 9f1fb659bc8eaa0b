#include "child_process.h"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <system_error>
#include <utility>

namespace fencepost::cli {

ChildProcess::ChildProcess(std::vector<std::string> command) {
    sigemptyset(&signals_);
    for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) sigaddset(&signals_, signal);
    sigset_t original;
    sigprocmask(SIG_BLOCK, &signals_, &original);
    std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, the exit status is lost
    // A launcher that starts the application and exits leaves it to this process, not to init.
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    std::vector<char*> arguments;
    arguments.reserve(command.size() + 1);
    for (std::string& argument : command) arguments.push_back(argument.data());
    arguments.push_back(nullptr);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &original);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    const int error = posix_spawnp(&process_, arguments[0], nullptr, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);
}

bool ChildProcess::reap() {
    while (true) {
        int status = 0;
        const pid_t ended = waitpid(-1, &status, WNOHANG);
        if (ended <= 0) return ended == 0;
        if (ended != process_) continue;
        fatal_signal_ = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        status_ = fatal_signal_ != 0 ? 128 + fatal_signal_ : WEXITSTATUS(status);
    }
}

std::string ChildProcess::fatal_signal() const {
    if (fatal_signal_ == 0) return {};
    const char* name = sigabbrev_np(fatal_signal_);
    return name != nullptr ? std::string("SIG") + name + " (" + sigdescr_np(fatal_signal_) + ')'
                           : "signal " + std::to_string(fatal_signal_);
}

std::optional<int> ChildProcess::wait(Clock::time_point deadline, const std::function<void()>& before_stopping) {
    while (reap() && status_ < 0) {
        const auto left = std::min<std::chrono::nanoseconds>(deadline - Clock::now(), std::chrono::hours(1)).count();
        if (left <= 0) return std::nullopt;
        const timespec slice{left / std::nano::den, left % std::nano::den};
        siginfo_t info{};
        const int signal = sigtimedwait(&signals_, &info, &slice);
        if (signal <= 0 || signal == SIGCHLD) continue;
        // The terminal sends Ctrl-C to the whole process group, and a second copy would read as a second press.
        const bool has_it = info.si_code == SI_KERNEL && signal != SIGHUP && getpgid(process_) == getpgrp();
        const bool asks_to_stop = signal != SIGUSR1 && signal != SIGUSR2;
        if (asks_to_stop && !std::exchange(interrupted_, true) && !has_it && before_stopping) before_stopping();
        if (!has_it) kill(process_, signal);
    }
    return status_;
}

void ChildProcess::stop(const std::vector<uint64_t>& descendants) {
    constexpr std::chrono::seconds kGrace(5);
    interrupted_ = true;
    const auto send = [&](int signal) {
        for (const uint64_t each : descendants) {
            if (each != static_cast<uint64_t>(process_) && is_live_descendant(each))
                kill(static_cast<pid_t>(each), signal);
        }
        if (status_ < 0) kill(process_, signal);
    };
    send(SIGTERM);
    wait_for_descendants(kGrace, descendants);
    send(SIGKILL);
    wait(Clock::time_point::max());
}

ChildProcess::Descendants ChildProcess::wait_for_descendants(std::chrono::milliseconds limit,
                                                             const std::vector<uint64_t>& recipients) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    while (reap()) {
        if (std::chrono::steady_clock::now() >= deadline) return Descendants::Running;
        const timespec slice{0, 50'000'000};
        const int signal = sigtimedwait(&signals_, nullptr, &slice);
        if (signal <= 0 || signal == SIGCHLD) continue;
        for (const uint64_t recipient : recipients) {
            if (is_live_descendant(recipient)) kill(static_cast<pid_t>(recipient), signal);
        }
        return Descendants::Interrupted;
    }
    return Descendants::Gone;
}

bool is_live_descendant(uint64_t process) {
    while (process > 1) {
        std::ifstream status("/proc/" + std::to_string(process) + "/status");
        process = 0;
        for (std::string line; std::getline(status, line);) {
            if (line.starts_with("State:\tZ")) return false;
            if (line.starts_with("PPid:")) process = std::stoull(line.substr(5));
        }
        if (process == static_cast<uint64_t>(getpid())) return true;
    }
    return false;
}

}  // namespace fencepost::cli
