#include "platform/system.h"

#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <cstdio>

namespace renderer {

// MinGW's headers do not declare the function.
void name_this_thread(const std::string& name) {
    using Describe = HRESULT(WINAPI*)(HANDLE, PCWSTR);
    const FARPROC found = GetProcAddress(GetModuleHandleW(L"kernelbase.dll"), "SetThreadDescription");
    const auto describe = reinterpret_cast<Describe>(reinterpret_cast<void*>(found));
    if (describe) describe(GetCurrentThread(), std::wstring(name.begin(), name.end()).c_str());
}

// Not std::atomic's own wait, which loses wake-ups in MinGW's library.
void sleep_while_equal(const std::atomic<uint32_t>& word, uint32_t value) {
    WaitOnAddress(const_cast<std::atomic<uint32_t>*>(&word), &value, sizeof value, INFINITE);
}

void wake_sleepers(std::atomic<uint32_t>& word) { WakeByAddressAll(&word); }

void use_binary_streams() {
    for (std::FILE* stream : {stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
}

bool can_redraw_stderr() {
    const HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
    DWORD mode = 0;
    return GetConsoleMode(console, &mode) && SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

std::filesystem::path own_program() {
    constexpr DWORD kLongestPath = 32768;
    std::wstring path(kLongestPath, L'\0');
    path.resize(GetModuleFileNameW(nullptr, path.data(), kLongestPath));
    return path;
}

void offer_layer(const std::filesystem::path& manifest) {
    if (GetEnvironmentVariableW(L"VK_ADD_LAYER_PATH", nullptr, 0) > 0) return;
    SetEnvironmentVariableW(L"VK_ADD_LAYER_PATH", std::filesystem::path(manifest).make_preferred().c_str());
}

const char* advice_on_missing_layer() {
    return "run `fencepost register`, which an elevated process needs, and unset VK_LAYER_PATH";
}

}  // namespace renderer
