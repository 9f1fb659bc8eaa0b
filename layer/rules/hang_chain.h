#pragma once

#include "rules/check.h"

namespace fencepost::rules {

// What the driver says of the device's progress. Asking adds no edge to the model.
class Probe {
  public:
    virtual ~Probe() = default;
    virtual bool is_signaled(Fence& fence) const = 0;
    virtual uint64_t value_of(Semaphore& timeline) const = 0;
};

// From a stuck wait, link by link, to what it is owed.
struct HangChain {
    enum class Root : uint8_t {
        Satisfied,     // the wait is about to end
        Owed,          // the application has yet to do something
        NeverPasses,   // nothing legal can end it
        Cycle,         // a deadlock, which is reported when it closes
        StillRunning,  // every wait is met
        Outside,       // it depends on the window system or on another API
    };
    struct Link {
        std::string role;
        Origin origin;
        std::string detail;
    };

    Root root = Root::Outside;
    uint64_t progress = 0;  // changes whenever anything along the chain advances
    std::string subject;    // what the thread waits for
    std::string why;
    std::string fix;
    std::vector<Link> links;
    std::vector<Ref<>> objects;
    bool needed_by_queues = true;  // false for a timeline value or present that only this thread waits for
};

// Needs the device lock.
HangChain trace_wait(Check& check, const Probe& probe, const HostWait& wait);

// Describes the wait that holds a batch back.
HangChain::Link link_for_wait(const Check& check, const Batch& batch, const SemaphoreUse& wait);

}  // namespace fencepost::rules
