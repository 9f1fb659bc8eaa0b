#pragma once

#include "frame/frame.h"

namespace renderer {

struct CullCommands {
    VkCommandBuffer commands;
    std::optional<SplitBarrier> leaked;  // BREAK: only event-across-queues lets the event out.
};

// For the compute queue: moves the confetti, then lists the flakes in view in one indirect draw.
CullCommands record_cull_pass(Frame& frame);

}  // namespace renderer
