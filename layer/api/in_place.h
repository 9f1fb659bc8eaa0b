#pragma once

#include <memory>
#include <vector>

#include "platform/compiler.h"

// Assignment and push_back build a struct on the stack and copy it. That stalls the processor, since wide loads must
// wait for the narrow stores before them. These build what `make` returns in its final place.
namespace fencepost {

template <typename T, typename Make>
FENCEPOST_ALWAYS_INLINE inline T& rebuild(T& place, Make make) {
    std::destroy_at(&place);
    return *new (&place) T(make());
}

template <typename T, typename Make>
FENCEPOST_ALWAYS_INLINE inline T& append(std::vector<T>& list, Make make) {
    return rebuild(list.emplace_back(), make);
}

}  // namespace fencepost
