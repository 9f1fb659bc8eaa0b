#include "benchmarks/frame_ring.h"

#include <algorithm>

namespace fencepost::bench {

using namespace test;

FrameRing::FrameRing(App& app, VkQueue queue, Shape buffers) : app_(app), queue_(queue), buffers_(buffers) {
    for (Slot& slot : slots_) {
        slot.fence = app.fence(true);
        for (uint32_t thread = 0; thread < buffers.threads; ++thread) {
            slot.pools.push_back(app.command_pool(queue, VK_COMMAND_POOL_CREATE_TRANSIENT_BIT));
            while (slot.buffers.size() < buffers.first(thread + 1)) {
                slot.buffers.push_back({VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr,
                                        app.command_buffer({.pool = slot.pools.back()})});
            }
        }
    }
}

void FrameRing::record(uint32_t thread, const Body& body) const {
    const Slot& current = slots_[slot()];
    check(vkResetCommandPool(app_.device, current.pools[thread], 0));
    for (uint32_t index = buffers_.first(thread), end = buffers_.first(thread + 1); index < end; ++index) {
        VkCommandBuffer commands = current.buffers[index].commandBuffer;
        check(app_.begin(commands, {.flags = kOneTime}));
        body(commands, index);
        check(vkEndCommandBuffer(commands));
    }
}

void FrameRing::submit(uint32_t buffers_in_a_call) {
    const Slot& current = slots_[slot()];
    check(app_.reset(current.fence));
    for (uint32_t done = 0; done < buffers_.items;) {
        const VkSubmitInfo2 info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                                 .commandBufferInfoCount = std::min(buffers_in_a_call, buffers_.items - done),
                                 .pCommandBufferInfos = &current.buffers[done]};
        done += info.commandBufferInfoCount;
        check(vkQueueSubmit2(queue_, 1, &info, done == buffers_.items ? current.fence : VK_NULL_HANDLE));
    }
    ++frame_;
    check(app_.wait(slots_[slot()].fence));
}

}  // namespace fencepost::bench
