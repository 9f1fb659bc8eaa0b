#pragma once

#include "record/descriptor_access.h"
#include "record/summary_builder.h"

namespace fencepost {

// Follows what is bound, and works out what each draw and dispatch touches.
class LaunchReplay : shaders::BoundSizes {
  public:
    explicit LaunchReplay(SummaryBuilder& builder) : builder_(builder), is_sample_(builder.detail == Detail::Sample) {}

    void bind_pipeline(const Op& op) {
        Bound& bound = bound_at(op);
        bound.stages[0].op = &op;
        bound.stage_count = 1;
        bound.has_pipeline = true;
        if (is_sample_) return;
        bound.traits = read_stage(bound.stages[0]);
        bound.changed_sets = ~0U;
    }
    void bind_shader(const Op& op);
    void bind_set(const BindSetOp& op) {
        if (op.slot >= kMostSets) return reach(Cap::BoundSets);
        Bound& bound = bound_at(op);
        const uint32_t bit = 1U << op.slot;
        bound.sets[op.slot] = &op;
        bound.bound_sets = op.set != nullptr ? bound.bound_sets | bit : bound.bound_sets & ~bit;
        bound.expanded_sets =
            is_sample_ || builder_.bind(op).expands ? bound.expanded_sets | bit : bound.expanded_sets & ~bit;
        bound.changed_sets |= bit;
        if (op.slot == bound.push_slot) bound.push_slot = kMostSets;
    }
    void bind_vertices(const BindBufferOp& op) {
        if (op.slot >= vertices_.size()) return reach(Cap::VertexInputs);
        const uint64_t bit = uint64_t{1} << op.slot;
        vertices_[op.slot] = &op;
        expanded_buffers_ = expands(op) ? expanded_buffers_ | bit : expanded_buffers_ & ~bit;
    }
    void bind_indices(const BindBufferOp& op) {
        indices_ = &op;
        expanded_buffers_ = expands(op) ? expanded_buffers_ | kIndicesBit : expanded_buffers_ & ~kIndicesBit;
    }
    void push_descriptor(const PushOp& op);
    void push_constants(const PushConstantsOp& op);
    void set_state(const DrawStateOp& op) { dynamic_values_ = (dynamic_values_ & ~op.bits) | op.values; }
    void set_vertex_input(const VertexInputOp& op) { vertex_input_ = &op; }
    void set_condition(bool conditional) { conditional_ = conditional; }
    void reset_color_locations() { dynamic_values_ &= ~draw_state::kRemapsColors; }
    void bind_feedback(const BindBufferOp& op) {
        if (op.slot < feedback_.size()) feedback_[op.slot] = &op;
    }
    void set_capture(bool on) {
        expanded_buffers_ = on ? expanded_buffers_ | kCaptureBit : expanded_buffers_ & ~kCaptureBit;
    }
    void forget_bindings();
    void write_unseen();
    void run_generated();

    // For most draws there is nothing to do but count them.
    void draw(const Op& op) {
        Bound& bound = bound_[0];
        if (is_sample_) read_stages(bound);
        const uint64_t state = (static_state_ & ~dynamic_state_) | (dynamic_values_ & dynamic_state_);
        const uint64_t attachments = state << 8 | bound.traits.color_outputs;
        const bool expands =
            bound.traits.always_expands || (bound.expanded_sets | expanded_buffers_) != 0 || conditional_;
        if (expands) expand(op, bound, (state & draw_state::kDiscards) != 0);
        if (attachments != last_attachments_ || attachments_segment_ != builder_.segment) [[unlikely]] {
            use_attachments(op, state, attachments);
        }
        // Draws that read what they draw to can conflict with each other, so none stands for the next.
        if (expands && std::exchange(reads_feedback_, false)) builder_.end_segment();
        if (expands) return;
        Doubt doubt = bound.traits.doubt;
        if (op.kind == OpKind::LaunchIndirect) {
            if (LaunchSize{op.slot} == LaunchSize::Empty) return;
            doubt = std::max(doubt, Doubt::IndirectSize);
        }
        if (op.kind == OpKind::DrawIndexed && bound.traits.reads_vertices)
            doubt = std::max(doubt, Doubt::IndexedVertices);
        ++counts_[static_cast<size_t>(doubt)];
    }
    void dispatch(const Op& op) {
        if (is_sample_) read_stages(bound_at(op));
        expand(op, bound_at(op), false);
    }
    void finish();

  private:
    static constexpr uint32_t kMostSets = 32;
    static constexpr uint32_t kMostPushed = 64;
    static constexpr uint64_t kIndicesBit = uint64_t{1} << 63;
    static constexpr uint64_t kCaptureBit = uint64_t{1} << 62;  // until a capture's first draw, which stands for all
    static constexpr Program::Traits kUnknownShaders{.always_expands = true, .doubt = Doubt::UnreadShader};

