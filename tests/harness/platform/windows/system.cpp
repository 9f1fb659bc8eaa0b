// The programs' manifest makes UTF-8 the code page of the narrow functions.

#include "harness/system.h"

#include <windows.h>
// It needs the one above.
#include <tlhelp32.h>

#include <cstring>
#include <filesystem>
#include <random>

extern "C" LONG NTAPI NtSuspendProcess(HANDLE process);
extern "C" LONG NTAPI NtResumeProcess(HANDLE process);

namespace fencepost::test {
namespace {

constexpr DWORD kKilledStatus = DBG_TERMINATE_PROCESS;
constexpr DWORD kAbortedStatus = 3;
constexpr DWORD kFailedFastStatus = 0xC0000602;

void require(bool succeeded, const char* call) {
    if (!succeeded) throw std::system_error(static_cast<int>(GetLastError()), std::system_category(), call);
}

std::wstring widened(const std::string& text) {
    return std::filesystem::path(std::u8string(text.begin(), text.end())).wstring();
}

std::string narrowed(const std::wstring& text) {
    const std::u8string narrow = std::filesystem::path(text).u8string();
    return {narrow.begin(), narrow.end()};
}

// MinGW's import libraries lack these. A look-up takes the loader's lock, which a test may hold later.
template <typename Function>
Function* kernel_function(const char* name) noexcept {
    return reinterpret_cast<Function*>(reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"kernelbase"), name)));
}
const auto kSetDescription = kernel_function<HRESULT(HANDLE, PCWSTR)>("SetThreadDescription");
const auto kGetDescription = kernel_function<HRESULT(HANDLE, PWSTR*)>("GetThreadDescription");

void for_each_thread(DWORD process, const std::function<void(HANDLE)>& visit) {
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 entry{.dwSize = sizeof entry};
    for (BOOL more = Thread32First(snapshot, &entry); more; more = Thread32Next(snapshot, &entry)) {
        if (entry.th32OwnerProcessID != process) continue;
        if (HANDLE thread = OpenThread(THREAD_ALL_ACCESS, FALSE, entry.th32ThreadID)) {
            visit(thread);
            CloseHandle(thread);
        }
    }
    CloseHandle(snapshot);
}

// Its members end when this process does.
HANDLE job_of_children() {
    static HANDLE const job = [] {
        HANDLE made = CreateJobObjectW(nullptr, nullptr);
        JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        SetInformationJobObject(made, JobObjectExtendedLimitInformation, &limits, sizeof limits);
        return made;
    }();
    return job;
}

}  // namespace

void set_variable(const std::string& name, const std::string& value) {
    _putenv_s(name.c_str(), value.c_str());
    // The C library takes an empty value for none.
    SetEnvironmentVariableW(widened(name).c_str(), widened(value).c_str());
}

void unset_variable(const std::string& name) {
    _putenv_s(name.c_str(), "");
    SetEnvironmentVariableW(widened(name).c_str(), nullptr);
}

std::vector<std::pair<std::string, std::string>> all_variables() {
    std::vector<std::pair<std::string, std::string>> variables;
    wchar_t* block = GetEnvironmentStringsW();
    for (const wchar_t* entry = block; *entry; entry += std::wcslen(entry) + 1) {
        const std::string text = narrowed(entry);
        const size_t equals = text.find('=', 1);
        variables.emplace_back(text.substr(0, equals), text.substr(equals + 1));
    }
    FreeEnvironmentStringsW(block);
    return variables;
}

std::string path_list(const std::vector<std::string>& paths) {
    std::string list;
    for (const std::string& path : paths)
        list += (list.empty() ? "" : ";") + narrowed(std::filesystem::absolute(widened(path)).make_preferred());
    return list;
}

std::string make_temporary_directory(const std::string& prefix) {
    std::filesystem::path directory;
    do {
        directory = std::filesystem::temp_directory_path() / (prefix + std::to_string(std::random_device()()));
    } while (!std::filesystem::create_directory(directory));
    return narrowed(directory);
}

