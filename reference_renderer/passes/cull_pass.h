#pragma once

#include "frame/frame.h"

namespace renderer {

struct CullCommands {
    VkCommandBuffer commands;
    std::optional<SplitBarrier> leaked;  // BREAK: only event-across-queues lets one of its events out.
};

// For the compute queue: fills the frame's indirect draws with the objects that the light and the camera can see.
CullCommands record_cull_pass(Frame& frame);

}  // namespace renderer
