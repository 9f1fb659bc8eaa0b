#include "rules/transfer.h"

#include <vulkan/vk_enum_string_helper.h>

#include "memory/accesses.h"
#include "order/walk.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

// Older entries are forgotten, which can only hide a finding.
constexpr size_t kMostOwners = 32;

// Beyond this, acquires of the resource go unchecked.
constexpr size_t kMostReleases = 4096;

std::string describe_half(const Resource& resource, const Region& region, const Handover& handover) {
    std::string half =
        text(describe_region(resource, region), " from family ", handover.from_family, " to ", handover.to_family);
    if (resource.type != Image::kType) return half;
    return text(half, ", ", string_VkImageLayout(static_cast<VkImageLayout>(handover.old_layout)), " to ",
                string_VkImageLayout(static_cast<VkImageLayout>(handover.new_layout)));
}

// Whether submitted work can have used another buffer over the same memory.
bool has_alias(const Device& device, const Resource& buffer) {
    bool found = false;
    device.objects.for_each(Buffer::kType, [&](const Object& object) {
        const auto& other = static_cast<const Resource&>(object);
        found |= (other.pinned() || other.written_unseen) && &other != &buffer && other.backing == buffer.backing &&
                 other.bytes_in_memory().overlaps(buffer.bytes_in_memory());
    });
    return found;
}

class Judge {
  public:
    Judge(Check& check, Batch& batch, uint32_t family) : check_(check), batch_(batch), family_(family) {}

    void take(const Execution& execution, const Access& access) {
        Resource* resource = access.resource.pin();
        if (resource == nullptr || !resource->exclusive || resource->ownership.reported) return;
        execution_ = &execution;
        access_ = &access;
        if (access.kind == AccessKind::Release) return release(*resource);
        if (access.kind == AccessKind::Acquire) return acquire(*resource);
        if (access.reads() && access.grade != Grade::Possible) read(*resource);
        if (access.writes()) write(*resource);
    }

  private:
    Origin origin() const { return Walk::origin_of(batch_, *execution_, access_->place); }

    // Cheap, but without the command buffer's labels.
    Origin rough_origin() const {
        Origin rough = batch_.origin;
        rough.call = access_->place.op->call;
        rough.thread = execution_->recording->facts.last_thread;
        rough.at = execution_->at(batch_.lane(), access_->place);
        rough.command_buffer = execution_->recording->facts.command_buffer;
        return rough;
    }

    bool follows(Point earlier) const { return earlier.lane == batch_.lane() || batch_.clock.covers(earlier); }

    std::string_view vuid() const {
        return by_version(batch_.origin, "vkQueueSubmit-pSubmits-02207", "vkQueueSubmit2-commandBuffer-03879");
    }

    Draft open(Rule rule, Severity severity, Resource& resource, CallSite other) {
        resource.ownership.reported = true;
        if (order_is_hidden(check_.device(), batch_)) return {};
        return check_.report(rule, severity, &resource, other, access_->place.op->call);
    }

    static uint64_t times_mapped(const Resource& resource) {
        const Memory* memory = resource.memory();
        return memory != nullptr ? memory->state.times_mapped : 0;
    }

    // A write that may not happen leaves this family what it owns either way.
    void disown(Resource& resource, const Region& region, Grade grade) {
        auto& owners = resource.ownership.owners;
        for (size_t i = owners.size(); i-- > 0;) {
            if (!owners[i].region.overlaps(region) || (grade == Grade::Possible && owners[i].family == family_))
                continue;
            Resource::Owner before = std::move(owners[i]);
            owners.erase(owners.begin() + i);
            Resource::Owner after = before;
            before.region.span.end = region.span.begin;
            after.region.span.begin = region.span.end;
            if (!before.region.empty()) owners.push_back(std::move(before));
            if (!after.region.empty()) owners.push_back(std::move(after));
        }
    }

    void own(Resource& resource, Grade grade) {
        auto& owners = resource.ownership.owners;
        const Region region = access_->region.whole_subresources();
        const bool takes_over = grade != Grade::Possible && resource.needs_transfers;
        // Most writes repeat the last one.
        if (!takes_over || owners.size() != 1 || owners.back().region != region) {
            disown(resource, region, grade);
            if (!takes_over) return;
            if (owners.size() >= kMostOwners) owners.erase(owners.begin(), owners.end() - kMostOwners + 1);
            owners.push_back({region});
        }
        Resource::Owner& owner = owners.back();
        owner.family = family_;
        owner.grade = grade;
        owner.times_mapped = times_mapped(resource);
        owner.write = rough_origin();
    }

