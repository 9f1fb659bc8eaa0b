// The calls that frames make go through pointers from vkGetDeviceProcAddr, which skip the loader's trampolines.
// Each pointer hides the loader's function of the same name, so the code that calls it is plain Vulkan.
#pragma once

#include <vulkan/vulkan.h>

#define RENDERER_DEVICE_FUNCTIONS(EACH) \
    EACH(vkAllocateCommandBuffers)      \
    EACH(vkBeginCommandBuffer)          \
    EACH(vkCmdBeginRendering)           \
    EACH(vkCmdBindDescriptorSets)       \
    EACH(vkCmdBindIndexBuffer)          \
    EACH(vkCmdBindPipeline)             \
    EACH(vkCmdBindVertexBuffers)        \
    EACH(vkCmdBlitImage)                \
    EACH(vkCmdCopyBuffer)               \
    EACH(vkCmdDispatch)                 \
    EACH(vkCmdDraw)                     \
    EACH(vkCmdDrawIndexed)              \
    EACH(vkCmdDrawIndirect)             \
    EACH(vkCmdEndRendering)             \
    EACH(vkCmdExecuteCommands)          \
    EACH(vkCmdPipelineBarrier2)         \
    EACH(vkCmdPushConstants)            \
    EACH(vkCmdResetEvent2)              \
    EACH(vkCmdSetEvent2)                \
    EACH(vkCmdSetScissor)               \
    EACH(vkCmdSetViewport)              \
    EACH(vkCmdUpdateBuffer)             \
    EACH(vkCmdWaitEvents2)              \
    EACH(vkEndCommandBuffer)            \
    EACH(vkQueueSubmit2)                \
    EACH(vkResetCommandPool)            \
    EACH(vkResetFences)                 \
    EACH(vkUpdateDescriptorSets)        \
    EACH(vkWaitForFences)

// These belong to an instance extension, which the loader does not export.
#define RENDERER_INSTANCE_FUNCTIONS(EACH) \
    EACH(vkCmdBeginDebugUtilsLabelEXT)    \
    EACH(vkCmdEndDebugUtilsLabelEXT)      \
    EACH(vkQueueInsertDebugUtilsLabelEXT) \
    EACH(vkSetDebugUtilsObjectNameEXT)

namespace renderer {

#define RENDERER_DECLARE(name) inline PFN_##name name = nullptr;
RENDERER_DEVICE_FUNCTIONS(RENDERER_DECLARE)
RENDERER_INSTANCE_FUNCTIONS(RENDERER_DECLARE)
#undef RENDERER_DECLARE

// There is one set of pointers, so there can be only one device at a time.
inline void load_functions(VkInstance instance, VkDevice device) {
#define RENDERER_LOAD(name) name = reinterpret_cast<PFN_##name>(vkGetDeviceProcAddr(device, #name));
    RENDERER_DEVICE_FUNCTIONS(RENDERER_LOAD)
#undef RENDERER_LOAD
#define RENDERER_LOAD(name) name = reinterpret_cast<PFN_##name>(vkGetInstanceProcAddr(instance, #name));
    RENDERER_INSTANCE_FUNCTIONS(RENDERER_LOAD)
#undef RENDERER_LOAD
}

}  // namespace renderer
