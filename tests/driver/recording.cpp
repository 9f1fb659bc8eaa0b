// Pools, command buffers, and the recorded commands that synchronize: events and queries.

#include <cstring>

#include "driver/commands.h"
#include "driver/execution.h"

namespace fencepost::gpu {
namespace {

// A query's counter is 1 while its result is available.
struct QueryPool : Object {
    std::map<uint32_t, std::shared_ptr<Counter>> queries;
};

std::shared_ptr<Counter> query(VkQueryPool pool, uint32_t index) {
    const auto state = get<QueryPool>(pool);
    auto& counter = state->queries[index];
    if (!counter) counter = std::make_shared<Counter>();
    return counter;
}

template <typename State, Handle Created>
VkResult create_with_state(VkDevice device, auto, const VkAllocationCallbacks*, Created* created) {
    *created = create<Created>(device, std::make_shared<State>());
    return VK_SUCCESS;
}

VkResult allocate_command_buffers(VkDevice, const VkCommandBufferAllocateInfo* info, VkCommandBuffer* allocated) {
    for (VkCommandBuffer& handle : std::span(allocated, info->commandBufferCount)) {
        const auto state = std::make_shared<CommandBuffer>();
        state->pool = info->commandPool;
        handle = create<VkCommandBuffer>(info->commandPool, state);
    }
    return VK_SUCCESS;
}

VkResult clear_recording(VkCommandBuffer commands, auto) {
    get<CommandBuffer>(commands)->steps.clear();
    return VK_SUCCESS;
}

void execute_commands(VkCommandBuffer primary, uint32_t count, const VkCommandBuffer* secondaries) {
    for (VkCommandBuffer secondary : std::span(secondaries, count)) {
        const Steps steps = get<CommandBuffer>(secondary)->steps;
        for (const Step& step : steps) record(primary, step);
    }
}

template <uint64_t Value>
void record_event(VkCommandBuffer commands, VkEvent event, auto) {
    record(commands, {Step::Kind::Store, get<Counter>(event), Value});
}

void record_event_waits(VkCommandBuffer commands, uint32_t count, const VkEvent* events, auto...) {
    for (VkEvent event : std::span(events, count)) record(commands, {Step::Kind::WaitEvent, get<Counter>(event), 1});
}

void record_query(VkCommandBuffer commands, VkQueryPool pool, uint32_t index) {
    record(commands, {Step::Kind::Store, query(pool, index), 1});
}

void record_timestamp(VkCommandBuffer commands, auto, VkQueryPool pool, uint32_t index) {
    record_query(commands, pool, index);
}

// The value of an available query is its index plus one, so that later timestamps are greater.
VkResult get_query_results(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count, size_t size, void* data,
                           VkDeviceSize stride, VkQueryResultFlags flags) {
    const size_t width = flags & VK_QUERY_RESULT_64_BIT ? sizeof(uint64_t) : sizeof(uint32_t);
    const auto store = [&](size_t offset, uint64_t value) {
        if (offset + width <= size) std::memcpy(static_cast<std::byte*>(data) + offset, &value, width);
    };
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < count; ++i) {
        const auto counter = query(pool, first + i);
        const bool wait = flags & VK_QUERY_RESULT_WAIT_BIT;
        if (wait) {
            demand_all_writes(*counter);
            host_wait(device, UINT64_MAX,
                      [&] { return demand(*counter, 1) || (!has_pending_write(*counter) && !blocks_for_real()); });
        } else {
            poll(*counter, 1);
        }
        const bool available = wait || counter->value;
        if (available) store(i * stride, first + i + 1);
        if (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) store(i * stride + width, available);
        if (!available) result = VK_NOT_READY;
    }
    return is_lost(device) ? VK_ERROR_DEVICE_LOST : result;
}

}  // namespace

void record(VkCommandBuffer commands, Step step) { get<CommandBuffer>(commands)->steps.push_back(std::move(step)); }

void add_recording_commands(Implementations& table) {
    COMMAND(vkCreateCommandPool) = create_with_state<Object>;
    COMMAND(vkAllocateCommandBuffers) = allocate_command_buffers;
    COMMAND(vkFreeCommandBuffers) = [](VkDevice, VkCommandPool, uint32_t count, const VkCommandBuffer* freed) {
        for (VkCommandBuffer commands : std::span(freed, count)) remove_object(value_of(commands));
    };
    COMMAND(vkBeginCommandBuffer) = clear_recording;
    COMMAND(vkResetCommandBuffer) = clear_recording;
    COMMAND(vkCmdExecuteCommands) = execute_commands;

    COMMAND(vkCreateDescriptorPool) = create_with_state<Object>;
    COMMAND(vkAllocateDescriptorSets) = [](VkDevice, const VkDescriptorSetAllocateInfo* info, VkDescriptorSet* sets) {
        for (VkDescriptorSet& set : std::span(sets, info->descriptorSetCount)) {
            set = create<VkDescriptorSet>(info->descriptorPool, std::make_shared<Object>());
        }
        return VK_SUCCESS;
    };
    COMMAND(vkFreeDescriptorSets) = [](VkDevice, VkDescriptorPool, uint32_t count, const VkDescriptorSet* freed) {
        for (VkDescriptorSet set : std::span(freed, count)) remove_object(value_of(set));
        return VK_SUCCESS;
    };
    COMMAND(vkResetDescriptorPool) = [](VkDevice, VkDescriptorPool pool, VkDescriptorPoolResetFlags) {
        remove_children(value_of(pool));
        return VK_SUCCESS;
    };
    COMMAND(vkGetDescriptorSetLayoutSupport) = [](VkDevice, auto, VkDescriptorSetLayoutSupport* support) {
        support->supported = VK_TRUE;
    };
    COMMAND(vkGetPipelineCacheData) = [](VkDevice, VkPipelineCache, size_t* size, void*) {
        *size = 0;
        return VK_SUCCESS;
    };

    COMMAND(vkCmdSetEvent) = record_event<1>;
    COMMAND(vkCmdSetEvent2) = record_event<1>;
    COMMAND(vkCmdResetEvent) = record_event<0>;
    COMMAND(vkCmdResetEvent2) = record_event<0>;
    COMMAND(vkCmdWaitEvents) = record_event_waits;
    COMMAND(vkCmdWaitEvents2) = record_event_waits;

    COMMAND(vkCreateQueryPool) = create_with_state<QueryPool>;
    COMMAND(vkCmdEndQuery) = record_query;
    COMMAND(vkCmdWriteTimestamp) = record_timestamp;
    COMMAND(vkCmdWriteTimestamp2) = record_timestamp;
    COMMAND(vkCmdResetQueryPool) = [](VkCommandBuffer commands, VkQueryPool pool, uint32_t first, uint32_t count) {
        for (uint32_t i = 0; i < count; ++i) record(commands, {Step::Kind::Store, query(pool, first + i), 0});
    };
    COMMAND(vkResetQueryPool) = [](VkDevice, VkQueryPool pool, uint32_t first, uint32_t count) {
        for (uint32_t i = 0; i < count; ++i) query(pool, first + i)->value = 0;
    };
    COMMAND(vkGetQueryPoolResults) = get_query_results;
}

}  // namespace fencepost::gpu
