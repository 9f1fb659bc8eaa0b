#include "breaks/breaks.h"

#include <algorithm>
#include <cstdio>
#include <map>
#include <mutex>

#include "breaks/planting.h"

namespace renderer {
namespace breaks {
namespace {

std::mutex names_mutex;  // Guards names, and is never held across a Vulkan call.
std::map<uint64_t, std::string> names;

VkResult remember_name(VkDevice device, const VkDebugUtilsObjectNameInfoEXT* info) {
    {
        const std::lock_guard lock(names_mutex);
        names[info->objectHandle] = info->pObjectName;
    }
    return vulkan.vkSetDebugUtilsObjectNameEXT(device, info);
}

std::vector<Break> all_breaks() {
    std::vector<Break> all;
    for (const auto& group : {host_breaks(), event_breaks(), queue_breaks(), barrier_breaks()}) {
        all.insert(all.end(), group.begin(), group.end());
    }
    return all;
}

// Why the bug cannot be planted, or null.
const char* obstacle(const Break& bug, const Device& device, const Options& options) {
    const VkPhysicalDeviceType type = device.properties().deviceType;
    const Queues& queues = device.queues();
    if (bug.risk == kEndangersGpu &&
        (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU || type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU)) {
        return "it could hang or fault a real GPU. Use a software device: --device llvmpipe";
    }
    if (bug.needs == kTwoWorkers && options.threads < 2) return "it needs --threads 2 or more";
    if (bug.needs == kHeadless && options.window) return "with --window, nothing is read back";
    if (bug.needs == kComputeQueue && queues.compute.handle == queues.graphics.handle) {
        return "it needs several queues, and only one is in use";
    }
    if (bug.needs == kTransferFamily && queues.transfer.family == queues.graphics.family) {
        return "it needs several queues, with a separate family for transfers, and there is none in use";
    }
    return nullptr;
}

DrawFrame plant(const Break& bug, const Device& device) {
    vulkan = Functions();
    planted_device = &device;
    vkSetDebugUtilsObjectNameEXT = remember_name;
    if (bug.replace_functions) bug.replace_functions();
    return bug.draw;
}

}  // namespace

std::string name_of(const void* object) {
    const std::lock_guard lock(names_mutex);
    return names[reinterpret_cast<uint64_t>(object)];
}

}  // namespace breaks

void list_breaks() {
    for (const breaks::Break& bug : breaks::all_breaks()) std::printf("%s %s\n", bug.name, bug.rule);
}

DrawFrame plant_break(const Device& device, const Options& options) {
    const std::string& name = options.break_name;
    const std::vector<breaks::Break> all = breaks::all_breaks();
    const auto bug = std::find_if(all.begin(), all.end(), [&](const auto& row) { return row.name == name; });
    if (bug == all.end()) throw std::invalid_argument("no break is named \"" + name + "\"; see --list-breaks");
    if (const char* reason = breaks::obstacle(*bug, device, options)) {
        throw std::invalid_argument("refusing --break " + name + " on " + device.properties().deviceName + ": " +
                                    reason);
    }
    return breaks::plant(*bug, device);
}

}  // namespace renderer
