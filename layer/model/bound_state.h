#pragma once

#include <array>

#include "model/descriptors.h"
#include "model/ops.h"

namespace fencepost {

// The pipeline and descriptor sets that are bound at one bind point, while a recording is read through.
struct BoundState {
    static constexpr uint32_t kMostSets = 32;

    static Ref<DescriptorSet> set_of(const BindSetOp& op) { return {op.set, op.handle, op.generation}; }

    void bind_pipeline(const Op& op) {
        pipeline = op.handle;
        changed = bound;
    }
    void bind_set(const BindSetOp& op) {
        if (op.slot >= kMostSets) return;
        const uint32_t bit = 1U << op.slot;
        sets[op.slot] = &op;
        bound = op.set != nullptr ? bound | bit : bound & ~bit;
        changed = (changed | bit) & bound;
    }

    // Visits the sets that shaders have not yet run with, as they are now bound.
    template <typename Visit>
    void take_changed_sets(Visit visit) {
        for (; changed != 0; changed &= changed - 1) visit(*sets[__builtin_ctz(changed)]);
    }

    Handle pipeline;
    std::array<const BindSetOp*, kMostSets> sets;
    uint32_t bound = 0;
    uint32_t changed = 0;
};

using BoundStates = std::array<BoundState, static_cast<size_t>(BindPoint::Count)>;

inline bool runs_shaders(const Op& op) { return op.kind >= OpKind::Draw; }

// Says whether a hash has come by lately. It forgets, so it can only thin out repeats.
class RepeatFilter {
  public:
    bool is_new(uint64_t hash) { return std::exchange(seen_[hash >> (64 - kBits)], hash) != hash; }

    // Makes it forget everything, at no cost.
    uint64_t fresh_seed() { return scramble(++seeds_); }

  private:
    static constexpr int kBits = 12;

    std::array<uint64_t, 1 << kBits> seen_{};
    uint64_t seeds_ = 0;
};

}  // namespace fencepost
