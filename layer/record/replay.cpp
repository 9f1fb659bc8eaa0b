#include "record/replay.h"

#include "platform/compiler.h"
#include "platform/layer_stack.h"
#include "record/launch_replay.h"
#include "record/pass_replay.h"

namespace fencepost {
namespace {

using Kind = Step::Kind;

class Replay {
  public:
    Replay(const Catalog& catalog, const Recording& recording, Summary& summary, Detail detail)
        : builder_(catalog, recording, summary, detail), summary_(summary) {}

    void run(ByteRange stretch) {
        const Recording& recording = builder_.recording;
        const size_t end = std::min<uint64_t>(recording.size(), stretch.end);
        size_t work_end = 0;
        for (size_t offset = 0; offset < end;) {
            const Op& op = recording.op_at(offset);
            const bool is_skipped = offset < stretch.begin;
            builder_.op = &op;
            if (op.kind <= OpKind::EndLabel || !op.continues) builder_.position = offset + shift_;
            offset += op.size;
            if (op.kind > OpKind::EndLabel) work_end = offset;
            switch (op.kind) {
                case OpKind::BindPipeline:
                    launches_.bind_pipeline(op);
                    break;
                case OpKind::BindSet:
                    launches_.bind_set(op.as<BindSetOp>());
                    break;
                case OpKind::BindVertices:
                    launches_.bind_vertices(op.as<BindBufferOp>());
                    break;
                case OpKind::BindIndices:
                    launches_.bind_indices(op.as<BindBufferOp>());
                    break;
                case OpKind::PushConstants:
                    launches_.push_constants(op.as<PushConstantsOp>());
                    break;
                case OpKind::Draw:
                case OpKind::DrawIndexed:
                case OpKind::Dispatch:
                case OpKind::LaunchIndirect:
                    if (is_skipped) break;
                    op.bind_point == BindPoint::Graphics ? launches_.draw(op) : launches_.dispatch(op);
                    break;
                case OpKind::Access:
                case OpKind::AccessByAddress:
                    if (!is_skipped) access(op.as<AccessOp>());
                    break;
                default:
                    if (!follow_state(op) && builder_.detail != Detail::Sample) follow_work(op);
            }
        }
        launches_.finish();
        // Even an empty recording takes a tick, so that it is pending until its batch has been seen to finish.
        summary_.span = std::max<Tick>(work_end + shift_ - 1, 1);
    }

  private:
    // Returns whether the op is dealt with.
    bool follow_state(const Op& op) {
        switch (op.kind) {
            case OpKind::Context:
                builder_.epoch = op.as<ContextOp>().epoch;
                set_context(op.as<ContextOp>().thread, context_.label);
                return true;
            case OpKind::BindShader:
                launches_.bind_shader(op);
                return true;
            case OpKind::PushDescriptor:
                launches_.push_descriptor(op.as<PushOp>());
                return true;
            case OpKind::SetDrawState:
                launches_.set_state(op.as<DrawStateOp>());
                return true;
            case OpKind::SetVertexInput:
                launches_.set_vertex_input(op.as<VertexInputOp>());
                return true;
            case OpKind::SetCondition:
                conditional_ = op.slot != 0;
                launches_.set_condition(conditional_);
                return true;
            case OpKind::SetCapture:
                launches_.set_capture(op.slot != 0);
                return true;
            case OpKind::BindFeedback:
                launches_.bind_feedback(op.as<BindBufferOp>());
                return true;
            case OpKind::BeginRendering:
                launches_.reset_color_locations();
                return false;
            case OpKind::Unknown:
                if (op.as<UnknownOp>().may_bind) launches_.forget_bindings();
                return false;
            case OpKind::Execute:
                shift_ += op.as<ExecuteOp>().span;
                return false;
            default:
                return false;
        }
    }

    void follow_work(const Op& op) {
        switch (op.kind) {
            case OpKind::BeginLabel:
                summary_.labels.push_back({&op.as<LabelOp>(), context_.label});
                return set_context(context_.thread, static_cast<int32_t>(summary_.labels.size() - 1));
            case OpKind::EndLabel:
                return set_context(context_.thread, context_.label >= 0 ? summary_.labels[context_.label].outer : -1);
            case OpKind::Name:
                builder_.name(op.type, op.handle);
                return;
            case OpKind::ClearAttachment:
                builder_.add_step(Kind::UseAttachments, summary_.attachment_uses.size());
                summary_.attachment_uses.push_back(conditional_ ? AttachmentUse{.unknown = true}
                                                                : op.as<ClearAttachmentOp>().use);
                return;
            case OpKind::UnseenWrites:
                return launches_.write_unseen();
            case OpKind::Generated:
                launches_.run_generated();
                break;
            case OpKind::Barrier:
                barrier(op.as<BarrierOp>());
                break;
            case OpKind::Event:
                event(op.as<EventOp>());
                break;
            case OpKind::Queries:
                if (builder_.name(op.type, op.handle) != nullptr)
                    builder_.add_step(Kind::Queries, summary_.uses.size() - 1);
                return;
            case OpKind::Execute:
                builder_.add_step(Kind::Execute);
                break;
            case OpKind::BeginRenderPass:
                passes_.begin_render_pass(op.as<BeginRenderPassOp>());
                break;
            case OpKind::NextSubpass:
                passes_.next_subpass();
                break;
            case OpKind::BeginRendering:
                passes_.begin_rendering(op.as<BeginRenderingOp>());
                break;
            case OpKind::EndPass:
                passes_.end();
                break;
            default:
                builder_.add_step(Kind::Unknown);
        }
        builder_.end_segment();
    }

