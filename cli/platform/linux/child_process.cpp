#include "platform/child_process.h"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <system_error>
#include <utility>

namespace fencepost::cli {

struct ChildProcess::State {
    // Whether any child remains.
    bool reap() {
        while (true) {
            int code = 0;
            const pid_t ended = waitpid(-1, &code, WNOHANG);
            if (ended <= 0) return ended == 0;
            if (ended != process) continue;
            fatal_signal = WIFSIGNALED(code) ? WTERMSIG(code) : 0;
            status = fatal_signal != 0 ? 128 + fatal_signal : WEXITSTATUS(code);
        }
    }

    sigset_t signals{};
    pid_t process = 0;
    int status = -1;
    int fatal_signal = 0;
};

ChildProcess::ChildProcess(std::vector<std::string> command) : state_(std::make_unique<State>()) {
    sigemptyset(&state_->signals);
    for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
        sigaddset(&state_->signals, signal);
    sigset_t original;
    sigprocmask(SIG_BLOCK, &state_->signals, &original);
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
    const int error = posix_spawnp(&state_->process, arguments[0], nullptr, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);
}

ChildProcess::~ChildProcess() = default;

std::string ChildProcess::cause_of_death() const {
    if (state_->fatal_signal == 0) return {};
    const char* name = sigabbrev_np(state_->fatal_signal);
    return name != nullptr ? std::string("SIG") + name + " (" + sigdescr_np(state_->fatal_signal) + ')'
                           : "signal " + std::to_string(state_->fatal_signal);
}

std::optional<int> ChildProcess::wait(Clock::time_point deadline, const std::function<void()>& before_stopping) {
    while (state_->reap() && state_->status < 0) {
        const auto left = std::min<std::chrono::nanoseconds>(deadline - Clock::now(), std::chrono::hours(1)).count();
        if (left <= 0) return std::nullopt;
        const timespec slice{left / std::nano::den, left % std::nano::den};
        siginfo_t info{};
        const int signal = sigtimedwait(&state_->signals, &info, &slice);
        if (signal <= 0 || signal == SIGCHLD) continue;
        // The terminal sends Ctrl-C to the whole process group, and a second copy would read as a second press.
        const bool has_it = info.si_code == SI_KERNEL && signal != SIGHUP && getpgid(state_->process) == getpgrp();
        const bool asks_to_stop = signal != SIGUSR1 && signal != SIGUSR2;
        if (asks_to_stop && !std::exchange(interrupted_, true) && !has_it && before_stopping) before_stopping();
        if (!has_it) kill(state_->process, signal);
    }
    return state_->status;
}

void ChildProcess::stop(const std::vector<uint64_t>& descendants) {
    interrupted_ = true;
    const auto send = [&](int signal) {
        for (const uint64_t each : descendants) {
            if (each != static_cast<uint64_t>(state_->process) && is_live_descendant(each))
                kill(static_cast<pid_t>(each), signal);
        }
        if (state_->status < 0) kill(state_->process, signal);
    };
    send(SIGTERM);
    wait_for_descendants(kTimeToEnd, descendants);
    send(SIGKILL);
    wait(Clock::time_point::max());
}

ChildProcess::Descendants ChildProcess::wait_for_descendants(std::chrono::milliseconds limit,
                                                             const std::vector<uint64_t>& recipients) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    while (state_->reap()) {
        if (std::chrono::steady_clock::now() >= deadline) return Descendants::Running;
        const timespec slice{0, 50'000'000};
        const int signal = sigtimedwait(&state_->signals, nullptr, &slice);
        if (signal <= 0 || signal == SIGCHLD) continue;
        for (const uint64_t recipient : recipients) {
            if (is_live_descendant(recipient)) kill(static_cast<pid_t>(recipient), signal);
        }
        return Descendants::Interrupted;
    }
    return Descendants::Gone;
}

bool ChildProcess::is_live_descendant(uint64_t process) const {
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
