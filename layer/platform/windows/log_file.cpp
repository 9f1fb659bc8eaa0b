#include "platform/log_file.h"

#include <windows.h>

#include <array>

#include "platform/paths.h"
#include "platform/windows/wide_text.h"

namespace fencepost::platform {
namespace {

std::string reason_for(DWORD error) {
    std::array<wchar_t, 512> text{};
    FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr, error, 0, text.data(),
                   text.size(), nullptr);
    const std::string reason = narrow(text.data());
    return reason.empty() ? "error " + std::to_string(error) : reason.substr(0, reason.find_last_not_of(".\r\n") + 1);
}

bool wait_a_little(Nanoseconds& patience) {
    if (patience <= Nanoseconds{}) return false;
    const Nanoseconds start = precise_now();
    nap(std::chrono::milliseconds(1));
    patience -= precise_now() - start;
    return true;
}

// Appends of several processes can overwrite each other on some file systems. The locked byte lies far beyond the end,
// so that readers are not held up. A holder that is stopped in a debugger is not waited for for long.
class Turn {
  public:
    Turn(HANDLE file, Nanoseconds& patience) : file_(file) {
        place_.OffsetHigh = MAXLONG;
        while (GetFileType(file) == FILE_TYPE_DISK) {
            is_held_ = LockFileEx(file, LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place_) != 0;
            if (is_held_ || GetLastError() != ERROR_LOCK_VIOLATION || !wait_a_little(patience)) break;
        }
    }
    ~Turn() {
        if (is_held_) UnlockFileEx(file_, 0, 1, 0, &place_);
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

  private:
    HANDLE file_;
    OVERLAPPED place_{};
    bool is_held_ = false;
};

// Asked for at each write, since an application may open its console late.
HANDLE stream_named(std::string_view name) {
    return GetStdHandle(name == "stderr" ? STD_ERROR_HANDLE : STD_OUTPUT_HANDLE);
}

}  // namespace

LogFile::LogFile(const std::string& target) : name_(target), is_stream_(target == "stderr" || target == "stdout") {
    if (!is_stream_) open_path();
}

LogFile::~LogFile() {
    if (handle_ != nullptr) CloseHandle(handle_);
}

// Others may read, empty or delete the file meanwhile. A lock needs the right to read, which a pipe may not give.
void LogFile::open_path() {
    const std::wstring path = widen(name_);
    const bool is_pipe = text_of(path).starts_with("//./pipe/");
    const HANDLE file = CreateFileW(path.c_str(), is_pipe ? GENERIC_WRITE : GENERIC_READ | FILE_APPEND_DATA,
                                    FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                    is_pipe ? OPEN_EXISTING : OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr);
    if (file == INVALID_HANDLE_VALUE) fail(reason_for(GetLastError()));
    handle_ = file;
    if (DWORD mode = PIPE_NOWAIT; is_pipe) SetNamedPipeHandleState(file, &mode, nullptr, nullptr);
}

void LogFile::write_out(std::string& bytes) {
    const HANDLE file = is_stream_ ? stream_named(name_) : handle_;
    // A program with windows only has no streams. Its findings still reach the debugger.
    if (file == nullptr || file == INVALID_HANDLE_VALUE) return bytes.clear();
    DWORD written = 0;
    if (DWORD mode = 0; GetConsoleMode(file, &mode) != 0) {
        const std::wstring wide = widen(bytes);
        if (WriteConsoleW(file, wide.data(), static_cast<DWORD>(wide.size()), &written, nullptr) == 0)
            fail(reason_for(GetLastError()));
        return bytes.clear();
    }
    // Waiting for a turn is no sign of a stalled reader, unless it takes all the patience.
    Nanoseconds patience = patience_;
    const Turn turn(is_stream_ ? nullptr : file, patience);
    if (patience <= Nanoseconds{}) patience_ = patience;
    // A pipe that does not wait takes no write that is larger than its buffer.
    const size_t most = GetFileType(file) == FILE_TYPE_PIPE && !is_stream_ ? 512 : MAXDWORD;
    for (; !bytes.empty(); bytes.erase(0, written)) {
        if (WriteFile(file, bytes.data(), static_cast<DWORD>(std::min(bytes.size(), most)), &written, nullptr) == 0)
            fail(reason_for(GetLastError()));
        if (written == 0 && !wait_a_little(patience_)) fail(kReaderHasStalled);
    }
}

bool LogFile::can_show_colour() const {
    const HANDLE file = is_stream_ ? stream_named(name_) : handle_;
    DWORD mode = 0;
    return GetConsoleMode(file, &mode) != 0 && SetConsoleMode(file, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

}  // namespace fencepost::platform
