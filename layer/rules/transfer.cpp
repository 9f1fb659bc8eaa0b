#include "rules/transfer.h"

#include "memory/quiet.h"
#include "rules/descriptor_slot.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

constexpr auto kAny = [](const auto&) { return true; };

std::string describe_half(const Resource& resource, const Region& region, const Handover& handover) {
    std::string half =
        text(describe_region(resource, region), " from family ", handover.from_family, " to ", handover.to_family);
    if (resource.type != Image::kType) return half;
    return text(half, ", ", layout_name(handover.old_layout), " to ", layout_name(handover.new_layout));
}

Draft open(Check& check, Rule rule, Severity severity, const DeviceAccess& access, CallSite other) {
    if (check.device().order_is_hidden(access.batch)) return {};
    Draft finding = check.report(rule, severity, &access.resource, other, access.call);
    // A transfer that has gone wrong once goes wrong again for each later use of the resource.
    const uint64_t resource = Handle(&access.resource).value + access.resource.generation();
    if (finding) finding.finding().causes = {cause_of(check, Rule::TransferMissing, {}, resource)};
    return finding;
}

void report_missing(Check& check, const DeviceAccess& read, uint32_t family, const ContentRecord& owned) {
    const bool surely_meets = read.grade.extent == Extent::Exact || owned.region.contains(read.region);
    const bool certain = surely_meets && std::min(owned.certainty, read.grade.certainty) == Certainty::Certain;
    Draft finding =
        open(check, Rule::TransferMissing, certain ? Severity::Error : Severity::Warning, read, owned.cause.call);
    if (!finding) return;
    const ReleaseRecord* release =
        read.history().releases.find(read.region, [](const ReleaseRecord& each) { return !each.overwritten_by; });
    finding
        .says("Queue \"", lane_name(check, read.at.lane), "\" of family ", family, " reads ",
              describe(check, &read.resource), " (", describe_region(read.resource, read.region), "), which family ",
              owned.owner, " wrote and never handed over.")
        .why(
            "The resource is VK_SHARING_MODE_EXCLUSIVE, so its contents are undefined on another family, even behind a "
            "semaphore. ",
            release != nullptr ? "It was released, but never acquired." : "It was neither released nor acquired.")
        .fix(release != nullptr
                 ? "Record the release's barrier on this queue too, before the read."
                 : "Record a release barrier after the write and the same barrier before the read, or create it with "
                   "VK_SHARING_MODE_CONCURRENT.")
        .spec(by_version(read.batch.origin, "vkQueueSubmit-pSubmits-02808", ""))
        .side("write", owned.cause)
        .side("read", read.origin(check), describe_slot(check, read));
    if (release != nullptr) finding.side("release", release->origin);
    finding.missing_edge(0, 1, "transfer");
}

class AcquireCheck {
  public:
    AcquireCheck(Check& check, const DeviceAccess& acquire, const Handover& handover)
        : check_(check), acquire_(acquire), resource_(acquire.resource), handover_(handover) {}

    const ReleaseRecord* run() {
        const auto& releases = acquire_.history().releases;
        const auto matches = [&](const ReleaseRecord& each) {
            return each.region == acquire_.region && each.handover == handover_;
        };
        if (const ReleaseRecord* match = releases.find(acquire_.region, matches)) {
            if (!acquire_.follows(match->origin.at)) {
                report_unordered(match->origin);
            } else if (match->overwritten_by) {
                report_no_release(match);
            }
            return match;
        }
        if (acquire_.history().lost_releases || check_.device().unseen_writes(Route::UnknownCommand).submit != 0)
            return nullptr;
        if (const ReleaseRecord* near =
                releases.find(acquire_.region, [](const ReleaseRecord& each) { return !each.overwritten_by; })) {
            report_mismatch(*near);
        } else if (const Origin held = held_release()) {
            if (check_.schedule().is_pending(held.at)) report_unordered(held);
        } else {
            report_no_release(nullptr);
        }
        return nullptr;
    }

  private:
    std::string_view vuid() const {
        return by_version(acquire_.batch.origin, "vkQueueSubmit-pSubmits-02207", "vkQueueSubmit2-commandBuffer-03879");
    }

    // A release that is submitted, but behind a timeline wait that the acquire does not depend on.
    Origin held_release() const {
        Origin found;
        for (const auto& lane : check_.schedule().lanes()) {
            for (size_t i = lane->released; i < lane->batches.size() && !found && lane->index != acquire_.at.lane;
                 ++i) {
                const Batch& held = *lane->batches[i];
                for_each_step(held, [&](const Execution& execution, const Step& step) {
                    if (step.kind != Step::Kind::Barriers) return;
                    for (const Barrier& each : Summary::run_of(step, execution.recording->summary.barriers)) {
                        if (each.kind == Barrier::Kind::Release && each.resource.object == &resource_ &&
                            each.region.overlaps(acquire_.region))
                            found = origin_in(held, execution, step.position, each.op->call);
                    }
                });
            }
        }
        return found;
    }

