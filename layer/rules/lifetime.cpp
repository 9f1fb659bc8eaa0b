#include "rules/lifetime.h"

#include "memory/pending_uses.h"
#include "order/origins.h"
#include "rules/fence.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

std::string_view in_use_vuid(Command command) {
    static constexpr std::pair<Command, std::string_view> kVuids[] = {
        {Command::vkDestroyEvent, "vkDestroyEvent-event-01145"},
        {Command::vkDestroyFence, "vkDestroyFence-fence-01120"},
        {Command::vkDestroySemaphore, "vkDestroySemaphore-semaphore-05149"},
        {Command::vkDestroyBuffer, "vkDestroyBuffer-buffer-00922"},
        {Command::vkDestroyImage, "vkDestroyImage-image-01000"},
        {Command::vkDestroyBufferView, "vkDestroyBufferView-bufferView-00936"},
        {Command::vkDestroyImageView, "vkDestroyImageView-imageView-01026"},
        {Command::vkFreeMemory, "vkFreeMemory-memory-00677"},
        {Command::vkDestroySampler, "vkDestroySampler-sampler-01082"},
        {Command::vkDestroyPipeline, "vkDestroyPipeline-pipeline-00765"},
        {Command::vkDestroyFramebuffer, "vkDestroyFramebuffer-framebuffer-00892"},
        {Command::vkDestroyRenderPass, "vkDestroyRenderPass-renderPass-00873"},
        {Command::vkDestroyQueryPool, "vkDestroyQueryPool-queryPool-00793"},
        {Command::vkFreeDescriptorSets, "vkFreeDescriptorSets-pDescriptorSets-00309"},
        {Command::vkDestroyDescriptorPool, "vkDestroyDescriptorPool-descriptorPool-00303"},
        {Command::vkResetDescriptorPool, "vkResetDescriptorPool-descriptorPool-00313"},
        {Command::vkDestroyShaderEXT, "vkDestroyShaderEXT-shader-08482"},
        {Command::vkDestroyAccelerationStructureKHR, "vkDestroyAccelerationStructureKHR-accelerationStructure-02442"},
        {Command::vkDestroySwapchainKHR, "vkDestroySwapchainKHR-swapchain-01282"},
    };
    const auto* found = std::ranges::find(kVuids, command, &std::pair<Command, std::string_view>::first);
    return found != std::end(kVuids) ? found->second : "";
}

void report_in_use(Check& check, Object& object, const Origin& use, Point until, const Ref<>& through_set = {},
                   const Ref<>& pool = {}, Severity severity = Severity::Error) {
    if (Draft finding = check.report(Rule::LifetimeDestroyedInUse, severity, &object, use.call, check.call)) {
        finding
            .says(describe(check, &object), pool ? text(" is freed with ", describe(check, pool)) : " is destroyed",
                  " while ", describe_submit(check, use), " may still use it",
                  through_set ? text(" through ", describe(check, through_set), ".") : ".")
            .why(why_pending(check, until))
            .fix(wait_that_proves(check, until), " first, or put off the destruction until that frame has finished.")
            .spec(in_use_vuid(check.call.command()))
            .object(pool)
            .object(through_set)
            .side("use", use)
            .side_here("destroy")
            .missing_edge(0, 1);
    }
}

// A present is not a batch in the specification's sense either. Without present fences, the most that a program can
// wait for before it destroys a present's semaphore is later work on the same queue, as Zink does.
bool is_overtaken(const Schedule& schedule, const Batch& batch) {
    const Lane& lane = schedule.lane(batch.lane());
    if (lane.kind != LaneKind::Present) return false;
    const auto commands = lane.queue->state.lanes[static_cast<size_t>(LaneKind::Commands)];
    return commands && schedule.lane(*commands).last_finished > batch.origin.submit;
}

void check_semaphore(Check& check, Semaphore& semaphore) {
    const Schedule& schedule = check.schedule();
    const auto is_ours = [&](const SemaphoreUse& use) { return use.semaphore == Ref<Semaphore>(&semaphore); };
    for (const auto& lane : schedule.lanes()) {
        // An acquire is not a batch in the specification's sense, and no idle wait covers it.
        if (lane->kind == LaneKind::Acquire || !schedule.is_pending({lane->index, semaphore.last_uses[lane->index]}))
            continue;
        const Point until{lane->index, semaphore.last_uses[lane->index]};
        const Batch* batch = schedule.find(until);
        if (batch != nullptr && !is_overtaken(schedule, *batch) &&
            (std::ranges::any_of(batch->waits, is_ours) || std::ranges::any_of(batch->signals, is_ours))) {
            return report_in_use(check, semaphore, batch->origin, until);
        }
    }
}

// The specification lets a pool go once all its queries have given results, though a copy of them may still be pending.
bool results_free_pool(const Schedule& schedule, const QueryPool& pool, const PendingUse& use) {
    return use.call.command() == Command::vkCmdCopyQueryPoolResults && use.batch->released &&
           use.batch->origin.submit <= pool.results_read_after &&
           std::ranges::none_of(pool.writers, [&](Point writer) { return schedule.is_pending(writer); });
}

void check_recorded_uses(Check& check, Object& object, Pool* pool) {
    const auto use = find_pending_use(check.device(), object, UseKind::Any);
    if (!use) return;
    if (object.type == Event::kType && static_cast<Event&>(object).state.seen_through == use->at) return;
    if (object.type == QueryPool::kType && results_free_pool(check.schedule(), static_cast<QueryPool&>(object), *use))
        return;
    report_in_use(check, object, origin_at(check.schedule(), use->at, use->call), use->at, use->through_set, pool,
                  use->certain ? Severity::Error : Severity::Warning);
    // Whatever else is destroyed under this work, or under the work before it, has the same cause.
    for (const auto& batch : check.schedule().lane(use->at.lane).batches) {
        if (batch->end > use->batch->end) break;
        for (Execution& execution : batch->executions) execution.reported_in_use = true;
    }
}

}  // namespace

void check_not_in_use(Check& check, Object& object, Pool* with_pool) {
    if (object.type == Fence::kType) {
        const Batch* pending = pending_signal_of(check, static_cast<Fence&>(object));
        if (pending != nullptr && check.schedule().lane(pending->lane()).kind != LaneKind::Acquire) {
            report_in_use(check, object, pending->origin, pending->finish());
        }
    } else if (object.type == Semaphore::kType) {
        check_semaphore(check, static_cast<Semaphore&>(object));
    } else if (can_be_recorded(object.type)) {
        check_recorded_uses(check, object, with_pool);
    }
}

}  // namespace fencepost::rules
