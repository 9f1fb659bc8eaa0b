#include "findings/rule_table.h"

#include <array>

namespace fencepost {
namespace {

constexpr std::array kRules{
    RuleInfo{Rule::ThreadRace, "thread.race", Severity::Error, "Two threads use one object at the same time",
             "Calls on two threads overlap on one object, and one of them needs it externally synchronized. Recording "
             "into a command buffer uses its pool. Sharing under a lock is legal. A submit that overlaps a wait on its "
             "fence is a warning.",
             "Give each thread its own object, or hold one lock around both calls.",
             "vkUpdateDescriptorSets-pDescriptorWrites-06993",
             "thread 1: vkCmdDraw(a)  // a and b come from one pool\n"
             "thread 2: vkCmdDraw(b)",
             "thread 1: vkCmdDraw(a)  // a comes from thread 1's pool\n"
             "thread 2: vkCmdDraw(b)  // b comes from thread 2's pool"},
    RuleInfo{Rule::ThreadOwnership, "thread.ownership", Severity::Error, "A command pool moves to another thread",
             "With `ownership = strict`, a second thread records from a command pool that was not reset in between. "
             "This is a house rule: Vulkan allows the handover.",
             "Keep one pool for each thread and frame in flight, or reset the pool before handing it over.", "",
             "thread 1: record a from pool\n"
             "thread 2: record b from pool",
             "thread 1: record a from pool\n"
             "// once a has finished:\n"
             "vkResetCommandPool(pool)\n"
             "thread 2: record b from pool"},
    RuleInfo{Rule::EventWaitNeverSet, "event.wait-never-set", Severity::Error, "A wait on an event that nothing sets",
             "A submitted command waits on an event that has not been set since it was created or last reset. The "
             "queue can wait for ever.",
             "Set the event earlier on the same queue, or from the host before the submit.",
             "vkCmdWaitEvents2-pEvents-03841 vkCmdWaitEvents2-pEvents-03840 vkCmdWaitEvents-srcStageMask-01158",
             "vkCmdWaitEvents(cb, event)\n"
             "vkQueueSubmit(queue, cb)",
             "vkCmdSetEvent(cb, event)\n"
             "vkCmdWaitEvents(cb, event)\n"
             "vkQueueSubmit(queue, cb)"},
    RuleInfo{Rule::EventStaleWait, "event.stale-wait", Severity::Warning, "An event is still set from an earlier use",
             "Setting an event that is already signaled does nothing, so the wait that follows passes at once and "
             "orders nothing. A wait does not reset its event.",
             "Reset the event once in each cycle: after its last wait, or from the host after the frame's fence.", "",
             "every frame:\n"
             "  vkCmdSetEvent(event, src)\n"
             "  vkCmdWaitEvents(event, src, dst)",
             "every frame, after its fence:\n"
             "  vkCmdSetEvent(event, src)\n"
             "  vkCmdWaitEvents(event, src, dst)\n"
             "  vkCmdResetEvent(event, dst)"},
    RuleInfo{Rule::EventCrossQueueWait, "event.cross-queue-wait", Severity::Error,
             "An event is set on one queue and awaited on another",
             "Events order work within one queue only. This holds for two queues of one family too, and even if a "
             "semaphore or fence separates the set from the wait.",
             "Use a semaphore between queues.", "vkCmdWaitEvents2-pEvents-03841",
             "queue 1: vkCmdSetEvent(event)\n"
             "queue 2: vkCmdWaitEvents(event)",
             "queue 1: vkQueueSubmit(producer, signal semaphore)\n"
             "queue 2: vkQueueSubmit(consumer, wait semaphore)"},
    RuleInfo{Rule::EventCrossQueueReset, "event.cross-queue-reset", Severity::Error,
             "An event is reset while another queue uses it",
             "Nothing orders a reset on one queue with a set or wait on another. The reset can land between the two, "
             "and the wait then never ends.",
             "Give each queue its own event, or wait on the host for the other queue's work before this submit.",
             "vkQueueSubmit-pCommandBuffers-00065 vkQueueSubmit2-commandBuffer-03867",
             "queue 1: vkCmdSetEvent(event), vkCmdWaitEvents(event)\n"
             "queue 2: vkCmdResetEvent(event)",
             "queue 1: vkCmdSetEvent(event), vkCmdWaitEvents(event), signal fence\n"
             "vkWaitForFences(fence)\n"
             "queue 2: vkCmdResetEvent(event)"},
    RuleInfo{Rule::EventCrossQueuePending, "event.cross-queue-pending", Severity::Note,
             "Two queues have pending work that names one event",
             "A submit names an event that pending work on another queue names too. Nothing races here, but the "
             "specification forbids it at submit time.",
             "Give each queue its own event, or wait on the host for the other queue's work before this submit.",
             "vkQueueSubmit-pCommandBuffers-00065 vkQueueSubmit2-commandBuffer-03867",
             "queue 1: use event, signal semaphore\n"
             "queue 2: wait semaphore, vkCmdResetEvent(event)",
             "queue 1: use event_1, signal semaphore\n"
             "queue 2: wait semaphore, use event_2"},
    RuleInfo{
        Rule::EventResetRace, "event.reset-race", Severity::Error, "A device reset races a set or wait",
        "No execution dependency links a reset with the set or wait before it, or with the set after it. A reset's "
        "stage mask says what it waits for; nothing waits for the reset. A host set races any reset that is pending.",
        "Reset at the wait's destination stages, and put a barrier or a fence wait between a reset and the next set.",
        "vkCmdResetEvent-event-03834 vkCmdResetEvent-event-03835 vkCmdResetEvent2-event-03831 "
        "vkCmdResetEvent2-event-03832",
        "vkCmdResetEvent(event, ALL_COMMANDS)\n"
        "vkCmdSetEvent(event, TRANSFER)",
        "vkCmdResetEvent(event, ALL_COMMANDS)\n"
        "vkCmdPipelineBarrier(ALL_COMMANDS, ALL_COMMANDS)\n"
        "vkCmdSetEvent(event, TRANSFER)"},
    RuleInfo{Rule::EventHostResetInUse, "event.host-reset-in-use", Severity::Error,
             "The host resets an event that a queue may be waiting on",
             "Nothing orders vkResetEvent with a submitted wait on the event. If the reset comes first, the wait never "
             "ends.",
             "Wait for the fence of the submit that waits on the event, then reset it.",
             "vkResetEvent-event-03821 vkResetEvent-event-03822",
             "vkQueueSubmit(waits on event, fence)\n"
             "vkResetEvent(event)",
             "vkQueueSubmit(waits on event, fence)\n"
             "vkWaitForFences(fence)\n"
             "vkResetEvent(event)"},
    RuleInfo{Rule::EventHostSetLate, "event.host-set-late", Severity::Error,
             "The host sets an event after submitting the wait",
             "vkSetEvent is called while a pending command buffer waits on the event. It is a warning if a timeline "
             "semaphore still holds that work back.",
             "Set the event before the submit. To start submitted work from the host, use a timeline semaphore.",
             "vkSetEvent-event-09543",
             "vkQueueSubmit(waits on event)\n"
             "vkSetEvent(event)",
             "vkSetEvent(event)\n"
             "vkQueueSubmit(waits on event)"},
    RuleInfo{Rule::EventWaitMismatch, "event.wait-mismatch", Severity::Error, "A wait does not match its set",
             "The wait and the set that took effect disagree: they mix the two versions of the commands, srcStageMask "
             "is not the union of the sets' masks (with HOST for a host set), or their dependency infos differ.",
             "Pass the wait the same stages or dependency info as the set, with the same version of the command.",
             "vkCmdWaitEvents-srcStageMask-01158 vkCmdWaitEvents-pEvents-03847 vkCmdWaitEvents2-pEvents-03837 "
             "vkCmdWaitEvents2-pEvents-03839 vkCmdWaitEvents2-pEvents-10788 vkCmdWaitEvents2-pEvents-10789 "
             "vkCmdWaitEvents2-pEvents-10790",
             "vkCmdSetEvent(event, TRANSFER)\n"
             "vkCmdWaitEvents(event, srcStageMask = COMPUTE_SHADER)",
             "vkCmdSetEvent(event, TRANSFER)\n"
             "vkCmdWaitEvents(event, srcStageMask = TRANSFER)"},
    RuleInfo{Rule::EventDeviceOnly, "event.device-only", Severity::Error, "The host uses a device-only event",
             "The host sets, resets or queries an event that was created with VK_EVENT_CREATE_DEVICE_ONLY_BIT.",
             "Create the event without that flag, or use it from command buffers only.",
             "vkSetEvent-event-03941 vkResetEvent-event-03823 vkGetEventStatus-event-03940",
             "vkCreateEvent(DEVICE_ONLY)\n"
             "vkResetEvent(event)",
             "vkCreateEvent(DEVICE_ONLY)\n"
             "vkCmdResetEvent2(cb, event)"},
    RuleInfo{Rule::CommandBufferResetInUse, "command-buffer.reset-in-use", Severity::Error,
             "A pending command buffer is reset, begun or freed",
             "A command buffer, or its pool, is reset, begun again, freed or destroyed before the host has seen its "
             "submit finish.",
             "Wait for the fence of the submit that used the command buffer first.",
             "vkResetCommandBuffer-commandBuffer-00045 vkBeginCommandBuffer-commandBuffer-00049 "
             "vkFreeCommandBuffers-pCommandBuffers-00047 vkResetCommandPool-commandPool-00040 "
             "vkDestroyCommandPool-commandPool-00041",
             "vkQueueSubmit(cb, fence[1])\n"
             "vkWaitForFences(fence[0])\n"
             "vkResetCommandBuffer(cb)",
             "vkQueueSubmit(cb, fence[1])\n"
             "vkWaitForFences(fence[1])\n"
             "vkResetCommandBuffer(cb)"},
    RuleInfo{
        Rule::CommandBufferResubmitInUse, "command-buffer.resubmit-in-use", Severity::Error,
        "A pending command buffer is submitted again",
        "A command buffer without SIMULTANEOUS_USE is submitted or executed while it is pending, or twice in one call.",
        "Wait for the earlier submit, or begin the command buffer with VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT.",
        "vkQueueSubmit-pCommandBuffers-00071 vkQueueSubmit-pCommandBuffers-00073 vkQueueSubmit2-commandBuffer-03875 "
        "vkQueueSubmit2-commandBuffer-03877 vkCmdExecuteCommands-pCommandBuffers-00091",
        "vkQueueSubmit(cb)\n"
        "vkQueueSubmit(cb)",
        "vkQueueSubmit(cb, fence)\n"
        "vkWaitForFences(fence)\n"
        "vkQueueSubmit(cb)"},
    RuleInfo{
        Rule::CommandBufferInvalidated, "command-buffer.invalidated", Severity::Error,
        "A command buffer is submitted after it became invalid",
        "Since it was recorded, an object that it uses was destroyed, a set that it binds was updated, or a secondary "
        "that it executes was reset or reused; or it was for one submit only and has had it.",
        "Record the command buffer again after the change, or make the change before recording.",
        "vkQueueSubmit-pCommandBuffers-00070 vkQueueSubmit-pCommandBuffers-00072 vkQueueSubmit2-commandBuffer-03874 "
        "vkQueueSubmit2-commandBuffer-03876 vkCmdExecuteCommands-pCommandBuffers-00089",
        "vkCmdBindDescriptorSets(cb, set)\n"
        "vkUpdateDescriptorSets(set)\n"
        "vkQueueSubmit(cb)",
        "vkUpdateDescriptorSets(set)\n"
        "vkCmdBindDescriptorSets(cb, set)\n"
        "vkQueueSubmit(cb)"},
    RuleInfo{Rule::LifetimeDestroyedInUse, "lifetime.destroyed-in-use", Severity::Error,
             "An object is destroyed while pending work uses it",
             "An object, or its memory, is destroyed or freed before the host has seen the work that uses it finish. "
             "The use may be through a descriptor.",
             "Defer the destruction until the fence of the last submit that uses the object has been waited for.",
             "vkDestroyEvent-event-01145 vkDestroyFence-fence-01120 vkDestroySemaphore-semaphore-05149 "
             "vkDestroyBuffer-buffer-00922 vkDestroyImage-image-01000 vkDestroyBufferView-bufferView-00936 "
             "vkDestroyImageView-imageView-01026 vkFreeMemory-memory-00677 vkDestroySampler-sampler-01082 "
             "vkDestroyPipeline-pipeline-00765 vkDestroyFramebuffer-framebuffer-00892 "
             "vkDestroyRenderPass-renderPass-00873 vkDestroyQueryPool-queryPool-00793 "
             "vkFreeDescriptorSets-pDescriptorSets-00309 vkDestroyDescriptorPool-descriptorPool-00303 "
             "vkResetDescriptorPool-descriptorPool-00313 vkDestroySwapchainKHR-swapchain-01282",
             "vkQueueSubmit(copy from staging, fence)\n"
             "vkDestroyBuffer(staging)",
             "vkQueueSubmit(copy from staging, fence)\n"
             "vkWaitForFences(fence)\n"
             "vkDestroyBuffer(staging)"},
    RuleInfo{Rule::DescriptorUpdateInUse, "descriptor.update-in-use", Severity::Error,
             "A descriptor set is updated while pending work uses it",
             "A write or copy changes a set that a pending draw or dispatch uses, and the binding is neither "
             "UPDATE_AFTER_BIND nor UPDATE_UNUSED_WHILE_PENDING.",
             "Keep one set for each frame in flight, and update it after that frame's fence.",
             "vkUpdateDescriptorSets-None-03047",
             "vkQueueSubmit(draw with set, fence)\n"
             "vkUpdateDescriptorSets(set)",
             "vkQueueSubmit(draw with set[0], fence[0])\n"
             "vkWaitForFences(fence[1])\n"
             "vkUpdateDescriptorSets(set[1])"},
    RuleInfo{Rule::FenceResetInUse, "fence.reset-in-use", Severity::Error,
             "A fence is reset while its signal is pending",
             "The fence is reset before the host has seen the work that signals it finish.",
             "Wait for the fence before resetting it.", "vkResetFences-pFences-01123",
             "vkQueueSubmit(cb, fence)\n"
             "vkResetFences(fence)",
             "vkQueueSubmit(cb, fence)\n"
             "vkWaitForFences(fence)\n"
             "vkResetFences(fence)"},
    RuleInfo{Rule::FenceSubmitSignaled, "fence.submit-signaled", Severity::Error, "A signaled fence is submitted",
             "A submit, sparse bind, acquire or present is given a fence that is already signaled, so waiting for it "
             "proves nothing.",
             "Reset the fence between waiting for it and using it again.",
             "vkQueueSubmit-fence-00063 vkQueueSubmit2-fence-04894 vkQueueBindSparse-fence-01113 "
             "vkAcquireNextImageKHR-fence-01287 VkAcquireNextImageInfoKHR-fence-01289 "
             "VkSwapchainPresentFenceInfoKHR-pFences-07758",
             "vkWaitForFences(fence)\n"
             "vkQueueSubmit(cb, fence)",
             "vkWaitForFences(fence)\n"
             "vkResetFences(fence)\n"
             "vkQueueSubmit(cb, fence)"},
    RuleInfo{Rule::FenceSubmitInUse, "fence.submit-in-use", Severity::Error,
             "A fence is submitted while its signal is pending",
             "A submit, sparse bind, acquire or present is given a fence that earlier work has yet to signal.",
             "Use one fence for each submit in flight.",
             "vkQueueSubmit-fence-00064 vkQueueSubmit2-fence-04895 vkQueueBindSparse-fence-01114 "
             "vkAcquireNextImageKHR-fence-10066 VkAcquireNextImageInfoKHR-fence-10067 "
             "VkSwapchainPresentFenceInfoKHR-pFences-07759",
             "vkQueueSubmit(a, fence)\n"
             "vkQueueSubmit(b, fence)",
             "vkQueueSubmit(a, fence[0])\n"
             "vkQueueSubmit(b, fence[1])"},
    RuleInfo{
        Rule::SemaphoreWaitWithoutSignal, "semaphore.wait-without-signal", Severity::Error,
        "A binary semaphore is awaited with no signal to consume",
        "Each wait on a binary semaphore consumes one signal, which must have been submitted already, along with all "
        "that it depends on.",
        "Submit the signal first, and give each waiter its own semaphore. Only timeline semaphores allow "
        "wait-before-signal.",
        "vkQueueSubmit-pWaitSemaphores-03238 vkQueueSubmit2-semaphore-03873 vkQueueBindSparse-pWaitSemaphores-03245 "
        "vkQueuePresentKHR-pWaitSemaphores-03268 vkQueueSubmit-pWaitSemaphores-00068 vkQueueSubmit2-semaphore-03871 "
        "vkQueueBindSparse-pWaitSemaphores-01116 vkQueuePresentKHR-pWaitSemaphores-01294",
        "vkQueueSubmit(queue_2, wait semaphore)\n"
        "vkQueueSubmit(queue_1, signal semaphore)",
        "vkQueueSubmit(queue_1, signal semaphore)\n"
        "vkQueueSubmit(queue_2, wait semaphore)"},
    RuleInfo{Rule::SemaphoreDoubleSignal, "semaphore.double-signal", Severity::Error,
             "A binary semaphore is signaled twice",
             "A binary semaphore is signaled again and no wait on the first signal is ordered before that; or an "
             "acquire is given a semaphore that is signaled or still in use.",
             "Pair each signal with one wait. Use one acquire semaphore for each frame in flight.",
             "vkQueueSubmit-pSignalSemaphores-00067 vkQueueSubmit2-semaphore-03868 "
             "vkQueueBindSparse-pSignalSemaphores-01115 vkAcquireNextImageKHR-semaphore-01286 "
             "vkAcquireNextImageKHR-semaphore-01779 VkAcquireNextImageInfoKHR-semaphore-01288 "
             "VkAcquireNextImageInfoKHR-semaphore-01781",
             "vkQueueSubmit(a, signal done)\n"
             "vkQueueSubmit(b, signal done)\n"
             "vkQueueSubmit(c, wait done)",
             "vkQueueSubmit(a, signal done[0])\n"
             "vkQueueSubmit(b, signal done[1])\n"
             "vkQueueSubmit(c, wait done[0] and done[1])"},
    RuleInfo{
        Rule::SemaphoreTimelineOrder, "semaphore.timeline-order", Severity::Error, "A timeline semaphore may not rise",
        "A signal does not exceed the value before it, two signals are not ordered with each other, or a host signal "
        "is not below every pending one.",
        "Signal strictly rising values in a fixed order. One timeline for each queue is the simplest way.",
        "VkSubmitInfo-pSignalSemaphores-03242 VkSubmitInfo2-semaphore-03882 VkBindSparseInfo-pSignalSemaphores-03249 "
        "VkSemaphoreSignalInfo-value-03258 VkSemaphoreSignalInfo-value-03259",
        "queue 1: signal timeline = 1\n"
        "queue 2: signal timeline = 2",
        "queue 1: signal timeline = 1\n"
        "queue 2: wait timeline = 1, signal timeline = 2"},
    RuleInfo{Rule::SemaphorePresentReuse, "semaphore.present-reuse", Severity::Error,
             "A semaphore is signaled while a present may still wait on it",
             "A submit's fence says nothing about the present after it. The present's semaphore is free again only "
             "once that image has been acquired again, or a present fence or present wait says so.",
             "Keep one present semaphore for each swapchain image, and index them by the acquired image.",
             "vkQueueSubmit-pSignalSemaphores-00067 vkQueueSubmit2-semaphore-03868",
             "vkQueueSubmit(signal rendered[frame % 2])\n"
             "vkQueuePresentKHR(wait rendered[frame % 2])",
             "vkQueueSubmit(signal rendered[image_index])\n"
             "vkQueuePresentKHR(wait rendered[image_index])"},
    RuleInfo{Rule::TransferAcquireWithoutRelease, "transfer.acquire-without-release", Severity::Error,
             "An ownership acquire has no release",
             "A barrier acquires a range from another queue family, but that family has not released it, or the range "
             "was written since.",
             "Record a matching release barrier on the source family, after its last write.",
             "vkQueueSubmit-pSubmits-02207 vkQueueSubmit2-commandBuffer-03879 vkQueueSubmit-pSubmits-10911 "
             "vkQueueSubmit2-commandBuffer-10910",
             "transfer queue: signal semaphore\n"
             "graphics queue: wait semaphore, acquire barrier",
             "transfer queue: release barrier, signal semaphore\n"
             "graphics queue: wait semaphore, acquire barrier"},
    RuleInfo{Rule::TransferUnordered, "transfer.unordered", Severity::Error,
             "An ownership acquire can run before its release",
             "The release and the acquire match, but no semaphore or host wait orders them.",
             "Signal a semaphore from the releasing submit and wait for it in the acquiring one.",
             "vkQueueSubmit-pSubmits-02207 vkQueueSubmit2-commandBuffer-03879",
             "transfer queue: release barrier\n"
             "graphics queue: acquire barrier",
             "transfer queue: release barrier, signal semaphore\n"
             "graphics queue: wait semaphore, acquire barrier"},
    RuleInfo{Rule::TransferMismatch, "transfer.mismatch", Severity::Error, "The halves of an ownership transfer differ",
             "A release overlaps the acquire, but their ranges, queue families or image layouts are not the same.",
             "Give both barriers the same range, families and layouts.",
             "vkQueueSubmit-pSubmits-02207 vkQueueSubmit2-commandBuffer-03879",
             "release: TRANSFER_DST_OPTIMAL -> SHADER_READ_ONLY_OPTIMAL\n"
             "acquire: TRANSFER_DST_OPTIMAL -> GENERAL",
             "release: TRANSFER_DST_OPTIMAL -> SHADER_READ_ONLY_OPTIMAL\n"
             "acquire: TRANSFER_DST_OPTIMAL -> SHADER_READ_ONLY_OPTIMAL"},
    RuleInfo{Rule::TransferMissing, "transfer.missing", Severity::Error, "A queue family reads what another one owns",
             "An EXCLUSIVE resource is read by one queue family after another wrote it and never handed it over, so "
             "its contents are undefined. A read by a fragment shader or an indirect command is a warning.",
             "Release the range on the writing family and acquire it on the reading one, or create the resource as "
             "CONCURRENT.",
             "vkQueueSubmit-pSubmits-02808",
             "compute queue:  write image, signal semaphore\n"
             "graphics queue: wait semaphore, sample image",
             "compute queue:  write image, release barrier, signal semaphore\n"
             "graphics queue: wait semaphore, acquire barrier, sample image"},
    RuleInfo{Rule::HangDeadlock, "hang.deadlock", Severity::Error, "Waits that can never end",
             "Waits form a cycle that no legal call can break, or an endless host wait depends on a wait that can "
             "never pass. The report follows the chain from the stuck thread to its root.",
             "Submit each signal ahead of the work that waits for it, or on a queue that the wait does not block.",
             "vkAcquireNextImageKHR-surface-07783",
             "vkQueueSubmit(queue, wait timeline = 1)\n"
             "vkQueueSubmit(queue, signal timeline = 1)\n"
             "vkQueueWaitIdle(queue)",
             "vkQueueSubmit(queue, signal timeline = 1)\n"
             "vkQueueSubmit(queue, wait timeline = 1)\n"
             "vkQueueWaitIdle(queue)"},
    RuleInfo{
        Rule::HangStall, "hang.stall", Severity::Warning, "A thread waits and nothing advances",
        "A host wait, or a run of timeouts or polls, has lasted `hang_timeout_ms` and nothing that it depends on "
        "has advanced. It is a note for a parked helper thread, a hidden window, or work that the driver is still "
        "executing. Any other call that stays blocked for as long is reported too, and so is a wait that times out on "
        "something that nothing will signal, if the program then aborts or exits.",
        "Look at the root of the chain: make sure that every path submits or signals what is awaited there.", "",
        "vkWaitForFences(fence)\n"
        "vkResetFences(fence)\n"
        "if (vkAcquireNextImageKHR() == OUT_OF_DATE) return\n"
        "vkQueueSubmit(cb, fence)",
        "vkWaitForFences(fence)\n"
        "if (vkAcquireNextImageKHR() == OUT_OF_DATE) return\n"
        "vkResetFences(fence)\n"
        "vkQueueSubmit(cb, fence)"},
    RuleInfo{
        Rule::HangOutsideVulkan, "hang.outside-vulkan", Severity::Note, "The program stops halfway through a frame",
        "An image is acquired or a command buffer is being recorded, and no thread has called Vulkan for "
        "`hang_timeout_ms`. The report shows where each thread is, so a deadlock on the program's own locks shows.",
        "Look at where each thread is blocked. Nothing is wrong if the program is idle by design.", "",
        "thread 1: vkAcquireNextImageKHR(); lock(a); lock(b)\n"
        "thread 2: lock(b); lock(a)",
        "thread 1: vkAcquireNextImageKHR(); lock(a); lock(b)\n"
        "thread 2: lock(a); lock(b)"},
    RuleInfo{Rule::HangInterrupted, "hang.interrupted", Severity::Note, "The run was stopped from outside",
             "`fencepost run` reached its `--timeout` or was sent a signal that ends the run. Before it stops the "
             "program, each process says what its threads are doing.",
             "If the program should have ended by now, look at where each thread is.", "",
             "fencepost run --timeout 60 -- ./test-that-never-ends", "fencepost run --timeout 60 -- ./test-that-ends"},
    RuleInfo{Rule::HangEnded, "hang.ended", Severity::Note, "A reported wait ended after all",
             "A wait that was reported as a hang has returned, so the program was slow there and not stuck.",
             "If such waits are expected, raise `hang_timeout_ms`.", "",
             "hang_timeout_ms = 5000   // and a bake that takes 20 s", "hang_timeout_ms = 60000"},
    RuleInfo{Rule::HangDeviceLost, "hang.device-lost", Severity::Warning, "The device was lost",
             "The driver returned VK_ERROR_DEVICE_LOST. The report lists the submits that were in flight; the cause is "
             "likely among them.",
             "Fix any earlier finding first, then look in the listed submits for endless shaders and accesses out of "
             "bounds.",
             "", "", ""},
    RuleInfo{Rule::MemoryHostWriteInFlight, "memory.host-write-in-flight", Severity::Error,
             "The host overwrites memory that pending work reads",
             "Mapped bytes that a submitted command reads changed before the host saw that command finish, and no "
             "device write explains it. A read by a fragment shader or an indirect command is a warning. With "
             "host_access = trap, the store itself is reported, also to bytes that the command writes. So is a copy to "
             "an image, or a layout transition, that the host makes while work on those texels is pending.",
             "Keep one region for each frame in flight, and write it only after that frame's fence.", "",
             "vkQueueSubmit(reads uniforms, fence)\n"
             "memcpy(uniforms, next_frame)",
             "vkQueueSubmit(reads uniforms[0], fence[0])\n"
             "vkWaitForFences(fence[1])\n"
             "memcpy(uniforms[1], next_frame)"},
    RuleInfo{Rule::MemoryHostReadInFlight, "memory.host-read-in-flight", Severity::Error,
             "The host reads memory that pending work writes",
             "With host_access = trap, the host loaded bytes that a submitted command writes before it saw that "
             "command finish. Otherwise loads are invisible, and it is a warning: the host mapped or invalidated only "
             "such bytes, and unmapped them with the write still pending. A copy that the host makes from an image is "
             "seen with no trap.",
             "Wait for the submit's fence before reading.", "",
             "vkQueueSubmit(writes results, fence)\n"
             "memcpy(answer, results)\n"
             "vkWaitForFences(fence)",
             "vkQueueSubmit(writes results, fence)\n"
             "vkWaitForFences(fence)\n"
             "memcpy(answer, results)"},
    RuleInfo{Rule::MemoryUnflushed, "memory.unflushed", Severity::Warning,
             "The device reads non-coherent memory that the host has not flushed",
             "A command reads mapped bytes of memory without HOST_COHERENT, and no flush or device write has ever "
             "covered any of them. It is an error if they changed after their last flush. Unmapping does not flush.",
             "Call vkFlushMappedMemoryRanges after writing and before submitting, or use HOST_COHERENT memory.", "",
             "memcpy(staging, data)\n"
             "vkQueueSubmit(reads staging)",
             "memcpy(staging, data)\n"
             "vkFlushMappedMemoryRanges(staging)\n"
             "vkQueueSubmit(reads staging)"},
    RuleInfo{Rule::MemoryCrossQueueRace, "memory.cross-queue-race", Severity::Error,
             "Two queues access the same memory with nothing between them",
             "Accesses on two queues overlap, one of them writes, and nothing orders them. A layout transition is a "
             "write, and CONCURRENT sharing orders nothing. An access by a fragment shader or an indirect command is a "
             "warning.",
             "Signal a semaphore from the earlier submit and wait for it in the later one.", "",
             "queue 1: write buffer\n"
             "queue 2: read buffer",
             "queue 1: write buffer, signal semaphore\n"
             "queue 2: wait semaphore, read buffer"},
    RuleInfo{
        Rule::BarrierReadAfterWrite, "barrier.read-after-write", Severity::Error,
        "A write is not visible to a later read",
        "A read needs an earlier write to be finished, available and visible: a dependency must name the write's stage "
        "and access as its source, and the read's as its destination. Command buffers and submits of one queue order "
        "nothing. A present is a read too. An access by a fragment shader or an indirect command is a warning.",
        "Record a barrier between the two, or correct the field that the report names.", "",
        "vkCmdCopyBuffer(to vertices)\n"
        "vkCmdDraw(from vertices)",
        "vkCmdCopyBuffer(to vertices)\n"
        "barrier(TRANSFER, TRANSFER_WRITE -> VERTEX_INPUT, VERTEX_ATTRIBUTE_READ)\n"
        "vkCmdDraw(from vertices)"},
    RuleInfo{Rule::BarrierWriteAfterRead, "barrier.write-after-read", Severity::Error,
             "A write can overtake an earlier read",
             "A write or a layout transition must wait for earlier reads, those of the previous frame included. Stage "
             "masks are enough. The presentation engine reads a swapchain image until its acquire's semaphore is "
             "signaled, so the first transition must chain from the stage that waits on it.",
             "Record a barrier from the read's stage to the write's, or give each frame in flight its own copy.", "",
             "frame 1: vkCmdDraw(from vertices)\n"
             "frame 2: vkCmdCopyBuffer(to vertices)",
             "frame 1: vkCmdDraw(from vertices)\n"
             "frame 2: barrier(VERTEX_INPUT -> TRANSFER)\n"
             "         vkCmdCopyBuffer(to vertices)"},
    RuleInfo{
        Rule::BarrierWriteAfterWrite, "barrier.write-after-write", Severity::Error,
        "Two writes can land in either order",
        "A write must be finished and available before the next write or layout transition. An attachment's CLEAR, "
        "STORE and DONT_CARE operations all write. If only the destination access is missing, it is a warning.",
        "Record a barrier between the two, or correct the field that the report names.", "",
        "vkCmdClearColorImage(image)\n"
        "vkCmdBlitImage(to image)",
        "vkCmdClearColorImage(image)\n"
        "barrier(TRANSFER, TRANSFER_WRITE -> TRANSFER, TRANSFER_WRITE)\n"
        "vkCmdBlitImage(to image)"},
    RuleInfo{Rule::BarrierUnproved, "barrier.unproved", Severity::Note, "Two unordered accesses may overlap",
             "Two accesses lack a dependency and their ranges overlap, but where in its range one of them lands is not "
             "known. The note says what could not be evaluated.",
             "Nothing, if the two never touch the same memory. Otherwise record a barrier between them.", "",
             "vkCmdDispatch(writes data[index[id]])\n"
             "vkCmdDispatch(reads data[other[id]])",
             "vkCmdDispatch(writes data[index[id]])\n"
             "barrier(COMPUTE_SHADER, SHADER_WRITE -> COMPUTE_SHADER, SHADER_READ)\n"
             "vkCmdDispatch(reads data[other[id]])"},
    RuleInfo{Rule::BarrierHostRead, "barrier.host-read", Severity::Warning,
             "A result is read back but never made visible to the host",
             "A fence does not make the device's writes visible to the host. That takes a barrier to HOST and "
             "HOST_READ, which ALL_COMMANDS does not include, and an invalidate if the memory is not coherent. The "
             "evidence of a read is an invalidate, or a mapped buffer whose only usage is TRANSFER_DST.",
             "Record a barrier to HOST and HOST_READ after the write. Invalidate non-coherent memory after the wait.",
             "",
             "vkCmdCopyBuffer(to readback)\n"
             "vkWaitForFences(fence)\n"
             "memcpy(answer, readback)",
             "vkCmdCopyBuffer(to readback)\n"
             "barrier(TRANSFER, TRANSFER_WRITE -> HOST, HOST_READ)\n"
             "vkWaitForFences(fence)\n"
             "memcpy(answer, readback)"},
    RuleInfo{Rule::ImageLayoutMismatch, "image.layout-mismatch", Severity::Error,
             "An image is not in the layout that a command names",
             "A barrier, render pass, transfer, descriptor, present or host copy names a layout that the subresource "
             "is not in when the command runs. Layouts follow submission order, not the order of recording. A use by a "
             "fragment shader or an indirect command is a warning.",
             "Transition the image first, or name the layout that it is in.",
             "VkImageMemoryBarrier-oldLayout-01197 VkImageMemoryBarrier2-oldLayout-01197 "
             "vkCmdBeginRenderPass-initialLayout-00900 vkCmdBeginRenderPass2-initialLayout-03100 "
             "vkCmdBeginRendering-pRenderingInfo-09592 vkCmdDraw-None-09600 vkCmdDispatch-None-09600 "
             "VkPresentInfoKHR-pImageIndices-01430 VkHostImageLayoutTransitionInfo-oldLayout-09229 "
             "VkCopyMemoryToImageInfo-dstImageLayout-09059 VkCopyImageToMemoryInfo-srcImageLayout-09064 "
             "VkCopyImageToImageInfo-srcImageLayout-09070 VkCopyImageToImageInfo-dstImageLayout-09071",
             "barrier(image, UNDEFINED -> TRANSFER_DST)\n"
             "vkCmdCopyBufferToImage(image)\n"
             "vkCmdDraw(samples image as SHADER_READ_ONLY)",
             "barrier(image, UNDEFINED -> TRANSFER_DST)\n"
             "vkCmdCopyBufferToImage(image)\n"
             "barrier(image, TRANSFER_DST -> SHADER_READ_ONLY)\n"
             "vkCmdDraw(samples image as SHADER_READ_ONLY)"},
    RuleInfo{Rule::ImageUndefinedRead, "image.undefined-read", Severity::Warning,
             "All that a command reads of an image is undefined",
             "The subresources have never been written, or have since been taken from UNDEFINED, left unstored by a "
             "render pass, or overwritten through an alias. A loaded attachment counts once a draw blends or "
             "depth-tests against it.",
             "Keep the contents where the report says that they were discarded, or write the image first.", "",
             "pass 1: depth, storeOp = DONT_CARE\n"
             "pass 2: samples depth",
             "pass 1: depth, storeOp = STORE\n"
             "pass 2: samples depth"},
    RuleInfo{Rule::SwapchainAcquireLimit, "swapchain.acquire-limit", Severity::Error, "An acquire can block for ever",
             "An acquire has no timeout while the application holds more images than the swapchain has beyond the "
             "surface's minImageCount.",
             "Present or release an image first, ask for more images, or give the acquire a timeout.",
             "vkAcquireNextImageKHR-surface-07783 vkAcquireNextImage2KHR-surface-07784",
             "// 3 images, minImageCount 2\n"
             "acquire, acquire, acquire(UINT64_MAX)",
             "// 3 images, minImageCount 2\n"
             "acquire, acquire, present, acquire(UINT64_MAX)"},
    RuleInfo{Rule::AdviceBarrierUnneeded, "advice.barrier-unneeded", Severity::Note, "A barrier was never needed",
             "With advice = on: in all the runs of a pipeline barrier, no two accesses relied on it. Of two barriers "
             "that duplicate each other, one is named. The advice covers only what this run did.",
             "Remove the barrier, unless work that this run left out needs it.", "",
             "vkCmdFillBuffer(counts)\n"
             "barrier(ALL_COMMANDS -> ALL_COMMANDS)\n"
             "vkCmdFillBuffer(totals)",
             "vkCmdFillBuffer(counts)\n"
             "vkCmdFillBuffer(totals)"},
    RuleInfo{Rule::AdviceBarrierTooWide, "advice.barrier-too-wide", Severity::Note,
             "A barrier holds back more than it needs to",
             "With advice = on: narrower stage masks would have done in all the runs of a pipeline barrier, and would "
             "let work of its queue overlap. The advice covers only what this run did.",
             "Give the barrier the masks in the report, unless work that this run left out needs more.", "",
             "vkCmdCopyBuffer(to vertices)\n"
             "barrier(ALL_COMMANDS, MEMORY_WRITE -> ALL_COMMANDS, MEMORY_READ)\n"
             "vkCmdDispatch(other work)\n"
             "vkCmdDraw(from vertices)",
             "vkCmdCopyBuffer(to vertices)\n"
             "barrier(TRANSFER, TRANSFER_WRITE -> VERTEX_INPUT, VERTEX_ATTRIBUTE_READ)\n"
             "vkCmdDispatch(other work)\n"
             "vkCmdDraw(from vertices)"},
    RuleInfo{Rule::LayerLimit, "layer.limit", Severity::Note, "The layer could not check everything",
             "The layer forgot old history to bound its memory, or stood a rule down because the application uses "
             "something that it cannot see into. The message says which and why.",
             "Nothing needs to change in the application; the named checks may miss hazards in this run.", "", "", ""},
    RuleInfo{Rule::LayerUnusedSuppression, "layer.unused-suppression", Severity::Note, "A suppression matched nothing",
             "A line of the suppressions file matched no finding in this run. The bug may be fixed, or the pattern "
             "misspelt.",
             "Remove the line, or correct its pattern.", "", "object:shadow    # the object is named \"shadow-done\"",
             "object:shadow-*"},
};

constexpr bool in_enum_order() {
    for (size_t index = 0; index < kRules.size(); ++index) {
        if (kRules[index].rule != static_cast<Rule>(index)) return false;
    }
    return kRules.size() == static_cast<size_t>(Rule::Count);
}
static_assert(in_enum_order(), "each Rule needs its row, in the order of the enum");

}  // namespace

std::span<const RuleInfo> all_rules() { return kRules; }

}  // namespace fencepost
