#pragma once

#include <cstdint>
#include <vector>

namespace fencepost {

// Return addresses of the calling thread, innermost first, from the frame that returns to `site` outwards.
std::vector<uintptr_t> stack_from(uintptr_t site);

struct CodeRange {
    bool covers(uintptr_t address) const { return address - begin < size; }

    uintptr_t begin = 0;
    uintptr_t size = 0;
};

// The code of the loader and of the layers between the application and this one.
class CallersAbove {
  public:
    // Looks at the calling thread's stack, which must be inside vkCreateDevice.
    static CallersAbove discover();

    bool contain(uintptr_t address) const {
        for (const CodeRange& range : code_) {
            if (range.covers(address)) return true;
        }
        return false;
    }

    // Covers every layer, the loader if calls return into it, and whatever lies between them. It may be empty.
    CodeRange around_layers() const { return around_layers_; }

  private:
    std::vector<CodeRange> code_;
    CodeRange around_layers_;
};

}  // namespace fencepost
