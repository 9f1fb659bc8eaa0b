#pragma once

#include <array>
#include <vector>

#include "shaders/expressions.h"
#include "shaders/shader.h"

namespace fencepost::shaders {

// A variable with a binding.
struct Resource {
    enum class Kind : uint8_t { Buffer, Image, Other };

    UsedBinding binding;
    Kind kind = Kind::Other;
    bool writable = false;
    uint32_t length = 1;  // in descriptors, or 0 if unsized
};

// Control gets somewhere if `condition` holds and it got to `parent`, which is a lower index. Path 0 is the entry.
struct Path {
    uint32_t parent = 0;
    Value condition = kTrue;
};

// Loop 0 stands for none.
struct Loop {
    uint32_t parent = 0;
    uint32_t entry_path = 0;
    uint32_t repeat_path = 0;  // to the back edge
};

// One load, store or atomic, as one invocation sees it.
struct Access {
    static constexpr uint32_t kAddress = ~0U;
    enum class Shape : uint8_t { Bytes, Texel, Whole };

    uint32_t resource = 0;  // or kAddress
    Touch touch{};
    Shape shape = Shape::Whole;
    Doubt doubt = Doubt::None;  // set if only part of the shape is touched
    Value element = kZero;
    std::array<Value, 3> place{kZero, kZero, kZero};  // the offset or address in [0], or the texel; of 64 bits
    Value level = kZero;
    uint32_t size = 1;
    uint32_t path = 0;
    uint32_t loop = 0;
    bool is_first_iteration = false;  // of the access before it, for use if that one has an unknown condition
};

// Everything that an entry point can access, with calls followed.
struct Trace {
    std::vector<Resource> resources;
    std::vector<Path> paths{1};
    std::vector<Loop> loops{1};
    std::vector<Access> accesses;
    std::array<uint32_t, 3> group_size{};  // 0 if unknown
    bool has_control_barrier = false;
    uint64_t vertex_inputs = 0;
    uint32_t color_outputs = 0;
    uint32_t feedback_buffers = 0;
};

// No value in the result is Carried.
Trace trace_shader(const StageSource& source, Expressions& expressions, Budget& budget);

}  // namespace fencepost::shaders
