#include "platform/host.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <io.h>

#include <algorithm>
#include <cerrno>
#include <random>

#include "logged_paths.h"
#include "platform/paths.h"
#include "platform/process.h"
#include "platform/windows/system_calls.h"

// It needs windows.h first.
#include <shellapi.h>

namespace fencepost::cli {

namespace fs = std::filesystem;
using platform::narrow;
using platform::widen;

// Those of main depend on the code page, and some C libraries expand their wildcards.
std::vector<std::string> program_arguments(int /*argc*/, char** /*argv*/) {
    int count = 0;
    wchar_t** wide = CommandLineToArgvW(GetCommandLineW(), &count);
    if (wide == nullptr) throw_windows_error(GetLastError(), "cannot read the command line");
    std::vector<std::string> arguments(count);
    for (int index = 0; index < count; ++index) arguments[index] = narrow(wide[index]);
    LocalFree(static_cast<void*>(wide));
    return arguments;
}

std::vector<std::string> expand_wildcards(const std::string& argument) {
    const size_t name_start = argument.find_last_of("/\\:") + 1;
    if (argument.find_first_of("*?", name_start) == std::string::npos) return {argument};
    WIN32_FIND_DATAW found{};
    const HANDLE search = FindFirstFileW(widen(argument).c_str(), &found);
    std::vector<std::string> files;
    if (search != INVALID_HANDLE_VALUE) {
        do {
            if ((found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) == 0)
                files.push_back(argument.substr(0, name_start) + narrow(found.cFileName));
        } while (FindNextFileW(search, &found) != 0);
        FindClose(search);
    }
    if (files.empty()) throw std::runtime_error("no file matches " + argument);
    std::sort(files.begin(), files.end());
    return files;
}

fs::path own_program() {
    const fs::path path = text_from([](wchar_t* text, DWORD size) { return GetModuleFileNameW(nullptr, text, size); });
    return real_path(path).value_or(path);
}

std::optional<std::string> variable(const std::string& name) {
    std::string value = platform::environment_variable(name.c_str());
    if (value.empty()) return std::nullopt;
    return value;
}

void set_variable(const std::string& name, const std::string& value) {
    if (SetEnvironmentVariableW(widen(name).c_str(), widen(value).c_str()) != 0) return;
    const DWORD error = GetLastError();
    throw_windows_error(error, "cannot set " + name);
}

void use_binary_streams() {
    for (std::FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
}

std::FILE* create_file(const std::string& path) { return _wfopen(platform::path_of(path).c_str(), L"wbN"); }

// A console would read bytes in its own code page, which is not ours to change: the application shares it.
bool write_text(std::FILE* file, std::string_view text) {
    const auto handle = reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(file)));
    if (!is_console(handle))
        return std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0;
    const std::wstring wide = widen(text);
    for (std::wstring_view rest = wide; !rest.empty();) {
        DWORD written = 0;
        if (WriteConsoleW(handle, rest.data(), static_cast<DWORD>(rest.size()), &written, nullptr) == 0) {
            errno = EIO;
            return false;
        }
        rest.remove_prefix(written);
    }
    return true;
}

std::string create_temporary_file() {
    const fs::path folder = text_from([](wchar_t* text, DWORD size) { return GetTempPathW(size, text); });
    while (true) {
        const fs::path path =
            folder / fmt::format("fencepost-{}-{:08x}", GetCurrentProcessId(), std::random_device()());
        const OwnedHandle file =
            own(CreateFileW(path.c_str(), GENERIC_WRITE, 0, nullptr, CREATE_NEW, FILE_ATTRIBUTE_TEMPORARY, nullptr));
        const DWORD error = GetLastError();
        if (file) return platform::text_of(path);
        if (error != ERROR_FILE_EXISTS) throw_windows_error(error, "cannot create " + platform::text_of(path));
    }
}

// The standard library's canonical() follows no link or junction in MinGW.
std::optional<fs::path> real_path(const fs::path& path) {
    constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    const OwnedHandle file = own(CreateFileW(path.c_str(), FILE_READ_ATTRIBUTES, kShareAll, nullptr, OPEN_EXISTING,
                                             FILE_FLAG_BACKUP_SEMANTICS, nullptr));
    if (!file || GetFileType(file.get()) != FILE_TYPE_DISK) return std::nullopt;
    const std::wstring real =
        text_from([&](wchar_t* text, DWORD size) { return GetFinalPathNameByHandleW(file.get(), text, size, 0); });
    // Some virtual drives cannot say.
    if (real.empty()) return fs::absolute(path).lexically_normal();
    return platform::path_of(with_forward_slashes(narrow(real))).make_preferred();
}

}  // namespace fencepost::cli
