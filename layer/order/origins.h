#pragma once

#include "order/schedule.h"
#include "platform/compiler.h"

// Where a recorded command came from, for reports. Everything here needs the device lock.
namespace fencepost {

const Summary::Context& context_at(const Summary& summary, Tick position);
const Labels& labels_at(const Batch& batch, const Execution& execution, Tick position);

// Cheap, but without the command buffer's own labels.
FENCEPOST_ALWAYS_INLINE inline Origin unlabelled_origin(const Batch& batch, const Execution& execution, Tick position,
                                                        CallSite call) {
    const Recording& recording = *execution.recording;
    const auto& contexts = recording.summary.contexts;
    return {call,
            contexts.size() == 1 ? contexts.front().thread : context_at(recording.summary, position).thread,
            batch.origin.frame,
            batch.origin.submit,
            {batch.lane(), execution.base + position},
            recording.facts.command_buffer,
            nullptr};
}

FENCEPOST_ALWAYS_INLINE inline Origin origin_in(const Batch& batch, const Execution& execution, Tick position,
                                                CallSite call) {
    Origin origin = unlabelled_origin(batch, execution, position, call);
    if (const Labels& labels = labels_at(batch, execution, position)) origin.labels = labels;
    return origin;
}

// Null if no unfinished command buffer of the batch is there.
const Execution* execution_at(const Batch& batch, Tick tick);

// For any point that the host has not seen finish. If no command is there, it is that of the batch.
Origin origin_at(const Schedule& schedule, Point point, CallSite call);

// Visits the steps of a batch in submission order, into secondaries too, as (execution, step).
template <typename Visit>
void for_each_step(const Batch& batch, Visit visit) {
    size_t next = batch.finished;
    const auto through = [&](const auto& self) -> void {
        const size_t index = next++;
        const Execution& execution = batch.executions[index];
        for (const Step& step : execution.recording->summary.steps) {
            visit(execution, step);
            // A secondary that was invalid at the submit has no execution.
            if (step.kind == Step::Kind::Execute && next < batch.executions.size() &&
                batch.executions[next].parent == index && batch.executions[next].base == execution.end_of(step))
                self(self);
        }
    };
    while (next < batch.executions.size()) through(through);
}

}  // namespace fencepost
