#include "platform/process.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "platform/abort_actions.h"
#include "platform/log_file.h"
#include "platform/modules.h"
#include "platform/paths.h"
#include "platform/windows/system.h"
#include "platform/windows/wide_text.h"

namespace fencepost::platform {
namespace {

using SignalHandler = void (*)(int);

// The application's C runtime need not be the layer's. One that is linked into the application cannot be reached.
struct Runtime {
    explicit Runtime(const wchar_t* library, const char* at_exit_name) noexcept
        : signal(function_in<SignalHandler(int, SignalHandler)>(library, "signal")),
          at_exit(function_in<int(void (*)())>(library, at_exit_name)),
          stream(function_in<void*(unsigned)>(library, "__acrt_iob_func")),
          flush(function_in<int(void*)>(library, "fflush")) {
        HMODULE pinned = nullptr;
        GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, library, &pinned);
    }

    SignalHandler (*signal)(int, SignalHandler);
    int (*at_exit)(void (*)());
    void* (*stream)(unsigned);
    int (*flush)(void*);
};
const std::array kRuntimes{Runtime(L"ucrtbase.dll", "_crt_atexit"), Runtime(L"ucrtbased.dll", "_crt_atexit"),
                           Runtime(L"msvcrt.dll", "_onexit")};

extern "C" BOOLEAN NTAPI RtlDllShutdownInProgress();

}  // namespace

uint64_t process_id() { return GetCurrentProcessId(); }

std::string host_name() {
    std::array<wchar_t, 256> name{};
    DWORD size = name.size();
    GetComputerNameExW(ComputerNameDnsHostname, name.data(), &size);
    return narrow(name.data());
}

std::string program_name() {
    static const std::string* const name = [] {
        const auto program = module_at(reinterpret_cast<uintptr_t>(GetModuleHandleW(nullptr)));
        return new std::string(program ? text_of(path_of(program->path).stem()) : "");
    }();
    return *name;
}

// Each C runtime has its own copy of the environment, which misses later changes.
std::string environment_variable(const char* name) {
    constexpr DWORD kLongestValue = 32768;
    std::wstring value(kLongestValue, L'\0');
    value.resize(GetEnvironmentVariableW(widen(name).c_str(), value.data(), kLongestValue) % kLongestValue);
    return narrow(value);
}

std::string home_directory() { return environment_variable("USERPROFILE"); }

std::vector<std::string> environment_starting_with(std::string_view prefix) {
    const std::unique_ptr<wchar_t, decltype(&FreeEnvironmentStringsW)> all(GetEnvironmentStringsW(),
                                                                           FreeEnvironmentStringsW);
    std::vector<std::string> variables;
    for (const wchar_t* entry = all.get(); entry != nullptr && *entry != L'\0'; entry += std::wcslen(entry) + 1) {
        std::string variable = narrow(entry);
        // Names ignore case.
        for (char& letter : variable) {
            if (letter == '=') break;
            if (letter >= 'a' && letter <= 'z') letter -= 'a' - 'A';
        }
        if (variable.starts_with(prefix)) variables.push_back(std::move(variable));
    }
    return variables;
}

// Windows keeps no count for a thread, so only what reaches a file can be seen.
std::optional<uint64_t> bytes_written_by_this_thread() { return size_of_stderr(); }

std::optional<uint64_t> size_of_stderr() {
    const HANDLE stream = GetStdHandle(STD_ERROR_HANDLE);
    LARGE_INTEGER size{};
    if (GetFileType(stream) != FILE_TYPE_DISK || GetFileSizeEx(stream, &size) == 0) return std::nullopt;
    return size.QuadPart;
}

void write_to_stderr(std::string_view text) try { LogFile("stderr").append(text); } catch (const std::exception&) {
    return;  // there is nowhere left to say so
}

// When the handler returns, abort goes on to end the process.
void catch_abort() {
    for (const Runtime& runtime : kRuntimes) {
        if (runtime.signal == nullptr) continue;
        const SignalHandler before = runtime.signal(SIGABRT, [](int) { run_abort_actions(); });
        if (before != SIG_DFL) runtime.signal(SIGABRT, before);
    }
}

// A library's own atexit would wait for its unloading.
void before_exit(void (*action)()) {
    for (const Runtime& runtime : kRuntimes) {
        if (runtime.at_exit != nullptr) runtime.at_exit(action);
    }
}

bool other_threads_are_dead() { return RtlDllShutdownInProgress() != 0; }

void break_into_debugger() {
    if (IsDebuggerPresent() != 0) DebugBreak();
}

const bool kHasDebuggerOutput = true;

// A line at a time, since viewers cut a message at 4 KB.
void write_to_debugger(std::string_view text) {
    while (!text.empty()) {
        const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
        OutputDebugStringW(widen(line).c_str());
        text.remove_prefix(line.size());
    }
}

void exit_now(int status) {
    std::fflush(stdout);
    for (const Runtime& runtime : kRuntimes) {
        if (runtime.stream != nullptr) runtime.flush(runtime.stream(1));
    }
    TerminateProcess(GetCurrentProcess(), status);
    std::_Exit(status);
}

// The abort of msvcrt.dll may show a window, and then only exits.
void abort_now() {
    RaiseFailFastException(nullptr, nullptr, FAIL_FAST_GENERATE_EXCEPTION_ADDRESS);
    std::abort();
}

}  // namespace fencepost::platform
