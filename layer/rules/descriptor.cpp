#include "rules/descriptor.h"

#include "memory/dependencies.h"
#include "order/walk.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

bool check_not_in_use(Check& check, DescriptorSet& set) {
    Device& device = check.device();
    const Locked locked(device.lock);
    const auto use = set.pin(set.generation()) ? find_pending_use(device, set, UseKind::ByShaders) : std::nullopt;
    if (!use) return true;
    const Origin origin = Walk::origin_of(*use->batch, *use->execution, use->place);
    if (Draft finding = check.error(Rule::DescriptorUpdateInUse, &set, origin.call, check.call)) {
        finding.says(describe(check, &set), " is updated while ", describe_submit(check, origin), " may still read it.")
            .why("The device reads descriptors when it runs a command, not when the set is bound. ",
                 why_pending(check, origin.at))
            .fix(wait_that_proves(check, origin.at), " first, or keep a set for each frame in flight.")
            .spec(check.call.command() == Command::vkUpdateDescriptorSets ? "vkUpdateDescriptorSets-None-03047" : "")
            .side("use", origin)
            .side_here("update")
            .missing_edge(0, 1);
    }
    return false;
}

}  // namespace

void update_bound_set(Check& check, DescriptorSet& set) {
    const bool may_be_pending = check.device().has_unindexed_work.load(std::memory_order_acquire) || set.pinned();
    // After a report the recordings are left valid, so that submitting them again is no second finding.
    if (may_be_pending && !check_not_in_use(check, set)) return;
    set.bound = false;
    set.updated_by = check.call;
    set.updated_by_thread = check.thread.id;
    ++set.version;
    check.scope.epoch.change();
}

}  // namespace fencepost::rules
