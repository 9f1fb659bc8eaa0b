#include "driver/system.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/control.h"

namespace fencepost::gpu {

Views map_twice(size_t size) {
    const int file = memfd_create("simulated-gpu-memory", MFD_CLOEXEC);
    const auto view = [&] {
        void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        return address == MAP_FAILED ? std::span<std::byte>() : std::span(static_cast<std::byte*>(address), size);
    };
    const Views views = ftruncate(file, static_cast<off_t>(size)) == 0 ? Views{view(), view()} : Views{};
    close(file);
    return views;
}

void unmap_view(std::span<std::byte> view) { munmap(view.data(), view.size()); }

bool set_accessible(std::span<std::byte> view, bool accessible) {
    return mprotect(view.data(), view.size(), accessible ? PROT_READ | PROT_WRITE : PROT_NONE) == 0;
}

int open_descriptor() { return open("/dev/null", O_RDONLY | O_CLOEXEC); }

void close_descriptor(int descriptor) { close(descriptor); }

}  // namespace fencepost::gpu
