#include "rules/host_image.h"

#include "order/origins.h"
#include "rules/image.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

bool surely_meets(const AccessRecord& record, const Region& region) {
    return record.grade.is_exact() ||
           (record.grade.happens() && record.grade.extent == Extent::Somewhere && region.contains(record.region));
}

// Some work may have run, or be held back, in a way that the layer has not seen.
bool has_hidden_work(const Check& check) {
    return !check.schedule().host().covers(check.device().last_gate) || check.schedule().is_held_by_another_api();
}

}  // namespace

void check_not_in_flight(Check& check, Image& image, const HostImageUse& use) {
    const bool reads = use.kind == HostImageUse::Kind::Read;
    const AccessRecord* pending = image.history->accesses.find(use.region, [&](const AccessRecord& each) {
        return (!reads || each.writes()) && each.type != AccessType::PresentRead && !each.keeps_layout &&
               surely_meets(each, use.region) && check.schedule().is_pending(each.at());
    });
    if (pending == nullptr || has_hidden_work(check)) return;
    Draft finding = check.report(reads ? Rule::MemoryHostReadInFlight : Rule::MemoryHostWriteInFlight,
                                 pending->grade.certainty == Certainty::Certain ? Severity::Error : Severity::Warning,
                                 &image, pending->call, check.call);
    if (!finding) return;
    const Origin origin = origin_at(check.schedule(), pending->at(), pending->call);
    const std::string_view access = pending->writes() ? "write" : "read";
    finding
        .says(name_of(check.call.command()),
              reads                                   ? " reads "
              : use.kind == HostImageUse::Kind::Write ? " writes "
                                                      : " changes the layout of ",
              describe(check, &image), " (", describe_region(image, use.region.clipped_to(pending->region)), ") while ",
              describe_submit(check, origin), " may still ", access, " it.")
        .why(sentences("The host does this at once, and waits for no queue.", why_pending(check, pending->at())))
        .fix(wait_that_proves(check, pending->at()), " first, or record a command in place of this call.")
        .side(access, origin)
        .side_here(reads ? "access" : "store")
        .missing_edge(0, 1);
}

bool check_layout(Check& check, Image& image, const HostImageUse& use) {
    if (use.kind == HostImageUse::Kind::Transition && use.layout == kUndefinedLayout) return false;
    const LayoutRecord* actual = image.history->layouts.find(use.region, [&](const LayoutRecord& each) {
        return !layouts_match(use.layout, each.layout, each.region.aspects & use.region.aspects);
    });
    if (actual == nullptr) return false;
    // If the transition is still pending, that is the finding.
    if ((actual->cause.at && check.schedule().is_pending(actual->cause.at)) || has_hidden_work(check) ||
        !is_known_mismatch(check, use.layout, *actual))
        return true;
    Draft finding = check.error(Rule::ImageLayoutMismatch, &image, actual->cause.call, check.call);
    if (!finding) return true;
    describe_mismatch(check, finding, check.call, image, use.region, use.layout, *actual)
        .fix(use.kind == HostImageUse::Kind::Transition
                 ? text("Give the transition oldLayout = ", layout_name(actual->layout), ".")
                 : text("Before this, make a transition with oldLayout = ", layout_name(actual->layout),
                        " and newLayout = ", layout_name(use.layout),
                        actual->layout != kUndefinedLayout ? "; or name the layout that it is in." : "."))
        .spec(use.layout_vuid)
        .side_here("use", text("Names ", layout_name(use.layout), "."));
    return true;
}

}  // namespace fencepost::rules
