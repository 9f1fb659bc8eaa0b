#include "platform/pages.h"

#include <windows.h>

#include <cstdint>

#include "platform/page_faults.h"

namespace fencepost {

void give_back_pages(void* memory, size_t size) {
    using platform::kPageBytes;
    const size_t skipped = (kPageBytes - reinterpret_cast<uintptr_t>(memory) % kPageBytes) % kPageBytes;
    if (size >= skipped + kPageBytes)
        VirtualAlloc(static_cast<std::byte*>(memory) + skipped, (size - skipped) / kPageBytes * kPageBytes, MEM_RESET,
                     PAGE_READWRITE);
}

}  // namespace fencepost
