#pragma once

#include <cstdint>

namespace fencepost {

// Whether an access happens. Bound does not mean accessed.
enum class Certainty : uint8_t {
    Never,
    Possible,  // behind a condition that is not known, so it can excuse but never accuse
    Likely,    // if the command does any work
    Certain,
};

// Why an access is not known exactly. The summary counts commands by their gravest, which is the last here.
enum class Doubt : uint8_t {
    None,
    Sampled,            // which texels a sampler reads
    IndexedVertices,    // which vertices the indices name
    Fragments,          // which fragments a draw covers
    IndirectSize,       // the size of the command is in a buffer
    OffsetFromMemory,   // the place in a buffer or image depends on loaded data
    ComplexOffset,      // the place is computed in a way that is not evaluated
    UnknownCondition,   // a branch or loop bound that cannot be evaluated
    EntryFromMemory,    // the index into a descriptor array is not known
    AddressFromMemory,  // a device address is not known
    ConditionalRendering,
    SparseResource,
    UnreadShader,       // the code was not seen, could not be parsed, or took too long
    UnseenDescriptors,  // descriptor buffers, or descriptors that the layer has lost track of
    Count,
};

// What is known of where in its region an access lands.
enum class Extent : uint8_t {
    Exact,      // on every byte
    Somewhere,  // on some of them
    Perhaps,    // the region is only part of what a Somewhere named, or the hull of several
};

struct Grade {
    // One that names no particular memory never accuses, not even in a note.
    static constexpr Grade excuse() { return {Certainty::Possible, Extent::Perhaps, Doubt::None}; }

    bool happens() const { return certainty >= Certainty::Likely; }
    bool is_exact() const { return happens() && extent == Extent::Exact; }
    bool only_excuses() const { return !happens() && (doubt == Doubt::None || doubt >= Doubt::EntryFromMemory); }
    void lower_to(Certainty most, Doubt reason) {
        if (certainty <= most) return;
        certainty = most;
        if (most == Certainty::Possible || doubt == Doubt::None) doubt = reason;
    }

    Certainty certainty = Certainty::Certain;
    Extent extent = Extent::Exact;
    Doubt doubt = Doubt::None;
};

}  // namespace fencepost
