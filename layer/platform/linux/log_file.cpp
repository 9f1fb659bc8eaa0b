#include "platform/log_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

namespace fencepost::platform {
namespace {

// Not translated: that can load a library.
const char* reason_for(int error) {
    const char* reason = error == EAGAIN ? LogFile::kReaderHasStalled : strerrordesc_np(error);
    return reason != nullptr ? reason : "unknown error";
}

std::pair<uint64_t, uint64_t> identity_of(int descriptor) {
    struct stat facts {};
    fstat(descriptor, &facts);
    return {facts.st_dev, facts.st_ino};
}

// Leaves in `bytes` what was not written, and takes from `patience` what it waits. Gives the error number, or 0.
int write_all(int descriptor, std::string_view& bytes, Nanoseconds& patience) {
    while (!bytes.empty()) {
        const ssize_t written = write(descriptor, bytes.data(), bytes.size());
        if (written >= 0) {
            bytes.remove_prefix(static_cast<size_t>(written));
        } else if (errno == EAGAIN && patience > Nanoseconds{}) {
            pollfd writable{descriptor, POLLOUT, 0};
            const Nanoseconds start = precise_now();
            poll(&writable, 1, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(patience).count()));
            patience -= precise_now() - start;
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

// A closed pipe and a file size limit each raise a signal that would end the application.
int write_without_signals(int descriptor, std::string_view& bytes, Nanoseconds& patience) {
    sigset_t fatal;
    sigset_t before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    const int error = write_all(descriptor, bytes, patience);
    if (error == EPIPE || error == EFBIG) {
        const timespec no_wait{};
        sigtimedwait(&fatal, nullptr, &no_wait);
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return error;
}

}  // namespace

LogFile::LogFile(const std::string& target) : name_(target), is_stream_(target == "stderr" || target == "stdout") {
    if (is_stream_) {
        descriptor_ = target == "stderr" ? STDERR_FILENO : STDOUT_FILENO;
        return;
    }
    std::error_code error;
    const std::filesystem::path path = std::filesystem::absolute(target, error);
    if (error) fail(reason_for(error.value()));
    name_ = path;
    open_path();
}

LogFile::~LogFile() {
    if (!is_stream_ && descriptor_is_ours()) close(descriptor_);
}

void LogFile::open_path() {
    // Without O_NONBLOCK, a named pipe that has no reader would hang the application.
    descriptor_ = open(name_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
    if (descriptor_ < 0) fail(reason_for(errno));
    identity_ = identity_of(descriptor_);
}

// An application that closes all descriptors may since have been given this number for a file of its own.
bool LogFile::descriptor_is_ours() const { return descriptor_ >= 0 && identity_of(descriptor_) == identity_; }

void LogFile::write_out(std::string& bytes) {
    if (!is_stream_ && !descriptor_is_ours()) open_path();
    std::string_view rest = bytes;
    const int error = write_without_signals(descriptor_, rest, patience_);
    bytes.erase(0, bytes.size() - rest.size());
    if (error != 0) fail(reason_for(error));
}

bool LogFile::can_show_colour() const { return isatty(descriptor_) != 0; }

}  // namespace fencepost::platform
