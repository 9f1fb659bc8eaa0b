#pragma once

#include "gpu/commands.h"
#include "passes/texture_handover.h"

namespace renderer {

// A texture on its way to the GPU. It travels with all that its copy uses, and the frame that adopts it frees those
// after its own fence. So the upload thread never has to wait for the GPU.
struct Upload {
    uint32_t material;
    uint64_t ticket;  // The value of the upload timeline once the copy is done.
    std::shared_ptr<const Image> texture;
    TextureHandover handover;
    CommandAllocator commands;
    std::unique_ptr<Buffer> staging;
};

}  // namespace renderer
