#include "platform/foreign_memory.h"

#include <cstdint>
#include <cstring>

#include "platform/compiler.h"
#include "platform/windows/system.h"

// The system is asked first, since a debugger and the application's vectored handlers would see a fault even if it is
// caught here. ReadProcessMemory refuses some device mappings.
namespace fencepost {
namespace {

// Wine says that memory is free if the host's driver has allocated it.
const bool kFreeMayBeMapped = platform::runs_under_wine();

// Clang catches only the faults of a function that it calls.
FENCEPOST_NOINLINE void copy_bytes(void* to, const void* from, size_t size) { std::memcpy(to, from, size); }

bool try_to_copy(void* to, const void* from, size_t size) {
    void (*volatile copy)(void*, const void*, size_t) = copy_bytes;
    __try {
        copy(to, from, size);
        return true;
    } __except (EXCEPTION_EXECUTE_HANDLER) {
        return false;
    }
}

}  // namespace

bool is_readable(const void* from, size_t size) {
    constexpr DWORD kUnreadable = PAGE_NOACCESS | PAGE_GUARD | PAGE_EXECUTE;
    auto at = reinterpret_cast<uintptr_t>(from);
    for (const uintptr_t end = at + size; at < end;) {
        MEMORY_BASIC_INFORMATION region{};
        if (VirtualQuery(reinterpret_cast<void*>(at), &region, sizeof region) == 0) return false;
        const uintptr_t region_end = reinterpret_cast<uintptr_t>(region.BaseAddress) + region.RegionSize;
        if (region.State == MEM_FREE && kFreeMayBeMapped) {
            for (char unused = 0; at < end && at < region_end; at = (at | 0xFFF) + 1) {
                if (!try_to_copy(&unused, reinterpret_cast<void*>(at), 1)) return false;
            }
        } else if (region.State != MEM_COMMIT || (region.Protect & kUnreadable) != 0) {
            return false;
        }
        at = region_end;
    }
    return true;
}

bool read_if_accessible(void* to, const void* from, size_t size) {
    return is_readable(from, size) && try_to_copy(to, from, size);
}

}  // namespace fencepost
