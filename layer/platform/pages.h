#pragma once

#include <cstddef>

namespace fencepost {

// Frees the whole pages within some heap memory that holds zeroes. They stay readable.
void give_back_pages(void* memory, size_t size);

}  // namespace fencepost
