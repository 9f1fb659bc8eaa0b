#include "platform/log_file.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

namespace fencepost::platform {
namespace {

constexpr int kStalledReaderMs = 2000;

int open_target(const std::string& target) {
    if (target == "stderr") return STDERR_FILENO;
    if (target == "stdout") return STDOUT_FILENO;
    // Without O_NONBLOCK, a named pipe that has no reader would hang the application.
    const int descriptor =
        open(target.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
    if (descriptor < 0) throw std::system_error(errno, std::generic_category());
    return descriptor;
}

// Gives the error number, or 0.
int write_all(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = write(descriptor, bytes.data(), bytes.size());
        if (written >= 0) {
            bytes.remove_prefix(static_cast<size_t>(written));
        } else if (errno == EAGAIN) {
            pollfd writable{descriptor, POLLOUT, 0};
            if (poll(&writable, 1, kStalledReaderMs) == 0) return EAGAIN;
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

// A closed pipe and a file size limit each raise a signal that would end the application.
int write_without_signals(int descriptor, std::string_view bytes) {
    sigset_t fatal;
    sigset_t before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    const int error = write_all(descriptor, bytes);
    if (error == EPIPE || error == EFBIG) {
        const timespec no_wait{};
        sigtimedwait(&fatal, nullptr, &no_wait);
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return error;
}

}  // namespace

LogFile::LogFile(const std::string& target)
    : descriptor_(open_target(target)), owned_(target != "stderr" && target != "stdout") {}

LogFile::~LogFile() {
    if (owned_) close(descriptor_);
}

void LogFile::append(std::string_view record) {
    // In a forked child, the mutex may belong to a thread that no longer exists.
    std::unique_lock lock(mutex_, std::defer_lock);
    if (process_id() == process_) lock.lock();
    const int error = write_without_signals(descriptor_, record);
    if (error != 0) throw std::system_error(error, std::generic_category());
}

bool LogFile::wants_colour() const {
    const char* no_colour = std::getenv("NO_COLOR");
    const char* terminal = std::getenv("TERM");
    return (no_colour == nullptr || *no_colour == '\0') &&
           (terminal == nullptr || std::string_view(terminal) != "dumb") && isatty(descriptor_) != 0;
}

}  // namespace fencepost::platform
