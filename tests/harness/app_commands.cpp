// App: synchronization objects, recording and submitting.

#include <list>

#include "harness/app.h"

namespace fencepost::test {
namespace {

constexpr VkAccessFlags kAnyAccess = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

uint32_t count(const auto& items) { return static_cast<uint32_t>(items.size()); }

// The arrays that a VkSubmitInfo or VkBindSparseInfo points into.
struct SplitBatch {
    explicit SplitBatch(const Batch& batch) {
        for (const SemaphoreUse& wait : batch.waits) {
            waits.push_back(wait.semaphore);
            wait_values.push_back(wait.value);
            stages.push_back(wait.stages);
        }
        for (const SemaphoreUse& signal : batch.signals) {
            signals.push_back(signal.semaphore);
            signal_values.push_back(signal.value);
        }
        values = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                  batch.next,
                  count(waits),
                  wait_values.data(),
                  count(signals),
                  signal_values.data()};
        next = waits.empty() && signals.empty() ? batch.next : &values;
    }
    SplitBatch(const SplitBatch&) = delete;

    std::vector<VkSemaphore> waits, signals;
    std::vector<uint64_t> wait_values, signal_values;
    std::vector<VkPipelineStageFlags> stages;
    VkTimelineSemaphoreSubmitInfo values{};
    const void* next = nullptr;
};

VkResult submit1(VkQueue queue, const std::vector<Batch>& batches, VkFence fence) {
    std::list<SplitBatch> storage;
    std::vector<VkSubmitInfo> infos;
    for (const Batch& batch : batches) {
        const SplitBatch& split = storage.emplace_back(batch);
        infos.push_back({VK_STRUCTURE_TYPE_SUBMIT_INFO, split.next, count(split.waits), split.waits.data(),
                         split.stages.data(), count(batch.commands), batch.commands.data(), count(split.signals),
                         split.signals.data()});
    }
    return vkQueueSubmit(queue, count(infos), infos.data(), fence);
}

VkResult submit2(VkQueue queue, const std::vector<Batch>& batches, VkFence fence) {
    std::list<std::vector<VkSemaphoreSubmitInfo>> semaphore_storage;
    std::list<std::vector<VkCommandBufferSubmitInfo>> command_storage;
    const auto semaphores = [&](const std::vector<SemaphoreUse>& uses) {
        auto& infos = semaphore_storage.emplace_back();
        for (const SemaphoreUse& use : uses) {
            infos.push_back({VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, use.semaphore, use.value, use.stages});
        }
        return infos.data();
    };
    std::vector<VkSubmitInfo2> infos;
    for (const Batch& batch : batches) {
        auto& commands = command_storage.emplace_back();
        for (VkCommandBuffer buffer : batch.commands) {
            commands.push_back({VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, buffer});
        }
        infos.push_back({VK_STRUCTURE_TYPE_SUBMIT_INFO_2, batch.next, 0, count(batch.waits), semaphores(batch.waits),
                         count(commands), commands.data(), count(batch.signals), semaphores(batch.signals)});
    }
    return vkQueueSubmit2(queue, count(infos), infos.data(), fence);
}

// The ends of the pipeline access no memory.
VkAccessFlags2 access_of(VkPipelineStageFlags2 stages) {
    return stages & ~(VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT | VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT) ? kAnyAccess : 0;
}

// The members of barriers have the same names in both versions.
template <typename Struct>
Struct barrier_struct(VkStructureType type, const App& app, const Barrier& barrier) {
    using Access = decltype(Struct::srcAccessMask);
    Struct result{
        .sType = type,
        .srcAccessMask = static_cast<Access>(barrier.source_access.value_or(access_of(barrier.source))),
        .dstAccessMask = static_cast<Access>(barrier.destination_access.value_or(access_of(barrier.destination)))};
    if constexpr (requires { result.srcStageMask; }) {
        result.srcStageMask = barrier.source;
        result.dstStageMask = barrier.destination;
    }
    if constexpr (requires { result.srcQueueFamilyIndex; }) {
        result.srcQueueFamilyIndex = app.family_of(barrier.from);
        result.dstQueueFamilyIndex = app.family_of(barrier.to);
    }
    if constexpr (requires { result.buffer; }) {
        result.buffer = barrier.buffer;
        result.offset = barrier.offset;
        result.size = barrier.size;
    }
    if constexpr (requires { result.image; }) {
        result.image = barrier.image;
        result.oldLayout = barrier.old_layout;
        result.newLayout = barrier.new_layout;
        result.subresourceRange = barrier.range;
    }
    return result;
}

// A barrier as the arguments of either version's commands.
struct Dependency {
    Dependency(const App& owner, const Barrier& described) : app(owner), barrier(described) {}
    Dependency(const Dependency&) = delete;

