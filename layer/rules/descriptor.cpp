#include "rules/descriptor.h"

#include "memory/pending_uses.h"
#include "order/origins.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

Draft report_update(Check& check, Severity severity, DescriptorSet& set, Point use, CallSite user) {
    Draft finding = check.report(Rule::DescriptorUpdateInUse, severity, &set, user, check.call);
    if (finding) {
        finding
            .why("The device reads descriptors when it runs a command, not when the set is bound. ",
                 why_pending(check, use))
            .side("use", origin_at(check.schedule(), use, user))
            .side_here("update")
            .missing_edge(0, 1);
    }
    return finding;
}

}  // namespace

bool check_set_update(Check& check, DescriptorSet& set) {
    const auto use = find_pending_use(check.device(), set, UseKind::ByShaders);
    if (!use) return false;
    if (Draft finding = report_update(check, Severity::Error, set, use->at, use->call)) {
        finding
            .says(describe(check, &set), " is updated while ", describe_submit(check, use->batch->origin),
                  " may still read it.")
            .fix(wait_that_proves(check, use->at), " first, or keep a set for each frame in flight.")
            .spec(check.call.command() == Command::vkUpdateDescriptorSets ? "vkUpdateDescriptorSets-None-03047" : "");
    }
    return true;
}

void check_entry_update(Check& check, DescriptorSet& set, uint32_t index, Point at) {
    const Batch* batch = check.schedule().is_pending(at) ? check.schedule().find(at) : nullptr;
    if (batch == nullptr) return;
    const std::span uses(std::ranges::lower_bound(batch->table_uses, at.tick, {}, &TableUse::tick),
                         std::ranges::upper_bound(batch->table_uses, at.tick, {}, &TableUse::tick));
    const auto use = std::ranges::find_if(
        uses, [&](const TableUse& each) { return each.set.object == &set && each.index == index; });
    if (use == uses.end()) return;
    const Severity severity = use->certainty == Certainty::Certain ? Severity::Error : Severity::Warning;
    if (Draft finding = report_update(check, severity, set, at, use->call)) {
        const Binding& binding =
            *std::prev(std::ranges::upper_bound(set.bindings.get()->all, index, {}, &Binding::first_descriptor));
        finding
            .says("Element ", index - binding.first_descriptor, " of binding ", binding.number, " of ",
                  describe(check, &set), " is updated while ", describe_submit(check, batch->origin),
                  " may still read it.")
            .fix(wait_that_proves(check, at),
                 " first, or write the new descriptor into an element that no pending work uses.");
    }
}

}  // namespace fencepost::rules
