#include "engine/host_changes.h"
#include "generated/handlers.h"
#include "hooks/call.h"
#include "hooks/chain.h"
#include "hooks/draw_state.h"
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

bool inherits_a_condition(const VkCommandBufferInheritanceInfo* info) {
    const auto* condition =
        info != nullptr ? find_chained<VkCommandBufferInheritanceConditionalRenderingInfoEXT>(
                              info->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_CONDITIONAL_RENDERING_INFO_EXT)
                        : nullptr;
    return condition != nullptr && condition->conditionalRenderingEnable == VK_TRUE;
}

bool continues_with_remapped_colors(const CommandBuffer& buffer, const VkCommandBufferBeginInfo& info) {
    return !buffer.is_primary && (info.flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT) != 0 &&
           info.pInheritanceInfo != nullptr && chain_remaps_colors(info.pInheritanceInfo->pNext);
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
        buffer->is_primary = info->level == VK_COMMAND_BUFFER_LEVEL_PRIMARY;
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
        if (claimed) reported |= engine::clear_command_buffer(call.check, buffer, !reported);
    }
}

void before_vkResetCommandBuffer(Call& call, VkCommandBufferResetFlags) {
    if (CommandBuffer* buffer = claimed_buffer(call)) engine::clear_command_buffer(call.check, *buffer);
}

void before_vkBeginCommandBuffer(Call& call, const VkCommandBufferBeginInfo* info) {
    CommandBuffer* buffer = claimed_buffer(call);
    if (buffer == nullptr) return;
    Device& device = call.device();
    Thread& thread = call.check.thread;
    rules::check_pool_owner(call.check, *buffer->pool);
    engine::clear_command_buffer(call.check, *buffer);
    if (buffer->recording.load(std::memory_order_relaxed) == nullptr) buffer->recording = device.recordings.take();
    buffer->open = buffer->recording.load(std::memory_order_relaxed);
    buffer->opened_by = thread.id;
    buffer->damaged = false;
    buffer->was_begun = true;
    buffer->last_set = nullptr;
    Recorder::choose_calls_to_locate(thread, *buffer);

    Recording::Facts& facts = buffer->open->facts;
    facts.command_buffer = buffer;
    facts.family = buffer->pool->family;
    facts.is_primary = buffer->is_primary;
    facts.one_time = (info->flags & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) != 0;
    facts.simultaneous = (info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) != 0;
    const uint64_t epoch = device.epoch.observe();
    log_context(*buffer, epoch, thread);
    if (!buffer->is_primary && inherits_a_condition(info->pInheritanceInfo))
        *buffer->open->append<Op>() = {.kind = OpKind::SetCondition, .size = sizeof(Op), .slot = 1};
    if (continues_with_remapped_colors(*buffer, *info))
        *buffer->open->append<DrawStateOp>() = {{.kind = OpKind::SetDrawState, .size = sizeof(DrawStateOp)},
                                                draw_state::kRemapsColors,
                                                draw_state::kRemapsColors};

    if (!Recorder::needs_care(device)) {
        buffer->epoch = epoch;
        Recorder::take_up_residence(thread, buffer->pool->usage);
    }
    thread.last_command_buffer = buffer;
    thread.drives_devices = thread.drives_devices | device.bit;
}

void before_vkEndCommandBuffer(Call& call) {
    CommandBuffer* buffer = claimed_buffer(call);
    if (buffer == nullptr || buffer->open == nullptr) return;
    rules::check_pool_owner(call.check, *buffer->pool);
    Recording& recording = *std::exchange(buffer->open, nullptr);
    summarize(call.device().catalog(), recording);
    recording.facts.span = recording.summary.span;
    recording.valid_as_of = recording.quiet_as_of;
    recording.seal();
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
        if (version == 0) {
            if (buffer != nullptr && !buffer->damaged) rules::report_unrecorded_secondary(check, *buffer);
            recorder.runs_unknown_command(false);
            continue;
        }
        engine::take_secondary(check, primary, *secondary);
        primary.facts.has_secondaries = true;
        recorder.starts_anew();
        auto& op = recorder.add<ExecuteOp>(OpKind::Execute);
        op.command_buffer = buffer;
        op.secondary = secondary;
        op.version = version;
        op.span = secondary->facts.span;
    }
    check.publish();
}

}  // namespace fencepost::hooks
