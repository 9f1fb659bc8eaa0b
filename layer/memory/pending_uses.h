#pragma once

#include <functional>
#include <unordered_map>

#include "device/device.h"

// Which objects submitted work depends on. Everything here needs the device lock.
namespace fencepost {

// A summary with nothing deferred, indexed by object. It is made only when some question is likely to have an answer.
struct CompleteSummary {
    // The last command that cannot run without an object.
    struct Need {
        CallSite call;
        Tick position = 0;
        const BindSetOp* through = nullptr;
    };

    Summary summary;
    std::unordered_map<const Object*, Need> needs;
    std::unordered_map<const Object*, Need> needs_of_shaders;  // descriptor sets that are bound when shaders run
    std::unordered_multimap<const Object*, const Access*> reads;
};

// The recording must be retained.
const CompleteSummary& complete_summary_of(Device& device, Recording& recording);

// Visits the batches whose work may reach a pinned object, newest first in each lane, until `visit` returns true. For
// most objects there is none, and finding that out costs no more when more work is in flight.
void for_each_batch_near(Device& device, Object& object, const std::function<bool(Batch&)>& visit);

struct PendingUse {
    Batch* batch = nullptr;
    Point at;
    CallSite call;
    Ref<> through_set;  // empty if a command names the object
    bool certain = true;
};

enum class UseKind : uint8_t {
    Any,
    ByShaders,  // a descriptor set that is bound when a draw or dispatch runs
};

// The last pending use of a pinned object in some lane, leaving out executions that have been reported.
std::optional<PendingUse> find_pending_use(Device& device, Object& object, UseKind kind);

// Comes before a batch's recordings are released without its having finished.
void forget_pending_uses(Device& device, const Batch& batch);

}  // namespace fencepost
