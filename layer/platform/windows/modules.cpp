#include "platform/modules.h"

#include <windows.h>
// It needs windows.h.
#include <psapi.h>

#include <algorithm>
#include <array>

#include "platform/foreign_memory.h"
#include "platform/paths.h"

namespace fencepost::platform {
namespace {

constexpr DWORD kLongestPath = 32768;

// The kernel names a file by its device.
std::wstring with_drive_letter(const std::wstring& path) {
    for (std::wstring drive = L"A:"; drive[0] <= L'Z'; ++drive[0]) {
        std::array<wchar_t, MAX_PATH> found{};
        if (QueryDosDeviceW(drive.c_str(), found.data(), MAX_PATH) == 0) continue;
        if (const std::wstring device = found.data(); path.starts_with(device + L'\\'))
            return drive + path.substr(device.size());
    }
    constexpr std::wstring_view kNetwork = L"\\Device\\Mup";
    if (path.starts_with(kNetwork)) return L'\\' + path.substr(kNetwork.size());
    return path.starts_with(L"\\??\\") ? path.substr(4) : L"\\\\.\\GLOBALROOT" + path;
}

bool is_named(const std::string& path, std::string_view start) {
    return _strnicmp(path.c_str() + path.rfind('/') + 1, start.data(), start.size()) == 0;
}

}  // namespace

// It makes none for a command with more than four arguments.
const bool kLoaderMakesTailCalls = false;

bool LoadedModule::is_loader() const { return is_named(path, "vulkan-1"); }

bool LoadedModule::is_c_runtime() const {
    return std::ranges::any_of(std::array{"ucrtbase", "vcruntime", "msvcrt.dll", "ntdll.dll", "clang_rt.asan"},
                               [&](const char* start) { return is_named(path, start); });
}

// Another thread may be unloading it, so its headers are read with care.
std::optional<LoadedModule> module_at(uintptr_t address) {
    MEMORY_BASIC_INFORMATION region{};
    if (VirtualQuery(reinterpret_cast<void*>(address), &region, sizeof region) == 0 || region.Type != MEM_IMAGE)
        return std::nullopt;
    const auto* const image = static_cast<const std::byte*>(region.AllocationBase);
    IMAGE_DOS_HEADER stub{};
    IMAGE_NT_HEADERS64 headers{};
    if (!read_if_accessible(&stub, image, sizeof stub) ||
        !read_if_accessible(&headers, image + stub.e_lfanew, sizeof headers))
        return std::nullopt;
    std::wstring name(kLongestPath, L'\0');
    name.resize(GetMappedFileNameW(GetCurrentProcess(), region.AllocationBase, name.data(), kLongestPath));
    if (name.empty()) return std::nullopt;
    const std::string path = text_of(with_drive_letter(name));
    const auto begin = reinterpret_cast<uintptr_t>(image);
    return LoadedModule{path, path, begin, begin, begin + headers.OptionalHeader.SizeOfImage};
}

}  // namespace fencepost::platform