    void write(Resource& resource) {
        if (access_->kind != AccessKind::Transition) own(resource, access_->grade);
        if (access_->grade != Grade::Certain) return;
        // A write that races the release may yet come first.
        std::erase_if(resource.ownership.releases, [&](const Resource::Release& release) {
            return release.region.overlaps(access_->region) && follows(release.origin.at);
        });
    }

    void read(Resource& resource) {
        if (resource.written_unseen || check_.device().accesses_unknown) return;
        for (const Resource::Owner& owner : resource.ownership.owners) {
            // An unordered write is for the race rule, and the host may have written mapped memory since.
            if (owner.family == family_ || !owner.region.overlaps(access_->region) || !follows(owner.write.at))
                continue;
            const Memory* memory = resource.memory();
            const bool host_may_write = memory != nullptr && (memory->external || memory->state.mapping != nullptr ||
                                                              memory->state.times_mapped != owner.times_mapped);
            if (!host_may_write) return report_missing(resource, owner);
        }
    }

    void release(Resource& resource) {
        auto& releases = resource.ownership.releases;
        if (releases.size() >= kMostReleases) resource.ownership.reported = true;
        releases.push_back({access_->region, access_->handover(), rough_origin()});
    }

    void acquire(Resource& resource) {
        auto& releases = resource.ownership.releases;
        const auto overlaps = [&](const Resource::Release& release) {
            return release.region.overlaps(access_->region);
        };
        const auto matches = [&](const Resource::Release& release) {
            return release.region == access_->region && release.handover == access_->handover();
        };
        if (const auto match = std::ranges::find_if(releases, matches); match != releases.end()) {
            if (!follows(match->origin.at)) {
                report_unordered(resource, match->origin);
                check_.schedule().add_edge(match->origin.at, batch_);
            }
            releases.erase(match);
        } else if (const auto near = std::find_if(releases.rbegin(), releases.rend(), overlaps);
                   near != releases.rend()) {
            report_mismatch(resource, *near);
        } else if (const Origin held = held_release(resource)) {
            if (check_.schedule().is_pending(held.at)) report_unordered(resource, held);
            resource.ownership.reported = true;  // its release is yet to be taken
        } else {
            report_no_release(resource);
        }
        own(resource, Grade::Certain);
    }

    // A release that is submitted, but behind a timeline wait that the acquire does not depend on.
    Origin held_release(Resource& resource) const {
        Origin found;
        for (const auto& lane : check_.schedule().lanes()) {
            for (size_t i = lane->released; i < lane->batches.size() && !found && lane->index != batch_.lane(); ++i) {
                const Batch& held = *lane->batches[i];
                for_each_access(check_.device(), held, Accesses::Depth::WithoutDraws,
                                [&](const Execution& execution, const Access& access) {
                                    if (access.kind == AccessKind::Release && access.resource.object == &resource &&
                                        access.region.overlaps(access_->region)) {
                                        found = Walk::origin_of(held, execution, access.place);
                                    }
                                });
            }
        }
        return found;
    }

    void report_no_release(Resource& resource) {
        if (Draft finding = open(Rule::TransferAcquireWithoutRelease, Severity::Error, resource, {})) {
            finding
                .says("Queue \"", lane_name(check_, batch_.lane()), "\" acquires ", describe(check_, &resource),
                      ", but no release is waiting for it.")
                .why("The acquire is for ", describe_half(resource, access_->region, access_->handover()),
                     ". No release of that range has been submitted since it was last written or acquired.")
                .fix("Record the same barrier on a queue of family ", access_->handover().from_family,
                     " after its last write, submit that first, and link the two with a semaphore.")
                .spec(vuid())
                .side("acquire", origin());
            const auto& owners = resource.ownership.owners;
            const auto owner =
                std::ranges::find_if(owners, [&](const auto& each) { return each.region.overlaps(access_->region); });
            if (owner != owners.end())
                finding.side("owner", owner->write, "The range was last written or acquired here.");
            finding.submits_around_sides();
        }
    }

    void report_unordered(Resource& resource, const Origin& release) {
        if (Draft finding = open(Rule::TransferUnordered, Severity::Error, resource, release.call)) {
            finding
                .says("Queue \"", lane_name(check_, batch_.lane()), "\" can acquire ", describe(check_, &resource),
                      " before ", describe_queue(check_, release.at), " has released it.")
                .why("The two barriers do not order each other, and nothing else does. ",
                     why_pending(check_, release.at))
                .fix("Signal a semaphore in the submit that releases, and wait on it in the one that acquires.")
                .spec(vuid())
                .side("release", release)
                .side("acquire", origin())
                .missing_edge(0, 1);
        }
    }

