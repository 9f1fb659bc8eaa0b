#include "platform/windows/layer_registry.h"

#include <array>
#include <type_traits>

#include "findings/strings.h"
#include "logged_paths.h"
#include "platform/windows/system_calls.h"

// It needs windows.h first.
#include <shlobj.h>

namespace fencepost::cli {
namespace {

using platform::narrow;
using platform::widen;

struct KeyCloser {
    void operator()(HKEY key) const { RegCloseKey(key); }
};
using OwnedKey = std::unique_ptr<std::remove_pointer_t<HKEY>, KeyCloser>;

// The class of a key that we made. It is not made volatile: what an installer put in it would be lost at the next boot.
constexpr std::wstring_view kOurClass = L"Fencepost";

HKEY hive_of(Scope scope) { return scope == Scope::Machine ? HKEY_LOCAL_MACHINE : HKEY_CURRENT_USER; }

// The key, after those that lead to it.
std::array<const wchar_t*, 3> path_to_key(bool is_implicit) {
    return {L"SOFTWARE\\Khronos", L"SOFTWARE\\Khronos\\Vulkan",
            is_implicit ? L"SOFTWARE\\Khronos\\Vulkan\\ImplicitLayers" : L"SOFTWARE\\Khronos\\Vulkan\\ExplicitLayers"};
}

OwnedKey open_to_read(Scope scope, const wchar_t* name) {
    HKEY key = nullptr;
    return OwnedKey(RegOpenKeyExW(hive_of(scope), name, 0, KEY_QUERY_VALUE, &key) == ERROR_SUCCESS ? key : nullptr);
}

bool is_ours_and_empty(Scope scope, const wchar_t* name) {
    const OwnedKey key = open_to_read(scope, name);
    std::array<wchar_t, 32> key_class{};
    DWORD length = key_class.size();
    DWORD keys = 0;
    DWORD values = 0;
    return key &&
           RegQueryInfoKeyW(key.get(), key_class.data(), &length, nullptr, &keys, nullptr, nullptr, &values, nullptr,
                            nullptr, nullptr, nullptr) == ERROR_SUCCESS &&
           key_class.data() == kOurClass && keys == 0 && values == 0;
}

}  // namespace

bool is_elevated() {
    HANDLE token = nullptr;
    if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) == 0) return false;
    const OwnedHandle owned = own(token);
    struct {
        TOKEN_MANDATORY_LABEL label;
        BYTE room_for_sid[SECURITY_MAX_SID_SIZE];
    } level{};
    DWORD size = 0;
    if (GetTokenInformation(token, TokenIntegrityLevel, &level, sizeof level, &size) == 0) return false;
    const PSID sid = level.label.Label.Sid;
    return *GetSidSubAuthority(sid, *GetSidSubAuthorityCount(sid) - 1U) >= SECURITY_MANDATORY_HIGH_RID;
}

std::string LayerEntry::key() const {
    return (scope == Scope::Machine ? "HKLM\\" : "HKCU\\") + narrow(path_to_key(is_implicit).back());
}

std::vector<LayerEntry> fencepost_entries(Scope scope) {
    constexpr size_t kLongestName = 16384;
    std::vector<LayerEntry> entries;
    std::wstring name(kLongestName, L'\0');
    for (const bool is_implicit : {false, true}) {
        const OwnedKey key = open_to_read(scope, path_to_key(is_implicit).back());
        for (DWORD index = 0; key; ++index) {
            DWORD length = kLongestName;
            if (RegEnumValueW(key.get(), index, name.data(), &length, nullptr, nullptr, nullptr, nullptr) !=
                ERROR_SUCCESS)
                break;
            const std::string manifest = narrow(name.c_str());
            const std::string path = lower_case(with_forward_slashes(manifest));
            if (!wildcard_match("vklayer_fencepost*.json", file_name_of(path))) continue;
            DWORD disabled = 1;
            DWORD size = sizeof disabled;
            RegGetValueW(key.get(), nullptr, name.c_str(), RRF_RT_DWORD, nullptr, &disabled, &size);
            entries.push_back({scope, is_implicit, manifest, disabled == 0});
        }
    }
    return entries;
}

void add_entry(const LayerEntry& entry) {
    const auto check = [&entry](LSTATUS status) {
        if (status != ERROR_SUCCESS) throw_windows_error(status, "cannot write to " + entry.key());
    };
    OwnedKey key;
    for (const wchar_t* name : path_to_key(entry.is_implicit)) {
        HKEY opened = nullptr;
        check(RegCreateKeyExW(hive_of(entry.scope), name, 0, std::wstring(kOurClass).data(), 0, KEY_SET_VALUE, nullptr,
                              &opened, nullptr));
        key.reset(opened);
    }
    const DWORD enabled = 0;
    check(RegSetValueExW(key.get(), widen(entry.manifest).c_str(), 0, REG_DWORD,
                         reinterpret_cast<const BYTE*>(&enabled), sizeof enabled));
}

void remove_entry(const LayerEntry& entry) {
    const LSTATUS status =
        RegDeleteKeyValueW(hive_of(entry.scope), path_to_key(entry.is_implicit).back(), widen(entry.manifest).c_str());
    if (status != ERROR_SUCCESS && status != ERROR_FILE_NOT_FOUND)
        throw_windows_error(status, "cannot remove " + entry.manifest + " from " + entry.key());
}

void remove_our_empty_keys(Scope scope) {
    for (const bool is_implicit : {false, true}) {
        const auto names = path_to_key(is_implicit);
        for (auto name = names.rbegin(); name != names.rend(); ++name) {
            if (is_ours_and_empty(scope, *name)) RegDeleteKeyW(hive_of(scope), *name);
        }
    }
}

std::filesystem::path folder_of_copies(Scope scope) {
    wchar_t* found = nullptr;
    const HRESULT result = SHGetKnownFolderPath(
        scope == Scope::Machine ? FOLDERID_ProgramFilesCommon : FOLDERID_LocalAppData, 0, nullptr, &found);
    const std::unique_ptr<wchar_t, decltype(&CoTaskMemFree)> folder(found, CoTaskMemFree);
    if (FAILED(result)) throw_windows_error(result, "cannot find a folder for the layer's manifest");
    return std::filesystem::path(folder.get()) / "Fencepost";
}

}  // namespace fencepost::cli
