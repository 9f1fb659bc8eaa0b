#include "platform/child_process.h"

#include <algorithm>
#include <fstream>
#include <utility>

#include "platform/windows/command_line.h"
#include "platform/windows/exit_status.h"
#include "platform/windows/output_relay.h"
#include "platform/windows/system_calls.h"
#include "report_command.h"

namespace fencepost::cli {
namespace {

constexpr DWORD kElevationRequired = 740;  // MinGW's headers lack it

// Set for each Ctrl-C. It is never closed, since the handler's thread can outlive everything else.
HANDLE interruption() {
    static const HANDLE event = CreateEventW(nullptr, FALSE, FALSE, nullptr);
    return event;
}

BOOL WINAPI on_console_event(DWORD event) {
    SetEvent(interruption());
    // When the console closes, the process ends once this returns. It is given a few seconds to write its reports.
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
    return TRUE;
}

bool lacks_console(const std::filesystem::path& program) {
    std::ifstream file(program, std::ios::binary);
    IMAGE_DOS_HEADER start{};
    IMAGE_NT_HEADERS headers{};
    file.read(reinterpret_cast<char*>(&start), sizeof start).seekg(start.e_lfanew);
    file.read(reinterpret_cast<char*>(&headers), sizeof headers);
    return file && headers.OptionalHeader.Subsystem == IMAGE_SUBSYSTEM_WINDOWS_GUI;
}

bool is_in_job(DWORD process_id, HANDLE job) {
    const OwnedHandle process = own(OpenProcess(PROCESS_QUERY_INFORMATION | SYNCHRONIZE, FALSE, process_id));
    BOOL in_job = FALSE;
    return process && IsProcessInJob(process.get(), job, &in_job) != 0 && in_job != 0 &&
           WaitForSingleObject(process.get(), 0) == WAIT_TIMEOUT;
}

// As a click on each close button does. Returns whether there was one.
bool close_windows(HANDLE job) {
    std::vector<HWND> windows;
    const WNDENUMPROC collect = [](HWND window, LPARAM list) -> BOOL {
        if (IsWindowVisible(window) != 0) reinterpret_cast<std::vector<HWND>*>(list)->push_back(window);
        return TRUE;
    };
    EnumWindows(collect, reinterpret_cast<LPARAM>(&windows));
    bool asked = false;
    for (const HWND window : windows) {
        DWORD owner = 0;
        GetWindowThreadProcessId(window, &owner);
        if (is_in_job(owner, job)) asked |= PostMessageW(window, WM_CLOSE, 0, 0) != 0;
    }
    return asked;
}

}  // namespace

struct ChildProcess::State {
    // Without BREAKAWAY_OK, a program that asks to start another outside the job would fail.
    bool end_job_with_this_process(bool ends) const {
        JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
        limits.BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_BREAKAWAY_OK | (ends ? JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE : 0);
        return SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits) != 0;
    }

    bool has_processes() const {
        JOBOBJECT_BASIC_ACCOUNTING_INFORMATION counts{};
        QueryInformationJobObject(job.get(), JobObjectBasicAccountingInformation, &counts, sizeof counts, nullptr);
        return counts.ActiveProcesses > 0;
    }

    HANDLE stream_for_child(DWORD stream) {
        HANDLE handle = GetStdHandle(stream);
        if (!shares_console && stream != STD_INPUT_HANDLE && is_console(handle)) {
            if (!relay) relay.emplace(stream == STD_OUTPUT_HANDLE ? stdout : stderr);
            handle = relay->input();
        }
        SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
        return handle;
    }

    void show_output() {
        if (relay) relay->drain();
    }

    // Ctrl-Break is the only event that can be sent to one group. Returns whether anyone was there to ask.
    bool ask_to_end() const {
        const bool has_windows = close_windows(job.get());
        return (shares_console && GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, group) != 0) || has_windows;
    }

    void kill() {
        was_killed |= WaitForSingleObject(process.get(), 0) == WAIT_TIMEOUT;
        TerminateJobObject(job.get(), STATUS_CONTROL_C_EXIT);
    }

    OwnedHandle job = own(CreateJobObjectW(nullptr, nullptr));
    OwnedHandle process;
    DWORD group = 0;
    DWORD status = 0;
    bool shares_console = true;
    bool was_killed = false;
    std::optional<OutputRelay> relay;
};

