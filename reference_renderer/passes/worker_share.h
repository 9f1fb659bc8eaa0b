#pragma once

#include "frame/frame.h"

namespace renderer {

// Records one worker's run of the task list. It writes only that worker's Share and its part of the mapped slice.
// The runs are submitted in order, so the picture is the same for any number of workers.
void record_share(Frame& frame, uint32_t worker);

}  // namespace renderer
