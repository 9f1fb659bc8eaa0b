#include "robustness/allocations.h"

#include <windows.h>

#include <cstdlib>
#include <string_view>

#include "harness/system.h"

namespace {

void* failing_malloc(size_t size) { return allocation_fails() ? nullptr : std::malloc(size); }

}  // namespace

// The layer has an operator new of its own, so its import of malloc is replaced.
void watch_allocations() {
    char* base = reinterpret_cast<char*>(GetModuleHandleW(L"VkLayer_fencepost.dll"));
    const auto* headers =
        reinterpret_cast<IMAGE_NT_HEADERS*>(base + reinterpret_cast<IMAGE_DOS_HEADER*>(base)->e_lfanew);
    const DWORD imports = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    for (auto* library = reinterpret_cast<IMAGE_IMPORT_DESCRIPTOR*>(base + imports); library->Name != 0; ++library) {
        auto* function = reinterpret_cast<void**>(base + library->FirstThunk);
        for (auto* name = reinterpret_cast<ULONGLONG*>(base + library->OriginalFirstThunk); *name != 0;
             ++name, ++function) {
            if (IMAGE_SNAP_BY_ORDINAL(*name) || std::string_view(base + *name + sizeof(WORD)) != "malloc") continue;
            fencepost::test::protect(function, sizeof *function, fencepost::test::Protection::ReadWrite);
            *function = reinterpret_cast<void*>(failing_malloc);
        }
    }
}
