// Mistakes with split barriers.
#include "breaks/planting.h"

namespace renderer::breaks {
namespace {

// A wait does not consume the event.
void leave_event_set(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags2 stages) {
    if (!is(event, "shadow drawn")) vulkan.vkCmdResetEvent2(commands, event, stages);
}

// Nothing makes the set wait for the reset.
void reset_then_set(VkCommandBuffer commands, VkEvent event, const VkDependencyInfo* dependency) {
    vulkan.vkCmdResetEvent2(commands, event, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT);
    vulkan.vkCmdSetEvent2(commands, event, dependency);
}

// An early-out skips the set, but not the wait.
void skip_set(VkCommandBuffer, VkEvent, const VkDependencyInfo*) {}

// The cull pass leaves its event set, for the graphics queue to wait on and reset. The submit thread records both.
VkEvent compute_event = VK_NULL_HANDLE;
std::optional<Dependency> compute_dependency;

void wait_across_queues(VkCommandBuffer commands, uint32_t count, const VkEvent* event, const VkDependencyInfo* info) {
    vulkan.vkCmdWaitEvents2(commands, count, event, info);
    if (is(*event, "draw emptied")) {
        compute_event = *event;
        compute_dependency.emplace(*info);
    } else if (is(*event, "shadow drawn") && compute_dependency) {
        vulkan.vkCmdWaitEvents2(commands, 1, &compute_event, compute_dependency->info());
    }
}

void reset_across_queues(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags2 stages) {
    if (event == compute_event) return;
    vulkan.vkCmdResetEvent2(commands, event, stages);
    if (is(event, "shadow drawn"))
        vulkan.vkCmdResetEvent2(commands, compute_event, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT);
}

// "The set has changed the layout already."
void wait_without_images(VkCommandBuffer commands, uint32_t count, const VkEvent* event, const VkDependencyInfo* info) {
    VkDependencyInfo dependency = *info;
    dependency.imageMemoryBarrierCount = 0;
    vulkan.vkCmdWaitEvents2(commands, count, event, &dependency);
}

// The host may not touch a DEVICE_ONLY event, even an idle one.
void reset_on_host(VkCommandBuffer commands, VkEvent event, const VkDependencyInfo* dependency) {
    check(vkResetEvent(planted_device->handle(), event), "vkResetEvent");
    vulkan.vkCmdSetEvent2(commands, event, dependency);
}

}  // namespace

std::vector<Break> event_breaks() {
    return {
        {"event-left-set", "event.stale-wait", kAnyDevice, kEndangersGpu, [] { vkCmdResetEvent2 = leave_event_set; }},
        {"reset-then-set", "event.reset-race", kAnyDevice, kEndangersGpu, [] { vkCmdSetEvent2 = reset_then_set; }},
        {"event-never-set", "event.wait-never-set", kAnyDevice, kEndangersGpu, [] { vkCmdSetEvent2 = skip_set; }},
        {"event-across-queues", "event.cross-queue-wait", kComputeQueue, kEndangersGpu,
         [] {
             vkCmdWaitEvents2 = wait_across_queues;
             vkCmdResetEvent2 = reset_across_queues;
         }},
        {"wait-mismatch", "event.wait-mismatch", kAnyDevice, kEndangersGpu,
         [] { vkCmdWaitEvents2 = wait_without_images; }},
        {"host-reset", "event.device-only", kAnyDevice, kEndangersGpu, [] { vkCmdSetEvent2 = reset_on_host; }},
    };
}

}  // namespace renderer::breaks
