// A barrier in two halves, so that unrelated work can run between them:
//
//     producer   set   unrelated work   wait   consumer   reset   ...fence...   next set
//
// The wait orders the set before the reset, the reset's stages order it after the wait, and the frame's fence orders
// it before the next set. All three go to one queue, outside any render pass.
#pragma once

#include <utility>

#include "gpu/barriers.h"

namespace renderer {

class SplitBarrier {
  public:
    SplitBarrier(VkEvent event, Barriers barriers) : event_(event), barriers_(std::move(barriers)) {}

    void set(VkCommandBuffer commands) { vkCmdSetEvent2(commands, event_, barriers_.info()); }

    // The wait must repeat the set's dependency exactly, which is why both come from one member.
    void wait(VkCommandBuffer commands) { vkCmdWaitEvents2(commands, 1, &event_, barriers_.info()); }

    void reset(VkCommandBuffer commands) const { vkCmdResetEvent2(commands, event_, barriers_.later_stages()); }

  private:
    VkEvent event_;
    Barriers barriers_;
};

}  // namespace renderer
