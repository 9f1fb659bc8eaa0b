// The verdict on each order of operations on one event. Unless a step says otherwise, the event is set after the
// transfer stage, holds back the compute stage, and is reset after the compute stage.

#include "event_script.h"

namespace fencepost::test::script {
namespace {

// clang-format off
[[maybe_unused]] const bool kAdded[] = {
add_cases("EventNeverSet", "error event.wait-never-set", {
    {"SinceCreation", {wait()}},
    {"SinceAHostReset", {set(), wait(), kIdle, kHostReset, wait()}},
    {"SinceADeviceReset", {set(), wait(), reset(), barrier(), wait()}},
    {"SinceLastFramesReset", {set(), wait(), reset(), kIdle, wait()}},
    {"SinceAResetOnAnotherQueue", {set(), wait(), kIdle, kOnCompute, reset(), kIdle, kOnGraphics, wait()}},
    {"SetComesAfterTheWait", {wait(), set()}},
    {"HostSetNeverComes", {wait(kHost)}},
    {"HostSetWasUndone", {kHostSet, kHostReset, wait(kHost)}},
    {"BehindATimeline", {after(1), wait(), host_signal(1)}},
    {"TheRestOfTheCycleIsNotBlamed", {wait(), reset(), kIdle, set(), wait(), reset()}},
}),
add_cases("EventNeverSetLegal", "", {
    {"SetJustBefore", {set(), wait()}},
    {"SetInAnEarlierSubmit", {set(), kSubmit, wait()}},
    {"SetInAnEarlierFrame", {set(), kIdle, wait()}},
    {"HostSetBeforeTheSubmit", {kHostSet, wait(kHost)}},
    {"SetHeldBehindATimeline", {after(1), set(), kSubmit, wait(), host_signal(1)}},
    {"SetWithAnEmptyScope", {set(kTop), wait(kTop)}},
}),

add_cases("EventStaleWait", "warning event.stale-wait", {
    {"LeftSetFromTheLastFrame", {set(), wait(), kIdle, set(), wait()}},
    {"LeftSetAndNeverAwaited", {set(), kIdle, set(), wait()}},
    {"LeftSetByAFrameInFlight", {set(), wait(), kSubmit, set(), wait()}},
    {"ReusedWithinAFrame", {set(), wait(), set(), wait()}},
    {"LeftSetByTheHost", {kHostSet, set(), wait()}},
    {"LeftSetWithOtherStages", {set(kVertex), wait(kVertex), kIdle, set(), wait()}},
    {"TwoWaitsAreOneFinding", {set(), wait(), kIdle, set(), wait(), wait()}},
}),
add_cases("EventStaleWaitLegal", "", {
    {"SetOnceWaitOften", {set(), wait(), wait(), kIdle, wait(), kSubmit, wait()}},
    {"RedundantSetWithNoWait", {set(), wait(), kIdle, set(), kIdle, set()}},
    {"RedundantSetThenReset", {set(), wait(), kIdle, set(), kIdle, kHostReset, set(), wait()}},
    {"HostResetBetweenFrames", {set(), wait(), kIdle, kHostReset, set(), wait()}},
    {"TwoSetsInOneSubmit", {set(), set(), wait()}, Only::WholeSubmits},
    {"RedundantHostSet", {kHostSet, wait(kHost), kIdle, kHostSet, wait(kHost)}},
}),

add_cases("EventCrossQueueWait", "error event.cross-queue-wait", {
    {"OtherFamily", {set(), kOnCompute, wait()}},
    {"SameFamily", {set(), kOnGraphics2, wait()}},
    {"BehindASemaphore", {set(), signal(1), kOnCompute, after(1), wait()}},
    {"SubmittedBeforeTheSet", {kOnCompute, after(1), wait(), kOnGraphics, set(), signal(1)}},
    {"BehindAHostWait", {set(), kIdle, kOnCompute, wait()}},
    {"LeftSetSoTheOwnSetDoesNothing", {set(), wait(), kIdle, kOnCompute, set(), wait()}},
    {"TheResetAfterItIsNotBlamed", {set(), kOnCompute, wait(), reset()}},
}),
add_cases("EventCrossQueueWaitLegal", "", {
    {"QueuesTakeTurns", {set(), wait(), reset(), kIdle, kOnCompute, set(), wait(), reset(), kIdle, kOnGraphics, set()}},
    {"ResetAndSetAgainOnTheWaitingQueue", {set(), kIdle, kOnCompute, reset(), barrier(), set(), wait()}},
    {"HostSet", {kHostSet, wait(kHost), kIdle, kOnCompute, wait(kHost)}},
}),

add_cases("EventCrossQueueReset", "error event.cross-queue-reset", {
    {"AgainstAWait", {set(), wait(), kOnCompute, reset()}},
    {"AgainstAWaitAlone", {set(), kIdle, wait(), kOnGraphics2, reset(kAll)}},
    {"AgainstASet", {set(), kOnCompute, reset()}},
    {"SubmittedBeforeTheSet", {kOnCompute, reset(), kOnGraphics, set(), wait()}},
    {"SubmittedBeforeTheWait", {set(), kIdle, kOnCompute, reset(), kOnGraphics, wait()}},
    {"SemaphoreSignaledTooEarly", {set(), signal(1), wait(), kOnCompute, after(1), reset()}},
    {"HostWaitedForTheWrongQueue", {set(), wait(), kOnGraphics2, kIdle, kOnCompute, reset()}},
    {"BothHeldByOneTimeline", {after(1), set(), wait(), kOnCompute, after(1), reset(), host_signal(1)}},
}),
add_cases("EventCrossQueueResetLegal", "", {
    {"HostSawTheWaitFinish", {set(), wait(), kIdle, kOnCompute, reset()}},
    {"HostSawItThroughAThirdQueue", {set(), wait(), signal(1), kOnGraphics2, after(1), kIdle, kOnCompute, reset()}},
    {"HostPolledTheLastReset", {set(), kPollUntilSet, wait(), reset(kAll), kPollUntilReset, kOnCompute, set(), wait()}},
}),

add_cases("EventCrossQueuePendingLegal", "note event.cross-queue-pending", {
    {"ResetBehindASemaphore", {set(), wait(), signal(1), kOnCompute, after(1), reset()}},
    {"ResetSubmittedFirstButOrderedLast", {kOnCompute, after(1), reset(), kOnGraphics, set(), wait(), signal(1)}},
    {"TurnsBehindASemaphore", {set(), wait(), reset(), signal(1), kOnCompute, after(1), set(), wait(), reset()}},
    {"TwoResets", {reset(), kOnCompute, reset()}},
    {"TwoWaitsForTheHost", {kHostSet, wait(kHost), kOnCompute, wait(kHost)}},
}),

add_cases("EventResetRace", "error event.reset-race", {
    {"ResetThenSet", {kHostSet, reset(kCopy), set()}},
    {"FullResetThenNarrowSet", {reset(kAll), set(), wait()}},
    {"SetThenReset", {set(), reset(kCopy)}},
    {"WaitThenResetInAnotherPipeline", {set(), wait(), reset(kFragment)}},
    {"WaitThenResetInAnEarlierStage", {set(kCopy, kFragment), wait(kCopy, kFragment), reset(kVertex)}},
    {"WaitThenResetAtTheTop", {set(), wait(), reset(kTop)}},
    {"WaitHoldsNothingBack", {set(kCopy, kBottom), wait(kCopy, kBottom), reset()}},
    {"OnlyTheLastWaitIsCovered", {set(), wait(kCopy, kFragment), wait(), reset()}, Only::Sync1},
    {"OneEventForFramesInFlight", {set(), wait(), reset(), kSubmit, set(), wait(), reset()}},
    {"BarrierMissesTheWait", {set(), wait(), barrier(kVertex, kFragment), reset(kFragment)}},
    {"BarrierMissesTheSet", {reset(), barrier(kAll, kFragment), set()}},
    {"BarrierComesTooEarly", {barrier(), reset(), set()}},
    {"BarriersChainInTheWrongOrder", {set(), wait(), barrier(kCopy, kColor), barrier(kCompute, kCopy), reset(kColor)}},
    {"SemaphoreHoldsBackAnotherStage", {reset(), signal(1), after(1, kFragment), set()}},
    {"SemaphoreSignaledTooEarly", {signal(1), reset(), after(1), set()}},
    {"SemaphoreCoversAnotherStage", {set(), wait(), signal(1, kVertex), after(1), reset(kFragment)}, Only::Sync2},
}),
add_cases("EventResetRaceLegal", "", {
    {"ResetInTheWaitsStage", {set(), wait(), reset()}},
    {"ResetInALaterStage", {set(kCopy, kVertex), wait(kCopy, kVertex), reset(kColor)}},
    {"ResetInAGroupOfStages", {set(kCopy, kFragment), wait(kCopy, kFragment), reset(kGraphics)}},
    {"ResetPartlyOverlaps", {set(), wait(), reset(kCompute | kFragment)}},
    {"WaitHoldsBackEverything", {set(kCopy, kTop), wait(kCopy, kTop), reset(kFragment)}},
    {"ResetAfterAllCommands", {set(), wait(kCopy, kFragment), wait(), reset(kAll)}, Only::Sync1},
    {"ResetAtTheBottom", {set(), reset(kBottom)}},
    {"SetAfterAllCommands", {reset(), set(kAll), wait(kAll)}},
    {"FullBarrier", {reset(), barrier(), set(), wait()}},
    {"BottomToTopBarrier", {reset(), barrier(kBottom, kTop), set(), wait()}},
    {"BarrierIntoTheSetsStage", {reset(), barrier(kAll, kCopy), set(), wait()}},
    {"BarrierOnTheResetsOwnStage", {reset(), barrier(kCompute, kCopy), set(), wait()}},
    {"BarrierOnTheSetsOwnStage", {set(), barrier(kCopy, kCompute), reset()}},
    {"ChainOfBarriers", {set(), wait(), barrier(kCompute, kCopy), barrier(kCopy, kVertex), reset(kColor)}},
    {"Semaphore", {set(), wait(), reset(), signal(1), after(1), set(), wait(), reset()}},
    {"SemaphoreIntoTheSetsStage", {reset(), signal(1), after(1, kCopy), set()}},
    {"SemaphoreThenBarrier", {reset(), signal(1), after(1, kFragment), barrier(kFragment, kCopy), set()}},
    {"RoundTripThroughAnotherQueue", {reset(), signal(1), kOnCompute, after(1), signal(2), kOnGraphics, after(2), set()}},
    {"HostWait", {set(), wait(), reset(), kIdle, set(), wait(), reset()}},
    {"HostPoll", {set(), kPollUntilSet, reset(kFragment), kPollUntilReset, set()}},
    {"ResetThenReset", {set(), wait(), reset(), reset()}},
    {"ResetThenResetInAnotherStage", {reset(), reset(kFragment)}},
    {"OneEventForFramesInFlight", {set(), wait(), reset(), barrier(), kSubmit, set(), wait(), reset()}},
}),

add_cases("EventHostReset", "error event.host-reset-in-use", {
    {"NoFenceWait", {set(), kSubmit, wait(), kHostReset}},
    {"PollProvesOnlyTheSet", {set(), wait(), kPollUntilSet, kHostReset}},
    {"HostWaitedForTheWrongQueue", {set(), wait(), kOnCompute, kIdle, kHostReset}},
    {"TimelineSignaledBeforeIt", {after(1), set(), wait(), host_signal(1), kHostReset}},
    {"TheNextFrameIsNotBlamed", {set(), wait(), kHostReset, kIdle, kHostReset, set(), wait()}},
}),
add_cases("EventHostResetLegal", "", {
    {"AfterIdle", {set(), wait(), kIdle, kHostReset}},
    {"PendingBufferOnlySets", {set(), kPollUntilSet, kHostReset, set(), kPollUntilSet, kHostReset}},
    {"WaitHeldUntilAfterIt", {kHostSet, after(1), set(), wait(), kHostReset, host_signal(1)}},
    {"PollProvesALaterReset", {set(), kPollUntilSet, wait(), reset(), kPollUntilReset, kHostReset}},
}),

add_cases("EventHostSetLate", "error event.host-set-late", {
    {"AfterTheSubmit", {wait(kHost), kHostSet}},
    {"InTheSecondFrame", {kHostSet, wait(kHost), kIdle, kHostReset, wait(kHost), kHostSet}},
    {"TwoWaitsAreOneFinding", {wait(kHost), wait(kHost), kHostSet}},
    {"AlreadySet", {kHostSet, wait(kHost), kHostSet}},
}),
add_cases("EventHostSetLate", "warning event.host-set-late", {
    {"WhileATimelineHoldsTheWait", {after(1), wait(kHost), kHostSet, host_signal(1)}},
}),
add_cases("EventHostSetLateLegal", "", {
    {"PendingBufferOnlySets", {set(), kHostSet}},
    {"FinishedBufferOnlyResets", {reset(), kIdle, kHostSet}},
    {"DeviceResetsAndHostSetsInTurn", {kHostSet, wait(kHost), reset(), kIdle, kHostSet, wait(kHost), reset()}},
}),

add_cases("EventMismatch", "error event.wait-mismatch", {
    {"OtherSourceStage", {set(), wait(kVertex)}},
    {"WiderSource", {set(), wait(kCopy | kVertex)}},
    {"NarrowerSource", {set(kCopy | kVertex), wait()}},
    {"AllCommandsIsNoWildcard", {set(), wait(kAll)}},
    {"InALaterFrame", {set(), kIdle, wait(kVertex)}},
    {"HostStageWithNoHostSet", {set(), wait(kCopy | kHost)}},
    {"HostSetAwaitedWithDeviceStages", {kHostSet, wait()}},
    {"OtherDestination", {set(), wait(kCopy, kFragment)}, Only::Sync2},
}),
add_cases("EventMismatchLegal", "", {
    {"AnyDestination", {set(), wait(kCopy, kFragment), wait(kCopy, kVertex)}, Only::Sync1},
    {"IgnoredSetLeftOut", {set(), set(kVertex), wait()}, Only::WholeSubmits},
    {"OtherStagesAfterAReset", {set(), wait(), reset(), barrier(), set(kVertex), wait(kVertex)}},
}),
};
// clang-format on

}  // namespace
}  // namespace fencepost::test::script
