#pragma once

#include <cstddef>
#include <span>

// What the simulated GPU needs from the operating system.
namespace fencepost::gpu {

struct Views {
    std::span<std::byte> device;
    std::span<std::byte> host;
};

// The same new pages twice. A view that cannot be had is empty.
Views map_twice(size_t size);
void unmap_view(std::span<std::byte> view);
bool set_accessible(std::span<std::byte> view, bool accessible);

// One that leads nowhere, or -1.
int open_descriptor();

}  // namespace fencepost::gpu
