#include "robustness/allocations.h"

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

namespace {

bool is_in_the_layer(void* address) {
    Dl_info module{};
    return dladdr(address, &module) != 0 && std::strstr(module.dli_fname, "VkLayer_fencepost") != nullptr;
}

}  // namespace

// The layer binds to the program's operator new.
void watch_allocations() {}

void* operator new(size_t size) {
    const bool fails =
        allocations_until_failure > 0 && is_in_the_layer(__builtin_return_address(0)) && allocation_fails();
    void* memory = fails ? nullptr : std::malloc(size);
    if (memory == nullptr) throw std::bad_alloc();
    return memory;
}
void* operator new(size_t size, const std::nothrow_t&) noexcept { return std::malloc(size); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
