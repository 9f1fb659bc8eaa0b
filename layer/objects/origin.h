#pragma once

#include <memory>
#include <string>

#include "objects/object.h"

namespace fencepost {

// A debug label, and those open around it.
struct Label {
    static constexpr uint32_t kDeepest = 32;

    std::shared_ptr<const Label> outer;
    std::string text;
    uint32_t depth = 0;
};
using Labels = std::shared_ptr<const Label>;

// A program that never closes its labels keeps only the outermost ones.
inline Labels with_label(const Labels& outer, std::string_view text) {
    const uint32_t depth = outer ? outer->depth + 1 : 0;
    return depth >= Label::kDeepest ? outer : std::make_shared<const Label>(Label{outer, std::string(text), depth});
}

// Where an operation came from: all that a report says about one side of a hazard.
struct Origin {
    static constexpr uint64_t kUnknownFrame = ~uint64_t{0};

    explicit operator bool() const { return static_cast<bool>(call); }

    CallSite call;
    ThreadId thread = 0;
    uint64_t frame = kUnknownFrame;
    uint64_t submit = 0;  // its turn; 0 for an operation of the host
    Point at;
    Ref<> command_buffer;
    Labels labels;
};

}  // namespace fencepost
