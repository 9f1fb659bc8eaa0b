// The writes of commands that no shader's site accounts for.
#include "record/launch_replay.h"

namespace fencepost {

void LaunchReplay::write_unseen() {
    add_unseen(Route::Address, true);
    add_unseen(Route::Table, true);
}

void LaunchReplay::excuse_unknown_shaders() {
    write_unseen();
    const shaders::Footprint anywhere{Certainty::Possible, Doubt::UnreadShader, false, {}};
    for (uint32_t set = 0; set < kMostSets; ++set) {
        const Bindings* bindings = (current_->changed_sets >> set & 1) != 0 ? bindings_at(set) : nullptr;
        for (size_t i = 0; bindings != nullptr && i < bindings->all.size(); ++i) {
            if (is_writable(bindings->all[i].type))
                touch_binding(set, bindings->all[i], anywhere, 0, shaders::Touch::Write);
        }
    }
}

// What is bound says only what such commands could reach.
void LaunchReplay::run_generated() {
    for (Bound& bound : bound_) {
        current_ = &bound;
        bound.changed_sets = ~0U;
        excuse_unknown_shaders();
    }
    builder_.add_step(Step::Kind::UseAttachments, builder_.summary.attachment_uses.size());
    builder_.summary.attachment_uses.push_back({.unknown = true});
    ++counts_[static_cast<size_t>(Doubt::UnreadShader)];
}

// How many vertices are captured, and after how many earlier ones, is not known.
void LaunchReplay::capture(const Bound& bound) {
    set_capture(false);
    uint32_t written = 0;
    for (const Stage& stage : std::span(bound.stages).first(bound.stage_count)) {
        if (stage.op != nullptr && stage.use != SummaryBuilder::kNoUse) written |= program_of(stage).feedback_buffers;
    }
    Grade grade{Certainty::Likely, Extent::Somewhere, Doubt::OffsetFromMemory};
    if (conditional_) grade.lower_to(Certainty::Possible, Doubt::ConditionalRendering);
    for (const BindBufferOp* bind : feedback_) {
        if (bind == nullptr || (written >> bind->slot & 1) == 0) continue;
        auto* buffer = static_cast<Resource*>(builder_.find(bind->type, bind->handle));
        const Region bytes{.span = buffer != nullptr ? bind->bytes.clipped_to(buffer->whole.span) : ByteRange{0, 0}};
        if (buffer != nullptr && !bytes.empty()) builder_.add_access(*buffer, bytes, AccessType::FeedbackWrite, grade);
    }
}

}  // namespace fencepost
