#include "platform/foreign_memory.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <span>

// The kernel reads the memory as the source of a write. That is an ordinary load whose fault becomes an error, so it
// works on device mappings, which process_vm_readv and MADV_POPULATE_READ refuse. The calls are raw because sanitizers
// would check the source.
namespace fencepost {
namespace {

constexpr uintptr_t kSmallestPage = 4096;
constexpr size_t kPagesPerCall = 64;

// For sandboxes that refuse process_vm_writev. The pipe is not kept, since applications close descriptors wholesale.
bool gather_through_pipe(std::byte* to, std::span<const iovec> pieces) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return false;
    bool whole = true;
    for (const iovec& piece : pieces) {
        for (size_t done = 0; whole && done < piece.iov_len;) {
            const long moved =
                syscall(SYS_write, ends[1], static_cast<const std::byte*>(piece.iov_base) + done, piece.iov_len - done);
            whole = moved > 0 && read(ends[0], to + done, static_cast<size_t>(moved)) == moved;
            done += static_cast<size_t>(moved);
        }
        to += piece.iov_len;
    }
    for (const int end : ends) close(end);
    return whole;
}

bool gather(void* to, size_t size, std::span<const iovec> pieces) {
    const iovec target{to, size};
    const long moved = syscall(SYS_process_vm_writev, getpid(), pieces.data(), pieces.size(), &target, 1UL, 0UL);
    if (moved >= 0 || errno == EFAULT) return static_cast<size_t>(moved) == size;
    return gather_through_pipe(static_cast<std::byte*>(to), pieces);
}

}  // namespace

bool is_readable(const void* from, size_t size) {
    std::array<iovec, kPagesPerCall> probes{};
    std::array<std::byte, kPagesPerCall> unused{};
    auto at = reinterpret_cast<uintptr_t>(from);
    for (const uintptr_t end = at + size; at < end;) {
        size_t count = 0;
        for (; count < probes.size() && at < end; at = (at | (kSmallestPage - 1)) + 1) {
            probes[count++] = {reinterpret_cast<void*>(at), 1};
        }
        if (!gather(unused.data(), count, {probes.data(), count})) return false;
    }
    return true;
}

bool read_if_accessible(void* to, const void* from, size_t size) {
    const iovec whole{const_cast<void*>(from), size};
    return gather(to, size, {&whole, 1});
}

}  // namespace fencepost
