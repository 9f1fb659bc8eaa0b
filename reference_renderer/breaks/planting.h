// A bug is planted from outside the renderer. It puts a function of its own into one of the pointers of
// gpu/functions.h, or into the main loop, and knows its objects by their debug names.
#pragma once

#include <string_view>

#include "breaks/breaks.h"

namespace renderer::breaks {

enum Needs : uint8_t { kAnyDevice, kTwoWorkers, kComputeQueue, kTransferFamily, kHeadless };
enum Risk : uint8_t { kSparesGpu, kEndangersGpu };

struct Break {
    const char* name;
    const char* rule;
    Needs needs;
    Risk risk;
    void (*replace_functions)();  // May be null.
    DrawFrame draw = draw_frame;
};

std::vector<Break> barrier_breaks();
std::vector<Break> event_breaks();
std::vector<Break> host_breaks();
std::vector<Break> queue_breaks();

// The functions as they were before the bug was planted.
struct Functions {
#define RENDERER_KEEP(name) PFN_##name name = renderer::name;
    RENDERER_DEVICE_FUNCTIONS(RENDERER_KEEP)
    RENDERER_INSTANCE_FUNCTIONS(RENDERER_KEEP)
#undef RENDERER_KEEP
};
inline Functions vulkan;
inline const Device* planted_device = nullptr;

std::string name_of(const void* object);

// Whether the object's name has this in it.
inline bool is(const void* object, std::string_view part) { return name_of(object).find(part) != std::string::npos; }

// A copy that a bug can change.
struct Dependency {
    explicit Dependency(const VkDependencyInfo& original)
        : buffers(original.pBufferMemoryBarriers, original.pBufferMemoryBarriers + original.bufferMemoryBarrierCount),
          images(original.pImageMemoryBarriers, original.pImageMemoryBarriers + original.imageMemoryBarrierCount),
          info_(original) {}

    const VkDependencyInfo* info() {
        info_.bufferMemoryBarrierCount = count_of(buffers);
        info_.pBufferMemoryBarriers = buffers.data();
        info_.imageMemoryBarrierCount = count_of(images);
        info_.pImageMemoryBarriers = images.data();
        return &info_;
    }

    bool empty() const { return buffers.empty() && images.empty(); }

    std::vector<VkBufferMemoryBarrier2> buffers;
    std::vector<VkImageMemoryBarrier2> images;

  private:
    VkDependencyInfo info_;
};

}  // namespace renderer::breaks
