#include "rules/descriptor_slot.h"

#include "rules/wording.h"

namespace fencepost::rules {

std::string describe_slot(const Check& check, Point at, Resource& resource, const Region& region, AccessType type) {
    const bool is_by_shader = type >= AccessType::FirstOfShaders || type == AccessType::InputAttachmentRead;
    if (!is_by_shader || !named_object(check.scope, &resource).name.empty()) return {};
    const Batch* batch = check.schedule().find(at);
    const Execution* execution = batch != nullptr ? execution_at(*batch, at.tick) : nullptr;
    if (execution == nullptr) return {};
    Summary summary;
    replay(check.device().catalog(), *execution->recording, summary, Detail::Slots);
    for (const DescriptorSlot& slot : summary.scratch.slots) {
        // An atomic is a write that can be at fault as a read.
        const bool has_type = slot.type == type || (is_write(slot.type) && read_of_atomic(slot.type) == type);
        if (slot.resource == &resource && execution->base + slot.position == at.tick && has_type &&
            slot.region.overlaps(region))
            return text("The shader has it at set ", slot.set, ", binding ", slot.binding,
                        slot.element ? text(", element ", *slot.element) : "", ".");
    }
    return {};
}

}  // namespace fencepost::rules
