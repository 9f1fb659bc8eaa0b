#pragma once

#include "memory/tracker.h"
#include "rules/device_access.h"

// Finds the dependency that was meant to order two accesses, and what is wrong with it. Needs the device lock.
namespace fencepost::rules {

struct Culprit {
    enum class Kind : uint8_t {
        Barrier,
        EventWait,
        SubpassDependency,
        ImpliedDependency,
        SemaphoreWait,
        SemaphoreSignal
    };
    struct Faults {
        bool source() const { return source_stages || source_access; }
        bool destination() const { return destination_stages || destination_access; }

        bool source_stages = false;
        bool source_access = false;
        bool destination_stages = false;
        bool destination_access = false;
        bool range = false;
    };

    Kind kind{};
    Point at;
    CallSite call;
    BarrierMasks masks;
    BarrierMasks corrected;
    Faults faults;
    bool version2 = false;
    bool is_implied = false;  // of a dependency that the pass does not declare
    const Barrier* barrier = nullptr;
    uint32_t dependency_index = 0;
    uint32_t from = VK_SUBPASS_EXTERNAL;  // subpasses
    uint32_t to = VK_SUBPASS_EXTERNAL;
    Ref<> semaphore;
    Region meeting;          // where the two accesses meet, in the barrier's resource
    Stages wait_stages = 0;  // what the wait for a signal needs, if it falls short too
    bool wait_is_version2 = false;
    Stages awaited = 0;  // the stages of the semaphore wait that a transition must chain from
};

struct Blame {
    BarrierMasks needed;  // of a new barrier
    std::optional<Culprit> culprit;
    std::vector<Culprit> between;  // the last few barriers, whatever they are for
    bool later_is_in_pass = false;
    bool in_one_pass = false;
    bool in_one_subpass = false;
    bool event_set_too_early = false;
};

Blame find_blame(const Check& check, const DeviceAccess& later, const Conflict& conflict);

// Whether a barrier that names the range fails to order the two and serves nothing else, which shows that they do meet.
bool shows_intent(const DeviceAccess& later, const Conflict& conflict, const Blame& blame);

}  // namespace fencepost::rules
