// How a texture gets from the transfer queue to the graphics queue: release, semaphore, acquire.
// Both barriers must name the same range, families and layouts, so they are written side by side.
#pragma once

#include "gpu/barriers.h"

namespace renderer {

class TextureHandover {
  public:
    TextureHandover(const Queue& from, const Queue& to) {
        if (from.family != to.family) families_ = {from.family, to.family};
    }

    // Within one family this is a plain change of layout, and there is nothing to acquire.
    void release(VkCommandBuffer commands, const Image& texture) const {
        Barriers barriers;
        barriers.image(texture.handle(), color_levels(0), kCopyWrite, kBlitRead.layout_only(), families_);
        vkCmdPipelineBarrier2(commands, barriers.info());
    }

    // Where graphics waits for the semaphore. An acquire runs in no stage, so only ALL_COMMANDS holds it back.
    VkPipelineStageFlags2 wait_stages() const {
        return changes_family() ? VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT : kBlitRead.stages;
    }

    void acquire(Barriers& barriers, const Image& texture) const {
        if (!changes_family()) return;
        barriers.image(texture.handle(), color_levels(0), kCopyWrite.layout_only(), kBlitRead, families_);
    }

  private:
    bool changes_family() const { return families_.from != families_.to; }

    FamilyTransfer families_;
};

}  // namespace renderer