    const App& app;
    const Barrier& barrier;
    uint32_t buffers = barrier.buffer ? 1 : 0;
    uint32_t images = barrier.image ? 1 : 0;
    uint32_t globals = buffers + images == 0 ? 1 : 0;

    VkPipelineStageFlags source = static_cast<VkPipelineStageFlags>(barrier.source);
    VkPipelineStageFlags destination = static_cast<VkPipelineStageFlags>(barrier.destination);
    VkMemoryBarrier memory = barrier_struct<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER, app, barrier);
    VkBufferMemoryBarrier buffer =
        barrier_struct<VkBufferMemoryBarrier>(VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER, app, barrier);
    VkImageMemoryBarrier image =
        barrier_struct<VkImageMemoryBarrier>(VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, app, barrier);

    VkMemoryBarrier2 memory2 = barrier_struct<VkMemoryBarrier2>(VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, app, barrier);
    VkBufferMemoryBarrier2 buffer2 =
        barrier_struct<VkBufferMemoryBarrier2>(VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER_2, app, barrier);
    VkImageMemoryBarrier2 image2 =
        barrier_struct<VkImageMemoryBarrier2>(VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2, app, barrier);
    VkDependencyInfo info{
        VK_STRUCTURE_TYPE_DEPENDENCY_INFO, nullptr, 0, globals, &memory2, buffers, &buffer2, images, &image2};
};

void label(const App& app, const char* command, auto target, const std::string& text) {
    const VkDebugUtilsLabelEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, text.c_str()};
    app.proc<void (*)(decltype(target), const VkDebugUtilsLabelEXT*)>(command)(target, &info);
}

}  // namespace

VkFence App::fence(bool signaled) {
    return create(vkCreateFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, nullptr,
                                  signaled ? VkFenceCreateFlags{VK_FENCE_CREATE_SIGNALED_BIT} : 0});
}

VkSemaphore App::semaphore() { return create(vkCreateSemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO}); }

VkSemaphore App::timeline(uint64_t initial_value) {
    const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                         VK_SEMAPHORE_TYPE_TIMELINE, initial_value};
    return create(vkCreateSemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type});
}

VkEvent App::event(VkEventCreateFlags flags) {
    return create(vkCreateEvent, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO, nullptr, flags});
}

VkQueryPool App::query_pool(uint32_t count, VkQueryType type) {
    auto* pool = create(vkCreateQueryPool, {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, type, count});
    vkResetQueryPool(device, pool, 0, count);
    return pool;
}

VkResult App::wait(VkFence fence, uint64_t timeout_ns) {
    return vkWaitForFences(device, 1, &fence, VK_TRUE, timeout_ns);
}

VkResult App::wait(VkSemaphore timeline, uint64_t value, uint64_t timeout_ns) {
    const VkSemaphoreWaitInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline, &value};
    return vkWaitSemaphores(device, &info, timeout_ns);
}

VkResult App::reset(VkFence fence) { return vkResetFences(device, 1, &fence); }

VkResult App::signal(VkSemaphore timeline, uint64_t value) {
    const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timeline, value};
    return vkSignalSemaphore(device, &info);
}

uint64_t App::counter(VkSemaphore timeline) {
    uint64_t value = 0;
    check(vkGetSemaphoreCounterValue(device, timeline, &value));
    return value;
}

VkCommandPool App::command_pool(VkQueue queue, VkCommandPoolCreateFlags flags) {
    return create(vkCreateCommandPool,
                  {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, flags, family_of(queue ? queue : graphics)});
}

