#include "breaks.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>

#include "gpu/device.h"

namespace renderer {
namespace {

enum Needs : uint8_t { kAnyDevice, kTwoWorkers, kComputeQueue, kTransferFamily };
enum Risk : uint8_t { kSparesGpu, kEndangersGpu };

struct BreakInfo {
    Break bug;
    const char* name;
    const char* rule;
    Needs needs;
    Risk risk;
};

constexpr auto kBreaks = std::to_array<BreakInfo>({
    {Break::kSharedCommandPool, "shared-command-pool", "thread.race", kTwoWorkers, kEndangersGpu},
    {Break::kUnlockedSubmit, "unlocked-submit", "thread.race", kTwoWorkers, kEndangersGpu},
    {Break::kEventLeftSet, "event-left-set", "event.stale-wait", kAnyDevice, kEndangersGpu},
    {Break::kResetThenSet, "reset-then-set", "event.reset-race", kAnyDevice, kEndangersGpu},
    {Break::kEventNeverSet, "event-never-set", "event.wait-never-set", kAnyDevice, kEndangersGpu},
    {Break::kEventAcrossQueues, "event-across-queues", "event.cross-queue-wait", kComputeQueue, kEndangersGpu},
    {Break::kWaitMismatch, "wait-mismatch", "event.wait-mismatch", kAnyDevice, kEndangersGpu},
    {Break::kHostReset, "host-reset", "event.device-only", kAnyDevice, kEndangersGpu},
    {Break::kNoFenceWait, "no-fence-wait", "command-buffer.reset-in-use", kAnyDevice, kEndangersGpu},
    {Break::kEarlyFree, "early-free", "lifetime.destroyed-in-use", kAnyDevice, kEndangersGpu},
    {Break::kWrongFrameSets, "wrong-frame-sets", "descriptor.update-in-use", kAnyDevice, kEndangersGpu},
    {Break::kFenceNotReset, "fence-not-reset", "fence.submit-signaled", kAnyDevice, kEndangersGpu},
    {Break::kTimelinePerSlot, "timeline-per-slot", "semaphore.timeline-order", kAnyDevice, kEndangersGpu},
    {Break::kNoRelease, "no-release", "transfer.acquire-without-release", kTransferFamily, kEndangersGpu},
    {Break::kNoOwnershipTransfer, "no-ownership-transfer", "transfer.missing", kTransferFamily, kSparesGpu},
    {Break::kWaitUnderLock, "wait-under-lock", "hang.stall", kAnyDevice, kSparesGpu},
    {Break::kSingleBuffered, "single-buffered", "memory.host-write-in-flight", kAnyDevice, kSparesGpu},
    {Break::kStaleCullWait, "stale-cull-wait", "memory.cross-queue-race", kComputeQueue, kEndangersGpu},
});

std::optional<Break> planted_bug;

// Why the bug cannot be planted, or null.
const char* obstacle(const BreakInfo& info, const Device& device, uint32_t threads) {
    const VkPhysicalDeviceType type = device.properties().deviceType;
    const Queues& queues = device.queues();
    if (info.risk == kEndangersGpu &&
        (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU || type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU)) {
        return "it could hang or fault a real GPU. Use a software device: --device llvmpipe";
    }
    if (info.needs == kTwoWorkers && threads < 2) return "it needs --threads 2 or more";
    if (info.needs == kComputeQueue && queues.compute.handle == queues.graphics.handle) {
        return "it needs several queues, and only one is in use";
    }
    if (info.needs == kTransferFamily && queues.transfer.family == queues.graphics.family) {
        return "it needs several queues, with a separate family for transfers, and there is none in use";
    }
    return nullptr;
}

}  // namespace

void list_breaks() {
    for (const BreakInfo& info : kBreaks) std::printf("%s %s\n", info.name, info.rule);
}

void plant_break(const std::string& name, const Device& device, uint32_t threads) {
    const auto* info = std::find_if(kBreaks.begin(), kBreaks.end(), [&](const auto& row) { return row.name == name; });
    if (info == kBreaks.end()) throw std::invalid_argument("no break is named \"" + name + "\"; see --list-breaks");
    if (const char* reason = obstacle(*info, device, threads)) {
        throw std::invalid_argument("refusing --break " + name + " on " + device.properties().deviceName + ": " +
                                    reason);
    }
    planted_bug = info->bug;
}

bool planted(Break bug) { return planted_bug == bug; }

}  // namespace renderer
