#pragma once

#include "api/api.h"

namespace fencepost {

using Stages = VkPipelineStageFlags2;

// In a scope, stands for the operations that run in no stage, such as layout transitions.
constexpr Stages kAllCommands = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
constexpr Stages kHostStage = VK_PIPELINE_STAGE_2_HOST_BIT;
constexpr Stages kEveryDeviceStage = ~kHostStage;

// The device stages that a mask names, with groups such as ALL_GRAPHICS spelled out.
Stages named_stages(Stages mask);
// What a source mask waits for: its stages and the logically earlier ones.
Stages source_scope(Stages mask);
// What a destination mask holds back: its stages and the logically later ones.
Stages destination_scope(Stages mask);

inline bool waits_for_everything(Stages source_mask) {
    return (source_mask & (kAllCommands | VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT)) != 0;
}
inline bool holds_back_everything(Stages destination_mask) {
    return (destination_mask & (kAllCommands | VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT)) != 0;
}

}  // namespace fencepost
