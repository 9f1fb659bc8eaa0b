#pragma once

#include "frame/frame.h"

namespace renderer {

// For the compute queue: moves the confetti, then lists the flakes in view in one indirect draw.
VkCommandBuffer record_cull_pass(Frame& frame);

// Where the graphics queue reads that draw, and its instances.
constexpr VkPipelineStageFlags2 kConfettiDrawStages =
    VK_PIPELINE_STAGE_2_DRAW_INDIRECT_BIT | VK_PIPELINE_STAGE_2_VERTEX_ATTRIBUTE_INPUT_BIT;

}  // namespace renderer
