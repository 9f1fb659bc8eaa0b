#include "platform/settings_file.h"

#include <windows.h>

#include "platform/windows/wide_text.h"

namespace fencepost::platform {

// vkconfig names its file in the registry, as a value that is 0 while the file applies.
std::string find_settings_file() {
    constexpr DWORD kLongestName = 16384;
    std::vector<std::string> places;
    for (const HKEY hive : {HKEY_LOCAL_MACHINE, HKEY_CURRENT_USER}) {
        HKEY key = nullptr;
        if (RegOpenKeyExW(hive, L"Software\\Khronos\\Vulkan\\Settings", 0, KEY_READ, &key) != ERROR_SUCCESS) continue;
        std::wstring name(kLongestName, L'\0');
        for (DWORD index = 0;; ++index) {
            DWORD length = kLongestName;
            DWORD type = 0;
            DWORD is_off = 0;
            DWORD size = sizeof is_off;
            const LSTATUS status = RegEnumValueW(key, index, name.data(), &length, nullptr, &type,
                                                 reinterpret_cast<BYTE*>(&is_off), &size);
            if (status != ERROR_SUCCESS && status != ERROR_MORE_DATA) break;
            if (status == ERROR_SUCCESS && type == REG_DWORD && is_off == 0)
                places.push_back(narrow({name.data(), length}));
        }
        RegCloseKey(key);
    }
    return first_settings_file(std::move(places));
}

}  // namespace fencepost::platform
