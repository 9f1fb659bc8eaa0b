// A barrier in two halves, so that unrelated work can run between them:
//
//     producer   set   unrelated work   wait   consumer   reset   ...fence...   next set
//
// The wait orders the set before the reset, the reset's stages order it after the wait, and the frame's fence orders
// it before the next set. All three go to one queue, outside any render pass.
#pragma once

#include <utility>

#include "breaks.h"
#include "gpu/barriers.h"

namespace renderer {

class SplitBarrier {
  public:
    SplitBarrier(VkEvent event, Barriers barriers) : event_(event), barriers_(std::move(barriers)) {}

    void set(VkCommandBuffer commands) const {
        if (planted(Break::kEventNeverSet)) return;  // BREAK: an early-out skips the set, but not the wait.
        if (planted(Break::kResetThenSet)) {         // BREAK: nothing makes the set wait for this reset.
            vkCmdResetEvent2(commands, event_, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT);
        }
        const VkDependencyInfo dependency = barriers_.info();
        vkCmdSetEvent2(commands, event_, &dependency);
    }

    // The wait must repeat the set's dependency exactly, which is why both come from one member.
    void wait(VkCommandBuffer commands) const {
        VkDependencyInfo dependency = barriers_.info();
        if (planted(Break::kWaitMismatch)) dependency.imageMemoryBarrierCount = 0;  // BREAK: "the set has done that".
        vkCmdWaitEvents2(commands, 1, &event_, &dependency);
    }

    void reset(VkCommandBuffer commands) const { vkCmdResetEvent2(commands, event_, barriers_.later_stages()); }

  private:
    VkEvent event_;
    Barriers barriers_;
};

}  // namespace renderer
