// The bugs that --break plants. They are all in this folder, and of the rest only main.cpp knows of it.
#pragma once

#include "renderer.h"

namespace renderer {

// One turn of the main loop.
using DrawFrame = void (*)(Renderer& renderer, VkExtent2D size, const Buffer* readback);

inline void draw_frame(Renderer& renderer, VkExtent2D size, const Buffer* readback) { renderer.draw(size, readback); }

void list_breaks();

// Plants the bug that the options name, and gives the main loop's turn. Call before the renderer is made.
// Throws if the name is unknown, or the bug cannot show or is unsafe on this device.
DrawFrame plant_break(const Device& device, const Options& options);

}  // namespace renderer
