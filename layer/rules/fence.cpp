#include "rules/fence.h"

#include "rules/wording.h"

namespace fencepost::rules {
namespace {

struct Vuids {
    std::string_view signaled;
    std::string_view in_use;
};

Vuids vuids_for(Command command) {
    switch (command) {
        case Command::vkQueueSubmit:
            return {"vkQueueSubmit-fence-00063", "vkQueueSubmit-fence-00064"};
        case Command::vkQueueBindSparse:
            return {"vkQueueBindSparse-fence-01113", "vkQueueBindSparse-fence-01114"};
        case Command::vkAcquireNextImageKHR:
            return {"vkAcquireNextImageKHR-fence-01287", "vkAcquireNextImageKHR-fence-10066"};
        case Command::vkAcquireNextImage2KHR:
            return {"VkAcquireNextImageInfoKHR-fence-01289", "VkAcquireNextImageInfoKHR-fence-10067"};
        case Command::vkQueuePresentKHR:
            return {"VkSwapchainPresentFenceInfoKHR-pFences-07758", "VkSwapchainPresentFenceInfoKHR-pFences-07759"};
        default:
            return {"vkQueueSubmit2-fence-04894", "vkQueueSubmit2-fence-04895"};
    }
}

}  // namespace

const Batch* pending_signal_of(const Check& check, const Fence& fence) {
    const bool pending = fence.state.phase == Fence::Phase::Submitted && !fence.opaque() &&
                         check.schedule().is_pending(fence.state.signal);
    return pending ? check.schedule().find(fence.state.signal) : nullptr;
}

void check_fence_is_unsignaled(Check& check, Fence& fence, const Origin& use) {
    const Fence::State& state = fence.state;
    if (state.phase == Fence::Phase::Unsignaled || fence.opaque()) return;
    const Batch* pending = pending_signal_of(check, fence);
    Draft finding = check.error(pending != nullptr ? Rule::FenceSubmitInUse : Rule::FenceSubmitSignaled, &fence,
                                state.origin.call, use.call);
    if (!finding) return;
    const Vuids vuids = vuids_for(use.call.command());
    const std::string name = describe(check, &fence);
    if (pending != nullptr) {
        finding.says(name, " is used again while it still belongs to ", describe_submit(check, state.origin), ".")
            .why(why_pending(check, state.signal))
            .fix("Wait for the fence and reset it first, or keep one for each frame in flight.")
            .spec(vuids.in_use)
            .side("pending", state.origin)
            .side("again", use)
            .missing_edge(0, 1);
        return;
    }
    const bool created_so = state.phase == Fence::Phase::CreatedSignaled;
    finding.says(name, " is already signaled, so waiting for it will not wait for this work.")
        .why(created_so ? "It was created signaled" : text("It was signaled by ", describe_submit(check, state.origin)),
             ", and has not been reset since. Waiting does not reset a fence.")
        .fix("Call vkResetFences after waiting for the fence and before this call.")
        .spec(vuids.signaled)
        .side(created_so ? "created" : "signaled", state.origin)
        .side("again", use);
}

void admit_fence(Check& check, const Batch& batch, Fence& fence) {
    // An acquire is checked before the driver is called, and admitted after.
    const bool is_acquire = check.schedule().lane(batch.lane()).kind == LaneKind::Acquire;
    if (!is_acquire) check_fence_is_unsignaled(check, fence, batch.origin);
    fence.state.phase = Fence::Phase::Submitted;
    fence.state.origin = batch.origin;
    fence.state.signal = batch.finish();
    fence.state.signaled_by = batch.origin.call;
    fence.state.seen_by = {};
}

void withdraw_fences(Batch& batch) {
    for (const Ref<Fence>& each : std::exchange(batch.fences, {})) {
        Fence* fence = each.pin();
        if (fence == nullptr || fence->state.signal != batch.finish()) continue;
        fence->state.phase = Fence::Phase::Unsignaled;
        fence->state.signal = {};
    }
}

void reset_fence(Check& check, Fence& fence) {
    Fence::State& state = fence.state;
    Draft finding = pending_signal_of(check, fence) != nullptr
                        ? check.error(Rule::FenceResetInUse, &fence, state.origin.call, check.call)
                        : Draft();
    if (finding) {
        finding
            .says(describe(check, &fence), " is reset while ", describe_submit(check, state.origin),
                  " may still signal it.")
            .why(why_pending(check, state.signal))
            .fix("Wait for ", describe(check, &fence), " before resetting it.")
            .spec("vkResetFences-pFences-01123")
            .side("pending", state.origin)
            .side_here("reset")
            .missing_edge(0, 1);
    }
    state.phase = Fence::Phase::Unsignaled;
    state.origin = check.here();
    state.borrowed = false;
}

}  // namespace fencepost::rules
