#include "platform/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

namespace fencepost {

void give_back_pages(void* memory, size_t size) {
    static const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const size_t skipped = -reinterpret_cast<uintptr_t>(memory) % page;
    if (size >= skipped + page)
        madvise(static_cast<std::byte*>(memory) + skipped, (size - skipped) / page * page, MADV_DONTNEED);
}

}  // namespace fencepost
