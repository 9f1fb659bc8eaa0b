#include "order/walk.h"

namespace fencepost {

void Walk::follow_context(const Op& op) {
    if (op.kind == OpKind::Context) thread_ = op.as<ContextOp>().thread;
    if (op.kind == OpKind::BeginLabel) labels_.push_back({&op.as<LabelOp>()});
    if (op.kind == OpKind::EndLabel && !labels_.empty()) labels_.pop_back();
}

Origin Walk::origin(const Op& op) {
    const Labels* labels = &batch_.origin.labels;
    for (OpenLabel& open : labels_) {
        if (!open.made) open.made = with_label(*labels, open.op->text());
        labels = &open.made;
    }
    const Origin& submit = batch_.origin;
    return {op.call, thread_, submit.frame, submit.submit, at_, execution_->recording->facts.command_buffer, *labels};
}

Origin Walk::origin_of(const Batch& batch, const Execution& execution, const Place& place) {
    Walk walk(batch);
    walk.execution_ = &execution;
    walk.at_ = execution.at(batch.lane(), place);
    const Recording& recording = *execution.recording;
    for (const size_t offset : recording.indexed_offsets()) {
        if (offset >= recording.offset_of(*place.op)) break;
        walk.follow_context(recording.op_at(offset));
    }
    return walk.origin(*place.op);
}

}  // namespace fencepost
