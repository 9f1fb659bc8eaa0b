#include "driver/system.h"

#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include "driver/control.h"

namespace fencepost::gpu {

Views map_twice(size_t size) {
    HANDLE section = CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, static_cast<DWORD>(size >> 32),
                                        static_cast<DWORD>(size), nullptr);
    if (section == nullptr) return {};
    const auto view = [&] {
        void* address = MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, size);
        return std::span(static_cast<std::byte*>(address), address != nullptr ? size : 0);
    };
    const Views views{view(), view()};
    CloseHandle(section);
    return views;
}

void unmap_view(std::span<std::byte> view) { UnmapViewOfFile(view.data()); }

bool set_accessible(std::span<std::byte> view, bool accessible) {
    DWORD before = 0;
    return VirtualProtect(view.data(), view.size(), accessible ? PAGE_READWRITE : PAGE_NOACCESS, &before) != 0;
}

int open_descriptor() { return _open("NUL", _O_RDONLY | _O_NOINHERIT); }

void close_descriptor(int descriptor) { _close(descriptor); }

}  // namespace fencepost::gpu
