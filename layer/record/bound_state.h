#pragma once

#include <array>

#include "objects/descriptors.h"
#include "record/ops.h"

namespace fencepost {

// The pipeline and descriptor sets that are bound at one bind point, while a recording is read through.
struct BoundState {
    static constexpr uint32_t kMostSets = 32;
    static constexpr uint32_t kMostPushedBindings = 32;

    static Ref<DescriptorSet> set_of(const BindSetOp& op) { return {op.set, op.handle, op.generation}; }

    void bind_pipeline(const Op& op) {
        pipeline = op.handle;
        changed = bound;
        pushes_changed = pushed_bindings != 0;
    }
    void bind_set(const BindSetOp& op) {
        if (op.slot >= kMostSets) return;
        const uint32_t bit = 1U << op.slot;
        sets[op.slot] = &op;
        if (op.slot == push_slot) pushed_bindings = 0;
        bound = op.set != nullptr ? bound | bit : bound & ~bit;
        changed = (changed | bit) & bound;
    }

    void push(const PushOp& op) {
        if (op.slot >= kMostSets) return;
        bound &= ~(1U << op.slot);
        changed &= bound;
        if (std::exchange(push_slot, op.slot) != op.slot) pushed_bindings = 0;
        if (op.binding >= kMostPushedBindings) return;
        pushed[op.binding] = &op;
        pushed_bindings |= 1U << op.binding;
        pushes_changed = true;
    }

    void follow(const Op& op) {
        if (op.kind == OpKind::BindPipeline) bind_pipeline(op);
        if (op.kind == OpKind::BindSet) bind_set(op.as<BindSetOp>());
        if (op.kind == OpKind::PushDescriptor) push(op.as<PushOp>());
    }

    // Null if nothing known has been pushed there.
    const PushOp* pushed_at(uint32_t slot, uint32_t binding) const {
        return slot == push_slot && binding < kMostPushedBindings && (pushed_bindings >> binding & 1) != 0
                   ? pushed[binding]
                   : nullptr;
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

    std::array<const PushOp*, kMostPushedBindings> pushed;
    uint32_t push_slot = 0;
    uint32_t pushed_bindings = 0;
    bool pushes_changed = false;
};

using BoundStates = std::array<BoundState, static_cast<size_t>(BindPoint::Count)>;

inline bool runs_shaders(const Op& op) { return op.kind >= OpKind::Draw; }

}  // namespace fencepost
