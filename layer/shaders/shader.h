#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/api.h"
#include "api/grade.h"
#include "api/region.h"
#include "api/stripes.h"

// What a shader touches, worked out from its SPIR-V. Nothing here knows of Vulkan objects, and all of it is
// thread-safe.
namespace fencepost::shaders {

// An atomic load is an AtomicRead; every other atomic is an AtomicWrite.
enum class Touch : uint8_t { Read, Write, AtomicRead, AtomicWrite };

// One draw or dispatch.
struct Launch {
    enum class Kind : uint8_t { Groups, Vertices, IndexedVertices, Indirect };

    Kind kind = Kind::Indirect;
    // Groups in x, y and z; or vertices (indices, if indexed) and instances. No count that is used is 0.
    std::array<uint32_t, 3> first{};
    std::array<uint32_t, 3> count{};
    std::span<const std::byte> push_constants;  // from offset 0; what lies beyond is unknown
};

// Answers a shader's questions about the size of what is bound.
class BoundSizes {
  public:
    virtual ~BoundSizes() = default;
    // Bytes of a buffer in [0]; texels of a texel buffer in [0]; or the width, height, and depth or layers of an image
    // view's first level.
    virtual std::optional<std::array<uint64_t, 3>> size_of(uint32_t set, uint32_t binding, uint32_t element) const = 0;
};

// What one site touches in one launch, over all its invocations. It always contains what is really touched.
struct Footprint {
    Certainty certainty = Certainty::Never;
    Doubt doubt = Doubt::None;  // the main reason, unless it is both certain and exact
    // Every byte or texel named here is touched. Otherwise some are, at an unknown place among them.
    bool exact = false;
    // Of a descriptor array. With a certainty above Possible, each of them is touched.
    Interval<uint32_t> elements{0, 1};
    // Of a buffer, from the start of its descriptor's range. Through an address, the addresses themselves: `begin` is
    // then inside the buffer, or 0 if the address is unknown. An unknown end is ByteRange::kMost.
    ByteRange bytes;
    Stripes stripes;
    // Through an address: bytes of the same buffer before `begin` may be touched too. Never set if exact.
    bool reaches_back = false;
    // Texels of an image view or texel buffer; z is the depth or the layer. If exact, they are of its first level.
    Interval<uint32_t> x;
    Interval<uint32_t> y;
    Interval<uint32_t> z;
};

// Loads or stores of one kind through one binding or one address. Neighbouring ones are merged.
struct Site {
    static constexpr uint32_t kAddress = ~0U;
    static constexpr uint32_t kNoPointer = ~0U;

    uint32_t set = 0;  // or kAddress
    uint32_t binding = 0;
    Touch touch{};
    // A read of bytes that the invocation has itself stored before, which needs nothing of the earlier contents.
    bool reads_own_write = false;
    // Set if the footprint is the same in every direct launch. Otherwise it takes Shader::evaluate.
    std::optional<Footprint> fixed;
    // Where its address lies in the push constants, if it needs none of the others.
    uint32_t pointer_offset = kNoPointer;
};

// A binding that the entry point uses statically, in the specification's sense, even if only to ask for a size.
struct UsedBinding {
    uint32_t set = 0;
    uint32_t binding = 0;
    bool is_array = false;
    uint32_t length = ~0U;  // in descriptors, as declared
};

// One entry point, with its specialization constants applied.
class Shader {
  public:
    virtual ~Shader() = default;

    // For a site with no fixed footprint. It allocates nothing and needs little stack.
    virtual Footprint evaluate(size_t site, const Launch& launch, const BoundSizes& sizes) const = 0;

    bool known = false;  // false if the code could not be read; the lists are then empty
    VkShaderStageFlagBits stage{};
    bool has_control_barrier = false;
    bool uses_group_z = false;
    uint64_t vertex_inputs = 0;         // a bit for each location that is read
    uint32_t color_outputs = 0;         // a bit for each location that a fragment shader writes
    uint32_t feedback_buffers = 0;      // a bit for each transform feedback buffer that captures an output
    std::vector<UsedBinding> bindings;  // by set, then binding
    std::vector<Site> sites;            // in program order
};

// A copy of a SPIR-V module.
class Code {
  public:
    explicit Code(std::span<const uint32_t> spirv) : words(spirv.begin(), spirv.end()) {}

    const std::vector<uint32_t> words;
};

// What a pipeline says of one stage. Making one only copies.
struct StageSource {
    struct Constant {
        uint32_t id = 0;
        uint64_t bits = 0;
    };

    std::shared_ptr<const Code> code;  // null if the layer has not seen it
    std::string entry_point;
    VkShaderStageFlagBits stage{};
    std::vector<Constant> constants;
    bool is_flat = false;  // it is read only for dispatches in which every group's z is 0
};

// Never null. Equal sources share one result for as long as anyone holds it; the result does not hold the code.
// Slow on first sight and deep in stack, so the caller holds no lock and is on a stack of the layer's own.
std::shared_ptr<const Shader> reduce(const StageSource& source);

}  // namespace fencepost::shaders
