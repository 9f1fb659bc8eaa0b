#pragma once

#include <windows.h>

#include <memory>

namespace fencepost::platform {

// Null unless the library is loaded and has the function. It takes the loader's lock, so it is for static initializers.
template <typename Function>
Function* function_in(const wchar_t* library, const char* name) noexcept {
    const HMODULE module = GetModuleHandleW(library);
    return module != nullptr ? reinterpret_cast<Function*>(reinterpret_cast<void*>(GetProcAddress(module, name)))
                             : nullptr;
}

inline bool runs_under_wine() noexcept { return function_in<void()>(L"ntdll.dll", "wine_get_version") != nullptr; }

struct HandleCloser {
    void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using OwnedHandle = std::unique_ptr<void, HandleCloser>;

}  // namespace fencepost::platform
