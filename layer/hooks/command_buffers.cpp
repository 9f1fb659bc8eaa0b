#include "generated/handlers.h"
#include "hooks/call.h"
#include "hooks/chain.h"
#include "hooks/recorder.h"
#include "rules/command_buffer.h"
#include "rules/thread_race.h"

namespace fencepost::hooks {
namespace {

// Null if the buffer is unknown, or if a racing thread has kept its pool.
CommandBuffer* claimed_buffer(Call& call) {
    auto* buffer = call.find<CommandBuffer>(call.subject);
    if (buffer == nullptr || call.claims.has(buffer->pool->usage)) return buffer;
    buffer->damaged = true;
    return nullptr;
}

}  // namespace

void after_vkCreateCommandPool(Call& call, VkResult result, const VkCommandPoolCreateInfo* info,
                               const VkAllocationCallbacks*, VkCommandPool* handle) {
    auto* pool = result == VK_SUCCESS ? call.find<CommandPool>(*handle) : nullptr;
    if (pool != nullptr) pool->family = info->queueFamilyIndex;
}

void after_vkAllocateCommandBuffers(Call& call, VkResult result, const VkCommandBufferAllocateInfo* info,
                                    VkCommandBuffer* handles) {
    auto* pool = call.find<CommandPool>(info->commandPool);
    for (uint32_t i = 0; result == VK_SUCCESS && i < info->commandBufferCount; ++i) {
        auto* buffer = call.find<CommandBuffer>(handles[i]);
        if (buffer == nullptr) continue;
        buffer->muted = pool == nullptr;
        if (pool == nullptr) continue;
        buffer->device = &call.device();
        buffer->pool = pool;
        const Locked locked(pool->lock);
        pool->adopt_locked(*buffer);
    }
}

void before_vkResetCommandPool(Call& call, VkCommandPool handle, VkCommandPoolResetFlags) {
    auto* pool = call.find<CommandPool>(handle);
    if (pool == nullptr) return;
    pool->recorder = 0;
    const bool claimed = call.claims.has(pool->usage);
    bool reported = false;
    const Locked locked(pool->lock);
    for (const Ref<>& child : pool->children) {
        if (!child.alive()) continue;
        auto& buffer = static_cast<CommandBuffer&>(*child.object);
        buffer.damaged = !claimed;
        if (claimed) reported |= rules::clear_command_buffer(call.check, buffer, !reported);
    }
}

void before_vkResetCommandBuffer(Call& call, VkCommandBufferResetFlags) {
    if (CommandBuffer* buffer = claimed_buffer(call)) rules::clear_command_buffer(call.check, *buffer);
}

void before_vkBeginCommandBuffer(Call& call, const VkCommandBufferBeginInfo* info) {
    CommandBuffer* buffer = claimed_buffer(call);
    if (buffer == nullptr) return;
    Device& device = call.device();
    Thread& thread = call.check.thread;
    rules::check_pool_owner(call.check, *buffer->pool);
    rules::clear_command_buffer(call.check, *buffer);
    if (buffer->recording.load(std::memory_order_relaxed) == nullptr) buffer->recording = device.recordings.take();
    buffer->open = buffer->recording.load(std::memory_order_relaxed);
    buffer->opened_by = thread.id;
    buffer->damaged = false;
    buffer->render_pass = {};
    buffer->last_set = nullptr;

    Recording::Facts& facts = buffer->open->facts;
    facts.command_buffer = buffer;
    facts.valid_at_epoch = device.epoch.observe();
    facts.one_time = (info->flags & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) != 0;
    facts.simultaneous = (info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) != 0;
    log_context(*buffer, facts.valid_at_epoch, thread);

    if (!Recorder::needs_care(device)) {
        buffer->epoch = facts.valid_at_epoch;
        Recorder::take_up_residence(thread, buffer->pool->usage);
    }
    thread.last_command_buffer = buffer;
    thread.drives_devices = thread.drives_devices | device.bit;
}

void before_vkEndCommandBuffer(Call& call) {
    CommandBuffer* buffer = claimed_buffer(call);
    if (buffer == nullptr || buffer->open == nullptr) return;
    rules::check_pool_owner(call.check, *buffer->pool);
    std::exchange(buffer->open, nullptr)->seal();
    buffer->epoch = Epoch::kNever;
    buffer->opened_by = 0;
}

void record_vkCmdExecuteCommands(Recorder& recorder, uint32_t count, const VkCommandBuffer* handles) {
    rules::Check check = recorder.check();
    Recording& primary = recorder.log();
    for (VkCommandBuffer handle : array_of(handles, count)) {
        auto* buffer = recorder.reads<CommandBuffer>(handle);
        Recording* secondary =
            buffer != nullptr && !buffer->damaged ? buffer->recording.load(std::memory_order_acquire) : nullptr;
        const uint32_t version = secondary != nullptr ? secondary->sealed_version() : 0;
        if (version == 0) continue;
        rules::check_executed_secondary(check, primary, *secondary);
        primary.facts.secondary_ticks += secondary->facts.span;
        auto& op = recorder.add_indexed<ExecuteOp>(OpKind::Execute);
        op.command_buffer = buffer;
        op.secondary = secondary;
        op.version = version;
        op.span = secondary->facts.span;
        primary.facts.secondaries.push_back(primary.offset_of(op));
    }
    check.publish();
}

}  // namespace fencepost::hooks
