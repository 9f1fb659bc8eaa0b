#pragma once

#include <windows.h>

#include <filesystem>
#include <string>
#include <system_error>

#include "platform/windows/system.h"
#include "platform/windows/wide_text.h"

namespace fencepost::cli {

using platform::OwnedHandle;

// Null for a call that failed, whichever way it says so.
inline OwnedHandle own(HANDLE handle) { return OwnedHandle(handle == INVALID_HANDLE_VALUE ? nullptr : handle); }

[[noreturn]] inline void throw_windows_error(DWORD error, const std::string& what) {
    throw std::system_error(static_cast<int>(error), std::system_category(), what);
}

// For the calls that fill a buffer and give the length, or else give at least the buffer's size. Empty if one fails.
template <typename Call>
std::wstring text_from(const Call& call) {
    for (std::wstring text(MAX_PATH, L'\0');; text.resize(text.size() * 2)) {
        const size_t length = call(text.data(), static_cast<DWORD>(text.size()));
        if (length < text.size()) return text.substr(0, length);
    }
}

inline std::filesystem::path system_folder() { return text_from(GetSystemDirectoryW); }

// The loader and cmd.exe take no other separator.
inline std::string with_backslashes(std::filesystem::path path) {
    return platform::narrow(path.make_preferred().native());
}

inline bool is_console(HANDLE handle) {
    DWORD mode = 0;
    return GetConsoleMode(handle, &mode) != 0;
}

}  // namespace fencepost::cli
