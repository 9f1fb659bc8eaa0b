#pragma once

#include "order/stage_order.h"
#include "record/summary.h"

namespace fencepost {

// The render pass that a lane is in, and what its subpass dependencies do to the lane's order.
class PassOrder {
  public:
    // `description` is null for dynamic rendering.
    void begin(StageOrder& order, const PassDescription* description, Tick tick);
    void begin_subpass(StageOrder& order, uint32_t index, Tick tick);
    void end_subpass(StageOrder& order, uint32_t index, Tick tick);
    void end(StageOrder& order);
    // For a pass that its batch leaves open.
    void abandon(StageOrder& order) {
        description_ = nullptr;
        end(order);
    }

    // 0 outside a pass.
    Tick start() const { return start_; }
    const PassDescription* description() const { return description_; }

    // Lists the first halves that a transition follows, and gives the union of the second halves that follow it.
    Half scopes_of(const StageOrder& order, const PassTransition& transition, std::vector<FirstScope>& firsts) const;

    std::span<const Target> targets;

  private:
    struct Subpass {
        Tick start = 0;
        Tick end = 0;
        std::vector<Guarantee> guarantees;  // at its end, if a dependency starts there
    };

    FirstScope first_scope(const StageOrder& order, uint32_t from, const Half& source) const;

    const PassDescription* description_ = nullptr;
    Tick start_ = 0;
    std::vector<Subpass> subpasses_;
};

// The dependencies that a render pass has without saying so, around a transition that no other covers.
BarrierMasks implied_dependency(bool into_pass);

}  // namespace fencepost
