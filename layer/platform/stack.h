#pragma once

#include <cstdint>
#include <vector>

namespace fencepost {

// Return addresses of the calling thread, innermost first, from the frame that returns to `site` outwards.
std::vector<uintptr_t> stack_from(uintptr_t site);

// The code of the loader and of the layers between the application and this one.
class CallersAbove {
  public:
    // Looks at the calling thread's stack, which must be inside vkCreateDevice.
    static CallersAbove discover();

    bool include_a_layer() const { return include_a_layer_; }

    // `site` itself if it is in the application, otherwise the first return address outside the loader and layers.
    uintptr_t application_site(uintptr_t site) const;

  private:
    struct Range {
        uintptr_t begin;
        uintptr_t end;
    };
    bool contain(uintptr_t address) const;

    std::vector<Range> code_;
    bool include_a_layer_ = false;
};

}  // namespace fencepost
