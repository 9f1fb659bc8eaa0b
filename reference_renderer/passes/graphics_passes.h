#pragma once

#include "frame/frame.h"

namespace renderer {

// Records all that goes between the workers' command buffers, and lists the whole frame in the batch, in order.
// Call it once the workers have finished. The picture is copied to the screen if there is one.
void record_graphics_passes(Frame& frame, const ColorLevel* screen, Batch& batch);

}  // namespace renderer
