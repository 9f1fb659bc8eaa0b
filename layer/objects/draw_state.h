#pragma once

#include <cstdint>

namespace fencepost {

// The fixed-function state that decides what a draw does to its attachments, as bits. It comes from the pipeline, or
// from vkCmdSet commands where the pipeline leaves it dynamic.
namespace draw_state {

constexpr uint32_t kColorSlots = 8;
constexpr uint64_t kEachSlot = (1U << kColorSlots) - 1;

// Each of these four is followed by the same bit of the other colour slots.
constexpr uint64_t kColorMask = 1ULL << 0;  // some component is written
constexpr uint64_t kColorEnabled = 1ULL << 8;
constexpr uint64_t kBlends = 1ULL << 16;      // with what is already there, which shows in the result
constexpr uint64_t kBlendReads = 1ULL << 44;  // whether it shows or not
constexpr uint64_t kDepthTest = 1ULL << 24;
constexpr uint64_t kDepthWrite = 1ULL << 25;
constexpr uint64_t kDepthCompares = 1ULL << 26;  // the operation is neither ALWAYS nor NEVER
constexpr uint64_t kStencilTest = 1ULL << 27;
// Each of these two is followed by the same bit of back faces.
constexpr uint64_t kStencilChanges = 1ULL << 28;  // some operation is not KEEP
constexpr uint64_t kStencilMask = 1ULL << 30;     // the write mask is not zero
constexpr uint64_t kDiscards = 1ULL << 32;
constexpr uint64_t kRemapsColors = 1ULL << 35;  // an output's location need not be its slot
// A fragment or a constant can make the blend leave nothing of what was there. The other colour slots follow.
constexpr uint64_t kMayCover = 1ULL << 36;
// These two are only ever named as dynamic.
constexpr uint64_t kVertexStrides = 1ULL << 33;
constexpr uint64_t kVertexInput = 1ULL << 34;

}  // namespace draw_state

// What a draw does to the attachments of its subpass.
struct AttachmentUse {
    static AttachmentUse of_draw(uint64_t state, uint32_t color_outputs) {
        using namespace draw_state;
        if ((state & kDiscards) != 0) return {};
        if ((state & kRemapsColors) != 0) return {.unknown = true};
        const auto has = [&](uint64_t bits) { return (state & bits) == bits; };
        const auto colors = static_cast<uint8_t>(state / kColorMask & state / kColorEnabled & color_outputs);
        const bool changes_stencil = (state / kStencilChanges & state / kStencilMask & 3) != 0;
        return {.colors = colors,
                .read = static_cast<uint8_t>(colors & state / kBlendReads),
                .blended = static_cast<uint8_t>(colors & state / kBlends),
                .may_cover = static_cast<uint8_t>(colors & state / kMayCover),
                .tests_depth = has(kDepthTest),
                .compares_depth = has(kDepthTest | kDepthCompares),
                .writes_depth = has(kDepthTest | kDepthWrite),
                .tests_stencil = has(kStencilTest),
                .writes_stencil = has(kStencilTest) && changes_stencil};
    }

    bool operator==(const AttachmentUse&) const = default;

    uint8_t colors = 0;  // a bit for each slot that is written
    uint8_t read = 0;
    uint8_t blended = 0;
    uint8_t may_cover = 0;
    bool tests_depth = false;
    bool compares_depth = false;
    bool writes_depth = false;
    bool tests_stencil = false;
    bool writes_stencil = false;
    bool unknown = false;  // it may do anything
};

}  // namespace fencepost
