#pragma once

#include <vector>

namespace fencepost {

// Unlike push_back, it lets the compiler build the value in its place. Copying a struct whose fields have just been
// stored stalls the processor.
template <typename T>
[[gnu::always_inline]] inline T& append(std::vector<T>& list, const std::type_identity_t<T>& value) {
    return list.emplace_back() = value;
}

}  // namespace fencepost
