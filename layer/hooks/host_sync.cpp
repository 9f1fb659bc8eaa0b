// The host's side of fences, semaphores, events and queries, and idle waits.

#include <bit>
#include <cstring>

#include "engine/host_sync.h"
#include "engine/progress.h"
#include "generated/handlers.h"
#include "hooks/chain.h"
#include "hooks/external.h"
#include "hooks/waits.h"
#include "rules/event.h"
#include "rules/fence.h"
#include "rules/timeline.h"

namespace fencepost::hooks {
namespace {

// The driver runs where the application called it: a layer below may switch fibers or walk the stack.
template <typename Function, typename... Arguments>
VkResult ask_driver(Call& call, Command command, Arguments... arguments) {
    VkResult result = VK_ERROR_UNKNOWN;
    const Working working(call.check.thread, Working::For::Others);
    on_caller_stack([&] {
        const tsan::InDriver in_driver;
        result = next_of<Function>(call.device(), command)(call.device().handle, arguments...);
    });
    return result;
}

// A thread that blocks on work will not set the events that the work waits for. `for_each_point` visits what it awaits.
template <typename ForEachPoint>
void judge_awaited_work(Call& call, ForEachPoint for_each_point) {
    if (!call.blocks || !call.device().has_unjudged_waits) return;
    const Locked locked(call.device().lock);
    for_each_point([&](Point point) { rules::judge_starved_waits(call.check, point); });
}

Awaited awaited_timelines(const VkSemaphoreWaitInfo& info) {
    return {WaitKind::Timelines, info.semaphoreCount, info.pSemaphores, info.pValues,
            (info.flags & VK_SEMAPHORE_WAIT_ANY_BIT) != 0};
}

// Returns whether the value is news.
bool observe_value(Call& call, VkSemaphore handle, uint64_t value) {
    const auto* known = call.find<Semaphore>(handle);
    if (known == nullptr || value <= known->seen_value.load(std::memory_order_acquire)) return false;
    call.with_locked<Semaphore>(handle, [&](Semaphore& semaphore) {
        if (semaphore.is_timeline) engine::observe_timeline(call.check, semaphore, value);
    });
    return true;
}

void observe_fence(Call& call, VkFence handle) {
    call.with_locked<Fence>(handle, [&](Fence& fence) { engine::observe_fence(call.check, fence); });
}

template <typename Work>
void change_event(Call& call, VkEvent handle, Work work) {
    call.with_locked<Event>(handle, [&](Event& event) {
        rules::check_host_may_use(call.check, event);
        if (event.shared) return;
        engine::catch_up(call.check, event);
        work(call.check, event);
    });
}

void begin_idle_wait(Call& call, const Handle& queue) {
    begin_wait(call, {WaitKind::Idle, 1, &queue}, UINT64_MAX);
    judge_awaited_work(call, [&](auto judge) {
        for (const auto& lane : call.device().schedule.lanes()) {
            if (lane->queue != nullptr && (!queue || lane->queue->handle == queue.value)) judge(lane->end());
        }
    });
}

// Which of the queries the results show to be available.
template <typename Visit>
void for_each_available(const QueryPool& pool, uint32_t count, const void* data, VkDeviceSize stride,
                        VkQueryResultFlags flags, VkResult result, Visit visit) {
    const bool says_which = (flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) != 0 && pool.values_per_query != 0;
    // Partial results come with VK_SUCCESS on some drivers, which is taken as availability.
    if (result != VK_SUCCESS && !(result == VK_NOT_READY && says_which)) return;
    const size_t width = (flags & VK_QUERY_RESULT_64_BIT) != 0 ? 8 : 4;
    for (uint32_t i = 0; i < count; ++i) {
        uint64_t available = says_which ? 0 : 1;
        if (says_which)
            std::memcpy(&available, static_cast<const std::byte*>(data) + i * stride + pool.values_per_query * width,
                        width);
        if (available != 0) visit(i);
    }
}

}  // namespace

void after_vkCreateFence(Call& call, VkResult result, const VkFenceCreateInfo* info, const VkAllocationCallbacks*,
                         VkFence* handle) {
    auto* fence = result == VK_SUCCESS ? call.find<Fence>(*handle) : nullptr;
    if (fence == nullptr) return;
    fence->state.phase =
        (info->flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0 ? Fence::Phase::CreatedSignaled : Fence::Phase::Unsignaled;
    fence->state.origin = call.check.here();
    share_from_creation(call, *handle, info->pNext);
}

void before_vkResetFences(Call& call, uint32_t count, const VkFence* handles) {
    for (VkFence handle : array_of(handles, count))
        call.with_locked<Fence>(handle, [&](Fence& fence) { rules::reset_fence(call.check, fence); });
}

void before_vkWaitForFences(Call& call, uint32_t count, const VkFence* handles, VkBool32 all, uint64_t timeout) {
    begin_wait(call, {WaitKind::Fences, count, handles, nullptr, all == VK_FALSE}, timeout);
    judge_awaited_work(call, [&](auto judge) {
        for (VkFence handle : array_of(handles, all != VK_FALSE || count == 1 ? count : 0)) {
            if (const auto* fence = call.device().objects.pin<Fence>(handle)) judge(fence->state.signal);
        }
    });
}

void after_vkWaitForFences(Call& call, VkResult result, uint32_t count, const VkFence* handles, VkBool32 all,
                           uint64_t) {
    end_wait(call, {WaitKind::Fences, count, handles, nullptr, all == VK_FALSE}, result);
    if (result != VK_SUCCESS) return;
    const auto is_signaled = [&](VkFence handle) {
        return ask_driver<PFN_vkGetFenceStatus>(call, Command::vkGetFenceStatus, handle) == VK_SUCCESS;
    };
    for (VkFence handle : array_of(handles, count)) {
        if (all != VK_FALSE || count == 1 || is_signaled(handle)) observe_fence(call, handle);
    }
}

void after_vkGetFenceStatus(Call& call, VkResult result, VkFence handle) {
    end_wait(call, {WaitKind::Fences, 1, &handle}, result);
    if (result == VK_SUCCESS) observe_fence(call, handle);
}

void after_vkCreateSemaphore(Call& call, VkResult result, const VkSemaphoreCreateInfo* info,
                             const VkAllocationCallbacks*, VkSemaphore* handle) {
    auto* semaphore = result == VK_SUCCESS ? call.find<Semaphore>(*handle) : nullptr;
    if (semaphore == nullptr) return;
    const auto* type =
        find_chained<VkSemaphoreTypeCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
    semaphore->is_timeline = type != nullptr && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
    if (semaphore->is_timeline) {
        semaphore->seen_value = semaphore->timeline.reached = type->initialValue;
        semaphore->timeline.last_signal = call.check.here();
    }
    share_from_creation(call, *handle, info->pNext);
}

void before_vkSignalSemaphore(Call& call, const VkSemaphoreSignalInfo* info) {
    call.with_locked<Semaphore>(info->semaphore, [&](Semaphore& semaphore) {
        if (semaphore.is_timeline) engine::signal_timeline_from_host(call.check, semaphore, info->value);
    });
    // A thread that sees the value may destroy the semaphore before this call returns.
    call.check.thread.withdraw_reads();
}

void after_vkSignalSemaphore(Call& call, VkResult result, const VkSemaphoreSignalInfo* info) {
    if (result == VK_SUCCESS) return;
    call.with_locked<Semaphore>(info->semaphore,
                                [&](Semaphore& live) { rules::withdraw_host_signal(live, info->value); });
}

void before_vkWaitSemaphores(Call& call, const VkSemaphoreWaitInfo* info, uint64_t timeout) {
    const Awaited awaited = awaited_timelines(*info);
    begin_wait(call, awaited, timeout);
    judge_awaited_work(call, [&](auto judge) {
        for (uint32_t i = 0; i < awaited.count && (!awaited.any || awaited.count == 1); ++i) {
            const auto* semaphore = call.device().objects.pin<Semaphore>(info->pSemaphores[i]);
            const bool is_ahead = semaphore != nullptr && info->pValues[i] > semaphore->timeline.reached;
            if (const TimelineSignal* signal =
                    is_ahead ? semaphore->timeline.first_at_least(info->pValues[i]) : nullptr)
                judge(signal->at);
        }
    });
}

void after_vkWaitSemaphores(Call& call, VkResult result, const VkSemaphoreWaitInfo* info, uint64_t) {
    const Awaited awaited = awaited_timelines(*info);
    end_wait(call, awaited, result);
    if (result != VK_SUCCESS) return;
    const auto is_reached = [&](uint32_t i) {
        const bool is_extension = call.check.call.command() == Command::vkWaitSemaphoresKHR;
        const Command query =
            is_extension ? Command::vkGetSemaphoreCounterValueKHR : Command::vkGetSemaphoreCounterValue;
        uint64_t value = 0;
        ask_driver<PFN_vkGetSemaphoreCounterValue>(call, query, info->pSemaphores[i], &value);
        return value >= info->pValues[i];
    };
    for (uint32_t i = 0; i < awaited.count; ++i) {
        if (!awaited.any || awaited.count == 1 || is_reached(i))
            observe_value(call, info->pSemaphores[i], info->pValues[i]);
    }
}

void after_vkGetSemaphoreCounterValue(Call& call, VkResult result, VkSemaphore handle, uint64_t* value) {
    if (result != VK_SUCCESS) return;
    // A poll that shows nothing new is a failed wait for the next value, whatever that is.
    const bool is_news = observe_value(call, handle, *value);
    end_wait(call, {WaitKind::Counter, 1, &handle}, is_news ? VK_SUCCESS : VK_NOT_READY);
}

void after_vkCreateEvent(Call& call, VkResult result, const VkEventCreateInfo* info, const VkAllocationCallbacks*,
                         VkEvent* handle) {
    auto* event = result == VK_SUCCESS ? call.find<Event>(*handle) : nullptr;
    if (event == nullptr) return;
    event->device_only = (info->flags & VK_EVENT_CREATE_DEVICE_ONLY_BIT) != 0;
    event->shared = has_chained(info->pNext, newer::kImportMetalSharedEvent) ||
                    has_chained(info->pNext, newer::kExportMetalObjectCreateInfo);
    event->state.cause = call.check.here();
}

void before_vkSetEvent(Call& call, VkEvent event) { change_event(call, event, rules::set_event_from_host); }

void before_vkResetEvent(Call& call, VkEvent event) { change_event(call, event, rules::reset_event_from_host); }

void before_vkGetEventStatus(Call& call, VkEvent handle) {
    if (auto* event = call.find<Event>(handle)) rules::check_host_may_use(call.check, *event);
}

void after_vkGetEventStatus(Call& call, VkResult result, VkEvent handle) {
    end_wait(call, {WaitKind::Event, 1, &handle}, result == VK_EVENT_RESET ? VK_NOT_READY : result);
    if (result != VK_EVENT_SET && result != VK_EVENT_RESET) return;
    call.with_locked<Event>(handle,
                            [&](Event& event) { engine::observe_event(call.check, event, result == VK_EVENT_SET); });
}

void before_vkQueueWaitIdle(Call& call) { begin_idle_wait(call, call.subject); }

void after_vkQueueWaitIdle(Call& call, VkResult result) {
    end_wait(call, {WaitKind::Idle, 1, &call.subject}, result);
    if (result == VK_SUCCESS)
        call.with_locked<Queue>(call.subject, [&](Queue& queue) { engine::observe_idle(call.check, queue); });
}

void before_vkDeviceWaitIdle(Call& call) {
    for (const Queue* queue : call.device().copy_of_queues()) call.writes(Queue::kType, queue->handle.load());
    begin_idle_wait(call, {});
}

void after_vkDeviceWaitIdle(Call& call, VkResult result) {
    const Handle whole_device;
    end_wait(call, {WaitKind::Idle, 1, &whole_device}, result);
    if (result != VK_SUCCESS) return;
    const Locked locked(call.device().lock);
    for (Queue* queue : call.device().queues) engine::observe_idle(call.check, *queue);
}

void after_vkCreateQueryPool(Call& call, VkResult result, const VkQueryPoolCreateInfo* info,
                             const VkAllocationCallbacks*, VkQueryPool* handle) {
    auto* pool = result == VK_SUCCESS ? call.find<QueryPool>(*handle) : nullptr;
    if (pool == nullptr) return;
    pool->count = info->queryCount;
    const bool has_one_value = info->queryType == VK_QUERY_TYPE_OCCLUSION || info->queryType == VK_QUERY_TYPE_TIMESTAMP;
    pool->values_per_query = has_one_value ? 1
                             : info->queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS
                                 ? std::popcount(info->pipelineStatistics)
                                 : 0;
}

void before_vkResetQueryPool(Call& call, VkQueryPool handle, uint32_t first, uint32_t count) {
    call.with_locked<QueryPool>(handle, [&](QueryPool& pool) {
        const auto queries = Interval<uint64_t>::of(first, count).clipped_to({0, pool.writers.size()});
        for (uint64_t query = queries.begin; query < queries.end; ++query) pool.writers[query] = {};
    });
}

void before_vkGetQueryPoolResults(Call& call, VkQueryPool handle, uint32_t first, uint32_t count, size_t, void*,
                                  VkDeviceSize, VkQueryResultFlags flags) {
    const uint64_t last = first + count - 1;
    if ((flags & VK_QUERY_RESULT_WAIT_BIT) != 0) begin_wait(call, {WaitKind::Queries, 1, &handle, &last}, UINT64_MAX);
}

void after_vkGetQueryPoolResults(Call& call, VkResult result, VkQueryPool handle, uint32_t first, uint32_t count,
                                 size_t, void* data, VkDeviceSize stride, VkQueryResultFlags flags) {
    const uint64_t last = first + count - 1;
    if (call.blocks) end_wait(call, {WaitKind::Queries, 1, &handle, &last}, VK_SUCCESS);
    call.with_locked<QueryPool>(handle, [&](QueryPool& pool) {
        for_each_available(pool, count, data, stride, flags, result, [&](uint32_t i) {
            // The result may be that of the query's previous use.
            const Point writer = first + i < pool.writers.size() ? pool.writers[first + i] : Point{};
            engine::assume(call.check, writer ? writer : pool.last_named);
        });
        if (result == VK_SUCCESS) pool.results_read_after = call.device().last_submit.load(std::memory_order_relaxed);
    });
}

}  // namespace fencepost::hooks
