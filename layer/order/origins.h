#pragma once

#include "order/schedule.h"

// Where a recorded command came from, for reports. Everything here needs the device lock.
namespace fencepost {

// Cheap, but without the command buffer's own labels.
Origin unlabelled_origin(const Batch& batch, const Execution& execution, Tick position, CallSite call);
Origin origin_in(const Batch& batch, const Execution& execution, Tick position, CallSite call);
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
