#pragma once

#include <vector>

#include "order/batch.h"

namespace fencepost {

// Goes through the indexed ops of a batch in submission order, into secondaries too, and can say where each came from.
class Walk {
  public:
    explicit Walk(const Batch& batch) : batch_(batch) {}

    template <typename Visit>
    void each_op(Visit visit) {
        for (size_t next = batch_.finished; next < batch_.executions.size();) through(next, visit);
    }

    // Of the op being visited.
    Point at() const { return at_; }
    Point end_of(const Op& op) const { return {at_.lane, at_.tick - 1 + op.size}; }
    Origin origin(const Op& op);

    // Where any op of an execution came from. Slow, and blind to the labels of an enclosing primary.
    static Origin origin_of(const Batch& batch, const Execution& execution, const Place& place);

  private:
    struct OpenLabel {
        const LabelOp* op;
        Labels made;  // on first need
    };

    void follow_context(const Op& op);

    template <typename Visit>
    void through(size_t& next, Visit& visit) {
        const Execution& execution = batch_.executions[next++];
        const size_t outer_labels = labels_.size();
        execution.recording->for_each_indexed_op([&](const Op& op, const Place& place) {
            execution_ = &execution;
            at_ = execution.at(batch_.lane(), place);
            if (op.kind <= OpKind::EndLabel) return follow_context(op);
            if (op.kind != OpKind::Execute) return visit(op);
            // A secondary that was invalid at the submit has no execution.
            if (next < batch_.executions.size() && batch_.executions[next].base == end_of(op).tick &&
                !batch_.executions[next].primary) {
                const ThreadId thread = thread_;
                through(next, visit);
                thread_ = thread;
            }
        });
        if (labels_.size() > outer_labels) labels_.resize(outer_labels);
    }

    const Batch& batch_;
    const Execution* execution_ = nullptr;
    Point at_;
    ThreadId thread_ = 0;
    std::vector<OpenLabel> labels_;
};

}  // namespace fencepost
