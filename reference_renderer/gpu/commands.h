// Command buffers for one thread in one frame. Recording uses the pool, so a pool for each thread needs no lock.
#pragma once

#include <array>

#include "gpu/device.h"

namespace renderer {

class CommandAllocator {
  public:
    CommandAllocator(const Device& device, const Queue& queue, const std::string& owner)
        : device_(device),
          owner_(owner),
          pool_(device.create(
              vkCreateCommandPool, vkDestroyCommandPool, VK_OBJECT_TYPE_COMMAND_POOL,
              {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, VK_COMMAND_POOL_CREATE_TRANSIENT_BIT, queue.family},
              owner)) {}

    // Begins a labelled primary buffer; or, given the attachments of a render pass, a secondary one inside it.
    VkCommandBuffer begin(const char* label, const VkCommandBufferInheritanceRenderingInfo* inside = nullptr) {
        VkCommandBuffer commands =
            next(inside ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY, label);
        const VkCommandBufferInheritanceInfo inheritance{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO, inside};
        VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                      VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
        if (inside) {
            info.flags |= VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
            info.pInheritanceInfo = &inheritance;
        }
        check(vkBeginCommandBuffer(commands, &info), "vkBeginCommandBuffer");
        const VkDebugUtilsLabelEXT label_info = debug_label(label);
        vkCmdBeginDebugUtilsLabelEXT(commands, &label_info);
        return commands;
    }

    VkCommandBuffer end(VkCommandBuffer commands) const {
        vkCmdEndDebugUtilsLabelEXT(commands);
        check(vkEndCommandBuffer(commands), "vkEndCommandBuffer");
        return commands;
    }

    // Call after the frame's fence. One reset of the pool is cheaper than one for each buffer.
    void recycle() {
        if (levels_[0].used + levels_[1].used == 0) return;
        check(vkResetCommandPool(device_.handle(), pool_.get(), 0), "vkResetCommandPool");
        for (Level& level : levels_) level.used = 0;
    }

  private:
    struct Level {
        std::vector<VkCommandBuffer> buffers;
        size_t used = 0;
    };

    VkCommandBuffer next(VkCommandBufferLevel kind, const char* label) {
        Level& level = levels_.at(kind);
        if (level.used == level.buffers.size()) {
            const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_.get(),
                                                   kind, 1};
            check(vkAllocateCommandBuffers(device_.handle(), &info, &level.buffers.emplace_back()),
                  "vkAllocateCommandBuffers");
            device_.set_name(VK_OBJECT_TYPE_COMMAND_BUFFER, level.buffers.back(), owner_ + " " + label);
        }
        return level.buffers[level.used++];
    }

    const Device& device_;
    std::string owner_;
    Owned<VkCommandPool> pool_;
    std::array<Level, 2> levels_;
};

}  // namespace renderer
