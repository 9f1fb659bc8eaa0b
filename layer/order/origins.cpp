#include "order/origins.h"

namespace fencepost {
namespace {

const Labels& labels_inside(const Labels& outermost, const Summary& summary, int32_t index) {
    std::array<int32_t, Label::kDeepest> open{};
    size_t depth = 0;
    // Of labels that are never closed, the latest are kept.
    for (; index >= 0 && depth < open.size(); index = summary.labels[index].outer) open[depth++] = index;
    const Labels* labels = &outermost;
    while (depth-- > 0) {
        const Summary::OpenLabel& label = summary.labels[open[depth]];
        if (!label.made || label.made_inside != labels->get()) label.made = with_label(*labels, label.op->text());
        label.made_inside = labels->get();
        labels = &label.made;
    }
    return *labels;
}

}  // namespace

const Summary::Context& context_at(const Summary& summary, Tick position) {
    static constexpr Summary::Context kNone;
    const auto after = std::ranges::upper_bound(summary.contexts, position, {}, &Summary::Context::position);
    return after != summary.contexts.begin() ? *std::prev(after) : kNone;
}

const Labels& labels_at(const Batch& batch, const Execution& execution, Tick position) {
    const Execution* parent = execution.is_primary() ? nullptr : &batch.executions[execution.parent];
    const Labels& outer =
        parent != nullptr ? labels_at(batch, *parent, execution.base - parent->base) : batch.origin.labels;
    const Summary& summary = execution.recording->summary;
    return summary.labels.empty() ? outer : labels_inside(outer, summary, context_at(summary, position).label);
}

const Execution* execution_at(const Batch& batch, Tick tick) {
    const auto unfinished = std::span(batch.executions).subspan(batch.finished);
    const auto after = std::ranges::lower_bound(unfinished, tick, {}, &Execution::base);
    const Execution* execution = after != unfinished.begin() ? &*std::prev(after) : nullptr;
    while (execution != nullptr && tick > execution->base + execution->recording->summary.span)
        execution = execution->is_primary() ? nullptr : &batch.executions[execution->parent];
    return execution;
}

Origin origin_at(const Schedule& schedule, Point point, CallSite call) {
    const Batch* batch = schedule.find(point);
    if (batch == nullptr) return {.call = call};
    const Execution* execution = execution_at(*batch, point.tick);
    return execution != nullptr ? origin_in(*batch, *execution, point.tick - execution->base, call) : batch->origin;
}

}  // namespace fencepost