    void set_context(ThreadId thread, int32_t label) {
        if (thread == context_.thread && label == context_.label) return;
        builder_.close_reads();
        summary_.contexts.push_back(context_ = {builder_.position, thread, label});
    }

    void access(const AccessOp& op) {
        if (op.kind == OpKind::AccessByAddress) {
            Via via{};
            Buffer* buffer = builder_.buffer_at(op.region.span.begin, via);
            if (buffer == nullptr) return;
            access(op, *buffer, op.region, op.region.span.moved_by(-buffer->address), via);
        } else if (is_view(op.type)) {
            auto* view = static_cast<View*>(builder_.name(op.type, op.handle));
            Resource* resource = view != nullptr ? resource_of(*view) : nullptr;
            if (resource == nullptr) return;
            const Region region = op.region.inside(view->region);
            access(op, *resource, region, region.span, Via::Name);
        } else if (auto* resource = static_cast<Resource*>(builder_.find(op.type, op.handle))) {
            access(op, *resource, op.region, op.region.span, Via::Name);
        }
    }

    // `span` stands in for that of `region`.
    void access(const AccessOp& op, Resource& resource, const Region& region, ByteRange span, Via via) {
        span = span.clipped_to(resource.whole.span);
        if (resource.type != Image::kType) return add_access(op, resource, region, span, via);
        Region texels = region.clipped_to(resource.whole);
        static_cast<Image&>(resource).open_edges(texels);
        add_access(op, resource, texels, texels.empty() ? ByteRange{0, 0} : span, via);
    }

    void add_access(const AccessOp& op, Resource& resource, const Region& region, ByteRange span, Via via) {
        if (span.empty()) {
            builder_.add_use(&resource, via);
            return;
        }
        Grade grade = op.grade;
        if (conditional_ && op.access == AccessType::IndirectRead)
            grade.lower_to(Certainty::Possible, Doubt::ConditionalRendering);
        Access& added = builder_.add_access(resource, region, op.access, grade);
        added.region.span = span;
        added.layout = op.layout;
        added.via = via;
    }

    void event(const EventOp& op) {
        if (op.event.pin() != nullptr) {
            builder_.add_use(op.event, Via::Name);
        } else if (op.event) {
            builder_.note_lost(op.event);
        }
        builder_.add_step(Kind::Event);
        summary_.has_events = true;
    }

    Barrier::Kind kind_of(const Resource& resource, const Handover& handover) const {
        using enum Barrier::Kind;
        const auto is_ours = [](uint32_t family) { return family < VK_QUEUE_FAMILY_FOREIGN_EXT; };
        const auto is_outside = [&](uint32_t family) { return !is_ours(family) && family != VK_QUEUE_FAMILY_IGNORED; };
        const uint32_t family = builder_.recording.facts.family;
        if (handover.from_family != handover.to_family) {
            if (is_outside(handover.from_family) || is_outside(handover.to_family)) return External;
            if (is_ours(handover.from_family) && is_ours(handover.to_family))
                return !resource.exclusive              ? External
                       : family == handover.from_family ? Release
                       : family == handover.to_family   ? Acquire
                                                        : External;
        }
        return handover.changes_layout() ? Transition : Ranged;
    }

    void barrier(const BarrierOp& op) {
        if (!last_barrier_ || last_barrier_->masks != op.masks) last_scopes_ = Dependency(op.masks);
        Barrier& barrier = append(summary_.barriers, [&] { return Barrier{last_scopes_, &op}; });
        if (op.starts_group) {
            builder_.add_step(Kind::Barriers, summary_.barriers.size() - 1, 1);
        } else {
            builder_.extend_step(Kind::Barriers, summary_.barriers.size());
            barrier.repeats_stages = last_barrier_ != nullptr &&
                                     last_barrier_->masks.source_stages == op.masks.source_stages &&
                                     last_barrier_->masks.destination_stages == op.masks.destination_stages;
        }
        last_barrier_ = &op;
        if (op.type == ObjectType::None) return;

        barrier.kind = Barrier::Kind::Ranged;
        auto* resource = static_cast<Resource*>(builder_.name(op.type, op.handle));
        if (resource == nullptr) return;
        const auto& ranged = op.as<ResourceBarrierOp>();
        rebuild(barrier.region, [&] { return ranged.region.clipped_to(resource->whole); });
        // The layers of a barrier on a volume can only mean its slices, whose layouts are not followed.
        if (resource->type == Image::kType && static_cast<Image*>(resource)->volume)
            barrier.region.span = resource->whole.span;
        if (barrier.region.empty()) return;
        barrier.resource = resource;
        barrier.kind = kind_of(*resource, ranged.handover);
        if (barrier.kind != Barrier::Kind::Ranged) builder_.note_written(*resource);
    }

    SummaryBuilder builder_;
    Summary& summary_;
    LaunchReplay launches_{builder_};
    PassReplay passes_{builder_};
    Tick shift_ = 1;  // from an offset to a position: executed secondaries take ticks too
    Summary::Context context_;
    bool conditional_ = false;
    const BarrierOp* last_barrier_ = nullptr;
    Dependency last_scopes_;
};

}  // namespace

void replay(const Catalog& catalog, const Recording& recording, Summary& summary, Detail detail, ByteRange stretch) {
    on_layer_stack([&]() FENCEPOST_NOINLINE_LAMBDA { Replay(catalog, recording, summary, detail).run(stretch); });
}

void summarize(const Catalog& catalog, Recording& recording) {
    // Read first, so that a change made meanwhile is looked for at the submit.
    recording.quiet_as_of = catalog.changes.count();
    replay(catalog, recording, recording.summary, Detail::Needed);
    recording.has_ever_deferred |= recording.summary.has_deferred;
}

}  // namespace fencepost