    struct Stage {
        const Op* op;
        uint32_t use;
    };
    // Arrays are valid only where a mask or count says so, which spares a short recording from clearing them.
    struct Bound {
        std::array<Stage, kShaderStages> stages;  // one pipeline, or shader objects by stage
        uint32_t stage_count = 0;
        bool has_pipeline = false;
        bool was_flat = false;  // the last dispatch
        Program::Traits traits = kUnknownShaders;
        std::array<const BindSetOp*, kMostSets> sets;
        uint32_t bound_sets = 0;
        uint32_t expanded_sets = 0;
        uint32_t changed_sets = 0;  // since shaders last ran, in this segment
        uint64_t segment = 0;
        std::array<const PushOp*, kMostPushed> pushed;
        uint64_t pushed_descriptors = 0;
        uint32_t push_slot = kMostSets;
        const Bindings* push_bindings = nullptr;
        uint32_t constant_bytes = 0;
        std::array<std::byte, PushConstantsOp::kMostBytes> constants;
    };

    // How a site with a pushed pointer was last graded.
    struct SiteDoubt {
        const Program::Site* site = nullptr;
        shaders::Launch::Kind launch{};
        Doubt doubt{};
    };

    SiteDoubt& last_doubt_of(const Program::Site& site) {
        return site_doubts_[Handle(&site).value / sizeof(site) % site_doubts_.size()];
    }
    bool repeats_deferred_read(const Program::Site& site);

    Bound& bound_at(const Op& op) { return bound_[static_cast<size_t>(op.bind_point)]; }
    bool expands(const BindBufferOp& op) { return op.handle && (is_sample_ || builder_.bind(op).expands); }
    Program::Traits read_stage(Stage& stage) {
        const SummaryBuilder::Name name = builder_.bind(*stage.op);
        stage.use = name.use;
        auto* pipeline = static_cast<Pipeline*>(builder_.object_of(name));
        if (pipeline == nullptr) return kUnknownShaders;
        if (stage.op->bind_point == BindPoint::Graphics) {
            static_state_ = pipeline->state;
            dynamic_state_ = pipeline->dynamic_state;
        }
        const Program::Traits traits = pipeline->traits;
        return traits.is_read ? traits : program_of(stage).traits;
    }
    void read_stages(Bound& bound);
    const Program& program_of(const Stage& stage);
    void use_attachments(const Op& op, uint64_t state, uint64_t key);

    void expand(const Op& op, Bound& bound, bool discards);
    void read_buffers(const Bound& bound);
    void capture(const Bound& bound);
    void read_bound(const BindBufferOp& bind, const Region& region, AccessType type, Grade grade);
    bool was_used_statically(uint32_t set, const Stage& stage);
    void use_statically(const shaders::UsedBinding& used);
    void excuse_unknown_shaders();
    void touch(const Program::Site& site);
    void touch_address(const Program::Site& site, const shaders::Footprint& footprint);
    void touch_binding(uint32_t set, const Binding& binding, const shaders::Footprint& footprint, uint32_t stage,
                       shaders::Touch touch);
    void note_slot(uint32_t set, const Binding& binding, uint32_t element, const DescriptorAccess& access);
    bool may_defer_read(const Resource& resource, Layout layout) const {
        return may_defer_ && resource.quiet.get().allows_read(layout, builder_.recording.facts.family);
    }
    void add_unseen(Route route, bool writes, AccessType type = AccessType::UnknownWrite);
    Access* add_once(Resource& resource, const Region& region, AccessType type, Grade grade, Layout layout, Via via,
                     bool atomic);

    const Bindings* bindings_at(uint32_t set) const;
    Descriptor descriptor_at(uint32_t set, uint32_t index) const;
    std::optional<std::array<uint64_t, 3>> size_of(uint32_t set, uint32_t binding, uint32_t element) const override;

    SummaryBuilder& builder_;
    const bool is_sample_;
    std::array<Bound, static_cast<size_t>(BindPoint::Count)> bound_;
    std::array<const BindBufferOp*, 32> vertices_;
    const BindBufferOp* indices_ = nullptr;
    std::array<const BindBufferOp*, 4> feedback_{};
    uint64_t expanded_buffers_ = 0;  // a bit for each vertex binding, with kIndicesBit and kCaptureBit
    const VertexInputOp* vertex_input_ = nullptr;
    uint64_t static_state_ = 0;
    uint64_t dynamic_state_ = 0;
    uint64_t dynamic_values_ = 0;
    uint64_t last_attachments_ = 0;
    uint64_t attachments_segment_ = 0;
    bool conditional_ = false;
    std::array<SiteDoubt, 8> site_doubts_;
    std::array<uint32_t, static_cast<size_t>(Doubt::Count)> counts_{};

    // Of the command being expanded.
    Bound* current_ = nullptr;
    shaders::Launch launch_;
    Doubt doubt_{};
    bool may_defer_ = false;
    bool reads_feedback_ = false;
};

}  // namespace fencepost