void* function_of_library(const std::string& path, const char* name) {
    HMODULE library = LoadLibraryW(widened(path_list({path})).c_str());
    require(library != nullptr, "LoadLibrary");
    return reinterpret_cast<void*>(GetProcAddress(library, name));
}

void name_this_thread(const std::string& name) { kSetDescription(GetCurrentThread(), widened(name).c_str()); }

std::vector<std::string> thread_names() {
    std::vector<std::string> names;
    for_each_thread(GetCurrentProcessId(), [&](HANDLE thread) {
        PWSTR name = nullptr;
        if (FAILED(kGetDescription(thread, &name))) return;
        names.push_back(narrowed(name));
        LocalFree(name);
    });
    return names;
}

void protect(void* address, size_t size, Protection protection) {
    constexpr DWORD kFlags[] = {PAGE_NOACCESS, PAGE_READONLY, PAGE_READWRITE};
    DWORD before = 0;
    require(VirtualProtect(address, size, kFlags[static_cast<size_t>(protection)], &before), "VirtualProtect");
}

void* guarded_page() { return VirtualAlloc(nullptr, kPageSize, MEM_RESERVE | MEM_COMMIT, PAGE_NOACCESS); }

bool is_writable(uint32_t* word) {
    MEMORY_BASIC_INFORMATION page{};
    return VirtualQuery(word, &page, sizeof page) != 0 && page.State == MEM_COMMIT && page.Protect == PAGE_READWRITE;
}

ChildProcess::ChildProcess(const std::string& argument, const std::string& output_path) {
    SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
    HANDLE output = CreateFileW(widened(output_path).c_str(), FILE_APPEND_DATA, FILE_SHARE_READ | FILE_SHARE_WRITE,
                                &inherited, OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr);
    require(output != INVALID_HANDLE_VALUE, "CreateFile");
    std::wstring program(UNICODE_STRING_MAX_CHARS, L'\0');
    program.resize(GetModuleFileNameW(nullptr, program.data(), static_cast<DWORD>(program.size())));
    std::wstring command = L'"' + program + L"\" " + widened(argument);
    STARTUPINFOW start{.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES, .hStdOutput = output, .hStdError = output};
    PROCESS_INFORMATION child{};
    require(
        CreateProcessW(program.c_str(), command.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &start, &child),
        "CreateProcess");
    AssignProcessToJobObject(job_of_children(), child.hProcess);
    CloseHandle(output);
    CloseHandle(child.hThread);
    id_ = child.dwProcessId;
    handle_ = child.hProcess;
}

void ChildProcess::kill() const { TerminateProcess(handle_, kKilledStatus); }

void ChildProcess::wait_until_stopped() const {
    for (bool stopped = false; !stopped && WaitForSingleObject(handle_, 10) == WAIT_TIMEOUT;) {
        stopped = true;
        for_each_thread(id_, [&](HANDLE thread) {
            stopped &= SuspendThread(thread) != 0;
            ResumeThread(thread);
        });
    }
}

void ChildProcess::resume() const { NtResumeProcess(handle_); }

ChildResult ChildProcess::wait() const {
    using enum ChildResult::Death;
    DWORD status = 0;
    WaitForSingleObject(handle_, INFINITE);
    GetExitCodeProcess(handle_, &status);
    CloseHandle(handle_);
    switch (status) {
        case kKilledStatus:
            return {.death = Killed};
        case kAbortedStatus:
        case kFailedFastStatus:
            return {.death = Aborted};
        case EXCEPTION_ACCESS_VIOLATION:
            return {.death = Faulted};
        case EXCEPTION_BREAKPOINT:
            return {.death = Breakpoint};
        default:
            return {static_cast<int>(status), status >= ERROR_SEVERITY_WARNING ? Other : None};
    }
}

void act_as_child() { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX); }

void kill_this_process() { TerminateProcess(GetCurrentProcess(), kKilledStatus); }

void stop_this_process() { NtSuspendProcess(GetCurrentProcess()); }

}  // namespace fencepost::test
