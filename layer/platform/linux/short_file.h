#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace fencepost::platform {

using ShortText = std::array<char, 256>;

// Reads the start of a file, and ends it with a null. Safe in a signal handler.
inline bool read_short_file(const char* path, ShortText& text) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    const ssize_t size = read(descriptor, text.data(), text.size() - 1);
    close(descriptor);
    if (size > 0) text[size] = '\0';
    return size > 0;
}

}  // namespace fencepost::platform