    void report_mismatch(Resource& resource, const Resource::Release& release) {
        if (Draft finding = open(Rule::TransferMismatch, Severity::Error, resource, release.origin.call)) {
            finding.says("The release and the acquire of ", describe(check_, &resource), " do not match.")
                .why("The two halves of a transfer must agree on the range, both families and both layouts.")
                .fix("Build the barrier once, and record it on both queues.")
                .spec(vuid())
                .side("release", release.origin,
                      text("Releases ", describe_half(resource, release.region, release.handover), "."))
                .side("acquire", origin(),
                      text("Acquires ", describe_half(resource, access_->region, access_->handover()), "."))
                .submits_around_sides();
        }
    }

    void report_missing(Resource& resource, const Resource::Owner& owner) {
        if (resource.type == Buffer::kType && has_alias(check_.device(), resource)) {
            resource.written_unseen = true;
            return;
        }
        const bool certain = owner.grade == Grade::Certain && access_->grade == Grade::Certain;
        Draft finding =
            open(Rule::TransferMissing, certain ? Severity::Error : Severity::Warning, resource, owner.write.call);
        if (!finding) return;
        const auto& releases = resource.ownership.releases;
        const auto release =
            std::ranges::find_if(releases, [&](const auto& each) { return each.region.overlaps(access_->region); });
        finding
            .says("Queue \"", lane_name(check_, batch_.lane()), "\" of family ", family_, " reads ",
                  describe(check_, &resource), " (", describe_region(resource, access_->region), "), which family ",
                  owner.family, " wrote and never handed over.")
            .why(
                "The resource is VK_SHARING_MODE_EXCLUSIVE, so its contents are undefined on another family, even "
                "behind a semaphore. ",
                release != releases.end() ? "It was released, but never acquired."
                                          : "It was neither released nor acquired.")
            .fix(release != releases.end() ? "Record the release's barrier on this queue too, before the read."
                                           : "Record a release barrier after the write and the same barrier before the "
                                             "read, or create it with VK_SHARING_MODE_CONCURRENT.")
            .spec(by_version(batch_.origin, "vkQueueSubmit-pSubmits-02808", ""))
            .side("write", owner.write)
            .side("read", origin());
        if (release != releases.end()) finding.side("release", release->origin);
        finding.missing_edge(0, 1);
    }

    Check& check_;
    Batch& batch_;
    uint32_t family_;
    const Execution* execution_ = nullptr;
    const Access* access_ = nullptr;
};

}  // namespace

void judge_ownership(Check& check, Batch& batch) {
    Device& device = check.device();
    if (!device.has_several_families) return;
    // While one family does all the work, all that matters is what it writes, in case another joins.
    const bool alone = (device.families_used & (device.families_used - 1)) == 0;
    const auto changes_owners = [](const Execution& each) {
        const Recording::Facts& facts = each.recording->facts;
        return facts.has_writes || facts.has_transfers || facts.binds_writable || facts.pushes_writable;
    };
    if (alone && std::ranges::none_of(batch.executions, changes_owners)) return;
    const bool reads_matter = !alone && check.scope.settings.enabled(Rule::TransferMissing) && !device.accesses_unknown;
    const uint32_t family = check.schedule().lane(batch.lane()).queue->family;
    const auto is_foreign = [&](const Resource::Owner& owner) { return owner.family != family; };
    for (size_t i = batch.finished; reads_matter && i < batch.executions.size(); ++i) {
        include_draws_if(device, *batch.executions[i].recording, [&](const Resource& resource) {
            return !resource.ownership.reported && std::ranges::any_of(resource.ownership.owners, is_foreign);
        });
    }
    Judge judge(check, batch, family);
    for_each_access(device, batch, Accesses::Depth::AllWrites,
                    [&](const Execution& execution, const Access& access) { judge.take(execution, access); });
}

void withdraw_accesses(Check& check, const Batch& batch) {
    if (!check.device().has_several_families || !batch.released) return;
    for_each_access(check.device(), batch, Accesses::Depth::WithoutDraws, [&](const Execution&, const Access& access) {
        Resource* resource = access.resource.pin();
        if (resource != nullptr && access.kind != AccessKind::Read) resource->ownership.reported = true;
    });
}

}  // namespace fencepost::rules
