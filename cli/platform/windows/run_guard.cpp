#include "platform/windows/run_guard.h"

#include <fmt/format.h>

#include "platform/host.h"
#include "platform/windows/run_lease.h"

namespace fencepost::cli {
namespace {

std::filesystem::path guard_program() { return own_program().replace_filename("fencepost-guard.exe"); }

OwnedHandle start_guard(std::string_view step, DWORD watched) {
    const std::filesystem::path program = guard_program();
    const std::filesystem::path folder = system_folder();  // so that it keeps none of the user's from being deleted
    std::wstring line = platform::widen(fmt::format("fencepost-guard {} {}", step, watched));
    STARTUPINFOW startup{sizeof startup};
    startup.dwFlags = STARTF_USESTDHANDLES;
    PROCESS_INFORMATION started{};
    const auto start = [&](DWORD flags) {
        return CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, FALSE,
                              flags | DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP, nullptr, folder.c_str(), &startup,
                              &started) != 0;
    };
    // A job can forbid leaving it.
    if (!start(CREATE_BREAKAWAY_FROM_JOB) && !start(0)) {
        const DWORD error = GetLastError();
        throw_windows_error(error, "cannot start " + with_backslashes(program));
    }
    CloseHandle(started.hThread);
    return own(started.hProcess);
}

}  // namespace

// The first step's exit status is the id of the process that watches.
RunGuard::RunGuard() {
    const OwnedHandle starter = start_guard("start", GetCurrentProcessId());
    DWORD id = 0;
    WaitForSingleObject(starter.get(), INFINITE);
    GetExitCodeProcess(starter.get(), &id);
    guard_ = own(OpenProcess(PROCESS_TERMINATE | PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, FALSE, id));
    const std::filesystem::path program = text_from([this](wchar_t* text, DWORD size) {
        if (QueryFullProcessImageNameW(guard_.get(), 0, text, &size) != 0) return size;
        return GetLastError() == ERROR_INSUFFICIENT_BUFFER ? size : 0;
    });
    // A starter that was killed has some other status, which can be the id of a stranger.
    if (program.filename() != guard_program().filename())
        throw std::runtime_error(with_backslashes(guard_program()) + " did not start");
}

RunGuard::~RunGuard() {
    if (TerminateProcess(guard_.get(), 0) != 0) WaitForSingleObject(guard_.get(), INFINITE);
}

int guard(const std::vector<std::string>& arguments) {
    if (arguments.size() != 3) throw std::runtime_error("this program is for `fencepost run` to start");
    const DWORD watched = std::stoul(arguments[2]);
    if (arguments[1] == "start") return static_cast<int>(GetProcessId(start_guard("watch", watched).get()));
    if (const OwnedHandle tool = own(OpenProcess(SYNCHRONIZE, FALSE, watched)))
        WaitForSingleObject(tool.get(), INFINITE);
    sweep_ended_runs(RegistryLock());
    return 0;
}

}  // namespace fencepost::cli