ChildProcess::ChildProcess(std::vector<std::string> command) : state_(std::make_unique<State>()) {
    const std::string failure = "cannot run " + command[0];
    // Nothing can be passed on when this process is terminated, so the application ends with it.
    if (!state_->job || !state_->end_job_with_this_process(true)) throw_windows_error(GetLastError(), failure);
    CommandLine line = command_line_for(command);
    state_->shares_console = !lacks_console(line.program);
    STARTUPINFOW startup{sizeof startup};
    startup.dwFlags = STARTF_USESTDHANDLES;
    startup.hStdInput = state_->stream_for_child(STD_INPUT_HANDLE);
    startup.hStdOutput = state_->stream_for_child(STD_OUTPUT_HANDLE);
    startup.hStdError = state_->stream_for_child(STD_ERROR_HANDLE);
    SetConsoleCtrlHandler(on_console_event, TRUE);

    // In a group of its own it does not get Ctrl-C, and so lives to say what its threads are doing.
    PROCESS_INFORMATION started{};
    if (CreateProcessW(line.program.c_str(), line.text.data(), nullptr, nullptr, TRUE,
                       CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP, nullptr, nullptr, &startup, &started) == 0) {
        const DWORD error = GetLastError();
        throw_windows_error(error,
                            error == kElevationRequired ? failure + " unless fencepost is elevated too" : failure);
    }
    const OwnedHandle thread = own(started.hThread);
    state_->process = own(started.hProcess);
    state_->group = started.dwProcessId;
    if (AssignProcessToJobObject(state_->job.get(), started.hProcess) == 0) {
        const DWORD error = GetLastError();
        TerminateProcess(started.hProcess, error);
        throw_windows_error(error, failure + " in a job");
    }
    ResumeThread(thread.get());
}

// A daemon that the application started, such as a compiler's server, lives on.
ChildProcess::~ChildProcess() { state_->end_job_with_this_process(false); }

std::optional<int> ChildProcess::wait(Clock::time_point deadline, const std::function<void()>& before_stopping) {
    using std::chrono::milliseconds;
    const HANDLE events[] = {state_->process.get(), interruption()};
    while (true) {
        const milliseconds left = std::clamp<milliseconds>(std::chrono::ceil<milliseconds>(deadline - Clock::now()),
                                                           milliseconds(0), std::chrono::hours(1));
        const DWORD woken = WaitForMultipleObjects(2, events, FALSE, static_cast<DWORD>(left.count()));
        if (woken == WAIT_FAILED) throw_windows_error(GetLastError(), "cannot wait for the application");
        state_->show_output();
        if (woken == WAIT_OBJECT_0) break;
        if (woken == WAIT_TIMEOUT) {
            if (left == milliseconds(0)) return std::nullopt;
        } else if (std::exchange(interrupted_, true)) {
            state_->kill();
        } else {
            if (before_stopping) before_stopping();
            state_->show_output();
            if (state_->ask_to_end()) {
                tell("the application was asked to end. Another Ctrl-C ends it by force.");
            } else {
                state_->kill();
            }
        }
    }
    GetExitCodeProcess(state_->process.get(), &state_->status);
    return static_cast<int>(state_->status);
}

void ChildProcess::stop(const std::vector<uint64_t>& descendants) {
    interrupted_ = true;
    if (state_->ask_to_end()) wait_for_descendants(kTimeToEnd, descendants);
    state_->kill();
    wait(Clock::time_point::max());
    wait_for_descendants(kTimeToEnd, descendants);
}

ChildProcess::Descendants ChildProcess::wait_for_descendants(std::chrono::milliseconds limit,
                                                             const std::vector<uint64_t>& /*recipients*/) {
    const Clock::time_point deadline = Clock::now() + limit;
    Descendants result = Descendants::Gone;
    while (result == Descendants::Gone && state_->has_processes()) {
        if (Clock::now() >= deadline) {
            result = Descendants::Running;
        } else if (WaitForSingleObject(interruption(), 10) == WAIT_OBJECT_0) {
            if (!state_->ask_to_end()) state_->kill();
            result = Descendants::Interrupted;
        }
    }
    state_->show_output();
    return result;
}

bool ChildProcess::is_live_descendant(uint64_t process) const {
    return is_in_job(static_cast<DWORD>(process), state_->job.get());
}

std::string ChildProcess::cause_of_death() const {
    return state_->was_killed ? "force" : describe_fatal_status(state_->status);
}

}  // namespace fencepost::cli