    void report_no_release(const ReleaseRecord* overwritten) {
        Draft finding = open(check_, Rule::TransferAcquireWithoutRelease, Severity::Error, acquire_, {});
        if (!finding) return;
        finding
            .says("Queue \"", lane_name(check_, acquire_.at.lane), "\" acquires ", describe(check_, &resource_),
                  overwritten != nullptr ? ", which has been written since its release."
                                         : ", but no release is waiting for it.")
            .why("The acquire is for ", describe_half(resource_, acquire_.region, handover_),
                 ". No release of that range has been submitted since it was last written or acquired.")
            .fix("Record the same barrier on a queue of family ", handover_.from_family,
                 " after its last write, submit that first, and link the two with a semaphore.")
            .spec(overwritten != nullptr ? by_version(acquire_.batch.origin, "vkQueueSubmit-pSubmits-10911",
                                                      "vkQueueSubmit2-commandBuffer-10910")
                                         : vuid())
            .side("acquire", acquire_.origin(check_));
        if (overwritten != nullptr) {
            finding.side("release", overwritten->origin).side("write", overwritten->overwritten_by);
        } else if (const ContentRecord* owned = acquire_.history().contents.find(acquire_.region, kAny);
                   owned != nullptr && owned->owner != Quiet::kNoFamily) {
            finding.side("owner", owned->cause, "The range was last written or acquired here.");
        }
        finding.submits_around_sides();
    }

    void report_unordered(const Origin& release) {
        if (Draft finding = open(check_, Rule::TransferUnordered, Severity::Error, acquire_, release.call)) {
            finding
                .says("Queue \"", lane_name(check_, acquire_.at.lane), "\" can acquire ", describe(check_, &resource_),
                      " before ", describe_queue(check_, release.at), " has released it.")
                .why("The two barriers do not order each other, and nothing else does. ",
                     why_pending(check_, release.at))
                .fix("Signal a semaphore in the submit that releases, and wait on it in the one that acquires.")
                .spec(vuid())
                .side("release", release)
                .side("acquire", acquire_.origin(check_))
                .missing_edge(0, 1);
        }
    }

    void report_mismatch(const ReleaseRecord& release) {
        if (Draft finding = open(check_, Rule::TransferMismatch, Severity::Error, acquire_, release.origin.call)) {
            finding.says("The release and the acquire of ", describe(check_, &resource_), " do not match.")
                .why("The two halves of a transfer must agree on the range, both families and both layouts.")
                .fix("Build the barrier once, and record it on both queues.")
                .spec(vuid())
                .side("release", release.origin,
                      text("Releases ", describe_half(resource_, release.region, release.handover), "."))
                .side("acquire", acquire_.origin(check_),
                      text("Acquires ", describe_half(resource_, acquire_.region, handover_), "."))
                .submits_around_sides();
        }
    }

    Check& check_;
    const DeviceAccess& acquire_;
    Resource& resource_;
    const Handover& handover_;
};

}  // namespace

bool check_owner(Check& check, const DeviceAccess& read, uint32_t family) {
    const bool must_cover = read.grade.extent != Extent::Exact && read.resource.type == Buffer::kType;
    // An unordered write is for the race rule.
    const ContentRecord* owned = read.history().contents.find(
        read.region,
        [&](const ContentRecord& each) {
            return each.owner != family && each.owner != Quiet::kNoFamily && read.follows(each.cause.at) &&
                   (!must_cover || each.region.contains(read.region));
        },
        must_cover ? 1 : RegionMap<ContentRecord>::kUnlimited);
    if (owned == nullptr) [[likely]] {
        return false;
    }
    const Memory* memory = read.resource.memory();
    const bool host_may_write = memory != nullptr && (memory->external || memory->state.mapping != nullptr ||
                                                      memory->state.times_mapped != owned->times_mapped);
    if (!host_may_write && !may_be_written_unseen(check.device(), read.resource, read.region, owned->cause.submit))
        report_missing(check, read, family, *owned);
    return true;
}

const ReleaseRecord* check_acquire(Check& check, const DeviceAccess& acquire, const Handover& handover) {
    return AcquireCheck(check, acquire, handover).run();
}

}  // namespace fencepost::rules