VkCommandBuffer App::command_buffer(const Recording& how) {
    const VkCommandBufferAllocateInfo info{
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, how.pool ? how.pool : command_pool(how.queue),
        how.secondary || how.inside ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    check(vkAllocateCommandBuffers(device, &info, &commands));
    return commands;
}

VkResult App::begin(VkCommandBuffer commands, const Recording& how) {
    VkCommandBufferInheritanceInfo inheritance{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, how.flags, &inheritance};
    if (how.inside) {
        inheritance.renderPass = how.inside->render_pass;
        inheritance.framebuffer = how.inside->framebuffer;
        info.flags |= VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    }
    return vkBeginCommandBuffer(commands, &info);
}

VkCommandBuffer App::record(const Commands& body, const Recording& how) {
    return rerecord(command_buffer(how), body, how);
}

VkCommandBuffer App::rerecord(VkCommandBuffer commands, const Commands& body, const Recording& how) {
    check(begin(commands, how));
    if (body) body(commands);
    check(vkEndCommandBuffer(commands));
    return commands;
}

void App::set_event(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags source,
                    VkPipelineStageFlags destination) {
    set_event(commands, event, {.source = source, .destination = destination});
}

void App::wait_event(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags source,
                     VkPipelineStageFlags destination) {
    wait_event(commands, event, {.source = source, .destination = destination});
}

void App::set_event(VkCommandBuffer commands, VkEvent event, const Barrier& barrier) {
    const Dependency all(*this, barrier);
    if (api == Api::Sync1) return vkCmdSetEvent(commands, event, all.source);
    vkCmdSetEvent2(commands, event, &all.info);
}

void App::wait_event(VkCommandBuffer commands, VkEvent event, const Barrier& barrier) {
    const Dependency all(*this, barrier);
    if (api == Api::Sync2) return vkCmdWaitEvents2(commands, 1, &event, &all.info);
    vkCmdWaitEvents(commands, 1, &event, all.source, all.destination, all.globals, &all.memory, all.buffers,
                    &all.buffer, all.images, &all.image);
}

void App::reset_event(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags stages) {
    if (api == Api::Sync1) return vkCmdResetEvent(commands, event, stages);
    vkCmdResetEvent2(commands, event, stages);
}

void App::barrier(VkCommandBuffer commands, const Barrier& barrier) {
    const Dependency all(*this, barrier);
    if (api == Api::Sync2) return vkCmdPipelineBarrier2(commands, &all.info);
    vkCmdPipelineBarrier(commands, all.source, all.destination, 0, all.globals, &all.memory, all.buffers, &all.buffer,
                         all.images, &all.image);
}

void App::begin_label(VkCommandBuffer commands, const std::string& text) {
    label(*this, "vkCmdBeginDebugUtilsLabelEXT", commands, text);
}

void App::end_label(VkCommandBuffer commands) {
    proc<PFN_vkCmdEndDebugUtilsLabelEXT>("vkCmdEndDebugUtilsLabelEXT")(commands);
}

void App::begin_label(VkQueue queue, const std::string& text) {
    label(*this, "vkQueueBeginDebugUtilsLabelEXT", queue, text);
}

void App::end_label(VkQueue queue) { proc<PFN_vkQueueEndDebugUtilsLabelEXT>("vkQueueEndDebugUtilsLabelEXT")(queue); }

void App::insert_label(VkQueue queue, const std::string& text) {
    label(*this, "vkQueueInsertDebugUtilsLabelEXT", queue, text);
}

VkResult App::submit(VkQueue queue, const Batch& batch) { return submit_batches(queue, {batch}); }

VkResult App::submit(VkQueue queue, VkCommandBuffer commands, VkFence fence) {
    return submit(queue, Batch{.commands = {commands}, .fence = fence});
}

VkResult App::submit_batches(VkQueue queue, const std::vector<Batch>& batches) {
    VkFence fence = batches.empty() ? VK_NULL_HANDLE : batches.back().fence;
    return api == Api::Sync1 ? submit1(queue, batches, fence) : submit2(queue, batches, fence);
}

VkResult App::bind_sparse(VkQueue queue, const Batch& batch) {
    const SplitBatch split(batch);
    const VkBindSparseInfo info{.sType = VK_STRUCTURE_TYPE_BIND_SPARSE_INFO,
                                .pNext = split.next,
                                .waitSemaphoreCount = count(split.waits),
                                .pWaitSemaphores = split.waits.data(),
                                .signalSemaphoreCount = count(split.signals),
                                .pSignalSemaphores = split.signals.data()};
    return vkQueueBindSparse(queue, 1, &info, batch.fence);
}

VkCommandBuffer App::run(VkQueue queue, const Commands& body, Batch batch) {
    batch.commands.push_back(record(body, {.queue = queue}));
    check(submit(queue, batch));
    return batch.commands.back();
}

}  // namespace fencepost::test
