#pragma once

#include <cstddef>

// Memory that the application has mapped, and may have protected or unmapped without telling Vulkan.
// Each function makes a system call, which costs about as much as copying 64 KB.
namespace fencepost {

// Whether every byte can be read now. Ask once for a long run of pages, then read it directly. That can still fault if
// another thread protects the memory in between.
bool is_readable(const void* from, size_t size);

// Copies, unless a byte cannot be read: `to` is then undefined. It never faults, whatever other threads do.
bool read_if_accessible(void* to, const void* from, size_t size);

}  // namespace fencepost
