// How a texture gets from the transfer queue to the graphics queue: release, semaphore, acquire.
// Both barriers must name the same range, families and layouts, so they are written side by side.
#pragma once

#include "breaks.h"
#include "gpu/barriers.h"

namespace renderer {

class TextureHandover {
  public:
    TextureHandover(const Queue& from, const Queue& to) {
        if (planted(Break::kNoOwnershipTransfer)) return;  // BREAK: a semaphore orders, but hands nothing over.
        if (from.family != to.family) families_ = {from.family, to.family};
    }

    void release(VkCommandBuffer commands, const Image& texture) const {
        if (planted(Break::kNoRelease)) return;  // BREAK: half of a transfer.
        if (families_.from == families_.to) return;
        // The release has no later side; the semaphore takes over from it.
        Barriers()
            .image(texture.handle(), color_levels(0), kTransferWrite, {.layout = kTransferRead.layout}, families_)
            .record(commands);
    }

    // Within one family this is a plain change of layout. Either way it chains onto the semaphore wait, which must use
    // ALL_COMMANDS because a transfer of ownership runs in no particular stage.
    void acquire(Barriers& barriers, const Image& texture) const {
        const Use arrived{VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, VK_ACCESS_2_NONE, kTransferWrite.layout};
        barriers.image(texture.handle(), color_levels(0), arrived, kTransferRead, families_);
    }

  private:
    FamilyTransfer families_;
};

}  // namespace renderer
