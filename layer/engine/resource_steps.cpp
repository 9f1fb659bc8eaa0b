#include "engine/resource_steps.h"

#include "advice/adviser.h"
#include "engine/read_backs.h"
#include "memory/contents.h"
#include "memory/quiet.h"
#include "order/pass_transitions.h"
#include "record/descriptor_access.h"
#include "rules/barrier.h"
#include "rules/command_buffer.h"
#include "rules/image.h"
#include "rules/transfer.h"

namespace fencepost::engine {
namespace {

using rules::DeviceAccess;
using State = ContentRecord::State;

void note_overwritten(History& history, const DeviceAccess& write, const Origin& origin) {
    // A write that races the release may yet come first.
    history.releases.update(write.region, [&](ReleaseRecord& release) {
        if (write.follows(release.origin.at)) release.overwritten_by = origin;
        return Fate::Keep;
    });
    history.releases.sweep([](const ReleaseRecord& release) { return static_cast<bool>(release.overwritten_by); });
}

bool was_not_loaded(const History& history, const Region& region) {
    const ContentRecord* loss = why_undefined(history, region);
    return loss != nullptr && loss->state == State::NotLoaded;
}

}  // namespace

ResourceSteps::ResourceSteps(rules::Check& check, Batch& batch, Lane& lane)
    : check_(check),
      device_(check.device()),
      batch_(batch),
      lane_(lane),
      family_(lane.queue != nullptr ? lane.queue->family : 0),
      tracker_(device_.schedule.host(), lane, device_.orders_input_attachments) {}

// After a mismatch the layout is not known, so one wrong name is not blamed on the commands that follow.
void ResourceSteps::expect_layout(const DeviceAccess& access, Layout layout) {
    if (layout == kAnyLayout || !rules::check_layout(check_, access, layout)) [[likely]] {
        return;
    }
    forget_layout(access);
}

void ResourceSteps::forget_layout(const DeviceAccess& access) {
    prepare_to_write(device_, access.resource);
    access.resource.history->layouts.update(access.region.whole_subresources(),
                                            [](const LayoutRecord&) { return Fate::Cut; });
}

void ResourceSteps::access(const Execution& execution, const Access& access) {
    if (!access.resource.alive()) return;
    history_of(device_, *access.resource.object);
    if (access.role == PassRole::Input) [[unlikely]] {
        return read_input(execution, access);
    }
    if (!access.only_if_drawn || tracker_.is_drawn(access)) enter(execution, access);
}

void ResourceSteps::read_input(const Execution& execution, const Access& access) {
    Access read = access;
    const auto is_ours = [&](const Target& each) {
        return each.image == access.resource && each.region.overlaps(access.region);
    };
    if (const auto target = std::ranges::find_if(lane_.pass.targets, is_ours); target != lane_.pass.targets.end()) {
        read.region = target->region;
        read.region.aspects = access.region.aspects;
        read.follows_load = target->loaded;
    } else {
        read.grade.extent = Extent::Somewhere;
    }
    enter(execution, read);
}

void ResourceSteps::enter(const Execution& execution, const Access& access) {
    Resource& resource = *access.resource.object;
    const History& history = *resource.history;
    const DeviceAccess judged{batch_,        {lane_.index, execution.base + access.position},
                              access.call,   resource,
                              access.region, access.type,
                              access.grade,  access.role,
                              access.atomic};
    if (resource.type == Image::kType && std::max(history.layouts.size(), history.contents.size()) > kMostUnmerged &&
        access.grade.extent != Extent::Exact)
        merge_records(*resource.history, access.region.whole_subresources());
    if (access.grade.happens()) {
        expect_layout(judged, access.layout);
        if (!history.contents.empty() && history.sole_owner != family_ && (!access.writes() || access.atomic))
            read_contents(judged, access);
    }
    if (device_.adviser) [[unlikely]] {
        device_.adviser->access(lane_, access, judged.at.tick);
    }
    for (const Conflict& each : tracker_.access(access, judged.at.tick)) rules::report_conflict(check_, judged, each);
    if (!access.writes()) return note_read(device_.schedule.host(), resource);
    if (history.mappable) note_device_write(check_, batch_, execution, access);
    if (history.follows_contents || history.aliased || !history.releases.empty()) change_contents(execution, access);
}

void ResourceSteps::read_contents(const DeviceAccess& read, const Access& access) {
    // What a pass loads counts as read only once a draw depends on it.
    const bool is_wrong = (read.history().follows_owners && rules::check_owner(check_, read, family_)) ||
                          (read.resource.type == Image::kType && access.role != PassRole::Load &&
                           access.role != PassRole::Draw && rules::check_defined(check_, read));
    if (is_wrong) forget_contents(read.resource, read.region);
}

void ResourceSteps::change_contents(const Execution& execution, const Access& access) {
    Resource& resource = *access.resource.object;
    History& history = *resource.history;
    const Origin origin = unlabelled_origin(batch_, execution, access.position, access.call);
    if (access.discards) {
        discard_contents(resource, access.region, access.role == PassRole::Load ? State::NotLoaded : State::NotStored,
                         origin);
    } else if (history.follows_contents) {
        write_contents(resource, access.region, access.grade, family_, origin);
    }
    if (history.aliased) write_over_aliases(resource, access.region, access.grade, origin);
    if (!history.releases.empty() && access.grade.certainty == Certainty::Certain &&
        access.grade.extent == Extent::Exact)
        note_overwritten(history, {batch_, origin.at, access.call, resource, access.region}, origin);
}

void ResourceSteps::use_table(const Execution& execution, const TableRead& read) {
    StoredDescriptor* stored = read.set.alive() ? read.set.object->stored_at(read.index) : nullptr;
    if (stored == nullptr) return;
    const Descriptor descriptor = stored->get();
    const Point at{lane_.index, execution.base + read.position};
    const DescriptorAccess found(descriptor, read.dynamic_offset, read.footprint, read.stage, read.touch, family_);
    if (found.grade.happens()) {
        stored->set_last_use(at);
        if (descriptor.target && (found.resource == nullptr || !found.resource->backing.get().alive()))
            rules::check_table_entry(check_, batch_, execution, read, descriptor.target);
    }
    append(batch_.table_uses, [&] {
        return TableUse{descriptor.target, descriptor.sampler,    read.set,          read.op->call,     at.tick,
                        found.type,        found.grade.certainty, found.grade.doubt, found.is_deferred, read.index};
    });
    if (found.resource == nullptr || found.is_deferred) return;
    Access used{found.region, found.resource, read.op->call, read.position, kAnyLayout, found.type, found.grade};
    found.complete(used);
    if (found.resource->sparse) used.grade.lower_to(Certainty::Possible, Doubt::SparseResource);
    access(execution, used);
}

void ResourceSteps::use_attachments(const Execution& execution, const Step& step, const AttachmentUse& use) {
    for (const Target& target : lane_.pass.targets) {
        if (target.role == AttachmentRole::Input || !target.image.alive()) continue;
        const bool is_color = target.role == AttachmentRole::Color;
        const bool is_stencil = !is_color && target.region.aspects == kStencilAspect;
        if (is_color && target.slot >= 8) reach(Cap::Attachments);
        const auto has_slot = [&](uint8_t slots) { return target.slot < 8 && (slots >> target.slot & 1) != 0; };
        const bool writes = use.unknown || (is_color     ? has_slot(use.colors)
                                            : is_stencil ? use.writes_stencil
                                                         : use.writes_depth);
        const bool depends = is_color ? has_slot(use.blended) : !is_stencil && use.compares_depth;
        if (!writes && (is_color || !(is_stencil ? use.tests_stencil : use.tests_depth))) continue;

        Resource& image = *target.image.object;
        history_of(device_, image);
        Access access{target.region,
                      target.image,
                      step.op->call,
                      step.position,
                      kAnyLayout,
                      is_color ? AccessType::ColorWrite
                      : writes ? AccessType::DepthTestWrite
                               : AccessType::DepthTestRead,
                      use.unknown ? Grade::excuse() : Grade{Certainty::Likely, Extent::Exact, Doubt::Fragments},
                      PassRole::Draw};
        access.follows_load = target.loaded;
        access.stored_later = target.stored;
        if (step.op->kind == OpKind::ClearAttachment && !use.unknown) {
            Region area = step.op->as<ClearAttachmentOp>().area;
            static_cast<Image&>(image).open_edges(area = {area.span.inside(target.region.span), area.x, area.y,
                                                          target.region.z, target.region.mips, target.region.aspects});
            access.region = area;
            access.grade = {};
            if (area.empty()) continue;
        }
        const DeviceAccess judged{batch_,        {lane_.index, execution.base + step.position},
                                  access.call,   image,
                                  access.region, access.type,
                                  access.grade,  access.role};
        // A pass that asks for no load means to cover the attachment, as Dear ImGui does with an opaque window.
        const bool covers = is_color && has_slot(use.may_cover) && was_not_loaded(*image.history, access.region);
        if (depends && !covers && rules::check_defined(check_, judged)) forget_contents(image, access.region);
        if (target.draws_matter || !target.loaded || !target.stored) {
            if (writes && !use.unknown &&
                (is_color     ? has_slot(use.read)
                 : is_stencil ? use.tests_stencil
                              : use.tests_depth)) {
                Access read = access;
                read.type = is_color ? AccessType::ColorRead : AccessType::DepthTestRead;
                enter(execution, read);
            }
            enter(execution, access);
        } else if (writes && why_undefined(*image.history, access.region) != nullptr) {
            change_contents(execution, access);
        }
    }
}

void ResourceSteps::change_layout(const DeviceAccess& access, const Origin& origin, Layout from, Layout to,
                                  std::span<const FirstScope> firsts, const Half& second, Group group) {
    Resource& image = access.resource;
    if (from != kUndefinedLayout) expect_layout(access, from);
    for (const Conflict& each :
         tracker_.transition(image, access.region, firsts, second, access.at.tick, access.call, group))
        rules::report_conflict(check_, access, each);
    set_layout(image, access.region, to, origin);
    if (from == newer::kZeroInitializedLayout) forget_contents(image, access.region);
    if (from == kUndefinedLayout && image.history->follows_contents)
        discard_contents(image, access.region, State::Transitioned, origin);
    if (image.history->aliased) write_over_aliases(image, access.region, {}, origin);
    if (!image.history->releases.empty()) note_overwritten(*image.history, access, origin);
}

void ResourceSteps::transition(const Execution& execution, const Step& step, const PassTransition& transition) {
    if (!transition.image.alive()) return;
    const Origin origin = unlabelled_origin(batch_, execution, step.position, step.op->call);
    const DeviceAccess judged{
        batch_, origin.at, origin.call, *transition.image.object, transition.region, AccessType::Transition};
    if (transition.is_superseded) return forget_layout(judged);
    if (lane_.pass.description() == nullptr ||
        layouts_match(transition.old_layout, transition.new_layout, transition.region.aspects))
        return expect_layout(judged, transition.old_layout);
    const Half second = lane_.pass.scopes_of(lane_.order, transition, lane_.first_scopes);
    const Group group = group_of(*lane_.pass.description(), transition);
    if (device_.adviser)
        device_.adviser->pass_transition(lane_, transition, lane_.first_scopes, second, origin.at.tick, group);
    change_layout(judged, origin, transition.old_layout, transition.new_layout, lane_.first_scopes, second, group);
}

void ResourceSteps::barrier(const Execution& execution, const Step& step, const Barrier& barrier,
                            std::span<const FirstScope> firsts) {
    if (!barrier.resource.alive()) return;
    Resource& resource = *barrier.resource.object;
    const Tick tick = execution.base + step.position;
    const auto make_visible = [&](const Half& second) {
        for (const FirstScope& first : firsts) tracker_.make_visible(resource, barrier.region, first, second, tick);
    };
    const Handover& handover = barrier.handover();
    const DeviceAccess judged{batch_,   {lane_.index, tick}, barrier.op->call,
                              resource, barrier.region,      AccessType::Transition};
    History& history = history_of(device_, resource);
    const BarrierMasks& masks = barrier.op->masks;
    history.last_barrier = judged.at;
    history.last_barrier_key = judged.call.address() + 3 * masks.source_stages + 5 * masks.source_access +
                               7 * masks.destination_stages + 11 * masks.destination_access;
    if (barrier.kind == Barrier::Kind::Ranged) {
        // Under synchronization2, equal layouts need not be the image's.
        if (resource.type == Image::kType && !device_.has_synchronization2 && handover.old_layout != kUndefinedLayout)
            expect_layout(judged, handover.old_layout);
        if (history.aliased || !device_.schedule.host().covers(history.last_write) || !history.accesses.empty())
            make_visible(barrier.scopes.destination);
        return;
    }

    const Origin origin = unlabelled_origin(batch_, execution, step.position, barrier.op->call);
    if (barrier.kind == Barrier::Kind::Transition)
        return change_layout(judged, origin, handover.old_layout, handover.new_layout, firsts,
                             barrier.scopes.destination);
    if (barrier.kind == Barrier::Kind::Acquire) return acquire(judged, origin, barrier);
    if (barrier.kind == Barrier::Kind::External) {
        // What the other side does, and whether it has made this transition already, is not known.
        make_visible(Half::everything());
        if (handover.changes_layout())
            history.accesses.update(barrier.region, [](const AccessRecord&) { return Fate::Cut; });
        if (resource.type == Image::kType)
            history.layouts.update(barrier.region, [](const LayoutRecord&) { return Fate::Cut; });
        return forget_contents(resource, barrier.region);
    }
    // A release has no second half of its own, so it is taken to have the widest.
    if (handover.changes_layout()) {
        change_layout(judged, origin, handover.old_layout, handover.new_layout, firsts, Half::everything());
    } else {
        // Like a transition, a transfer may read and write all that it names.
        for (const Conflict& each : tracker_.transition(resource, barrier.region, firsts, Half::everything(), tick,
                                                        judged.call, kNoGroup, true))
            rules::report_conflict(check_, judged, each);
    }
    history.releases.update(barrier.region, [&](const ReleaseRecord& each) {
        return each.overwritten_by || each.region == barrier.region ? Fate::Erase : Fate::Keep;
    });
    history.releases.insert({barrier.region, handover, origin});
}

// The release has made the transition, and the semaphore between the halves has made it visible.
void ResourceSteps::acquire(const DeviceAccess& access, const Origin& origin, const Barrier& barrier) {
    Resource& resource = access.resource;
    History& history = *resource.history;
    const ReleaseRecord* release =
        history.follows_owners ? rules::check_acquire(check_, access, barrier.handover()) : nullptr;
    const bool is_sound = release != nullptr && access.follows(release->origin.at);
    if (release != nullptr)
        history.releases.update(access.region, [&](const ReleaseRecord& each) {
            return each.region == access.region ? Fate::Erase : Fate::Keep;
        });

    // After a fault in the transfer, its contents are taken to have arrived, unless that fault is not to be reported.
    if (!is_sound && check_.scope.settings.enabled(Rule::TransferUnordered))
        history.accesses.update(
            access.region, [&](const AccessRecord& each) { return each.lane != lane_.index ? Fate::Cut : Fate::Keep; });
    // It has no first half of its own, so it is taken to have the widest.
    const FirstScope first = lane_.order.first_scope(Half::everything(), access.at.tick - 1);
    tracker_.transition(resource, access.region, {&first, 1}, barrier.scopes.destination, access.at.tick, access.call,
                        kNoGroup, !barrier.handover().changes_layout());
    if (barrier.handover().changes_layout()) set_layout(resource, access.region, barrier.handover().new_layout, origin);
    if (is_sound) return take_ownership(resource, access.region, family_, origin);
    forget_contents(resource, access.region);
    history.layouts.update(access.region, [](const LayoutRecord&) { return Fate::Cut; });
}

void ResourceSteps::present_or_acquire(Resource& image) {
    prepare_to_write(device_, image);
    const Point at = batch_.start();
    const Access read{image.whole, &image, batch_.origin.call, 0, kAnyLayout, AccessType::PresentRead};
    const DeviceAccess judged{batch_, at, read.call, image, read.region, read.type};
    if (lane_.kind == LaneKind::Acquire) {
        // All that went before is ordered before its last present, or was reported there.
        image.history->accesses.clear();
        if (device_.adviser) device_.adviser->acquire_image(image);
        AccessRecord record{{at.tick, at.lane, group_of(image), {}, {}, read.type}};
        record.call = read.call;
        record.region = read.region;
        return image.history->accesses.insert(record);
    }
    if (device_.adviser) device_.adviser->access(lane_, read, at.tick);
    const std::span<const Conflict> conflicts = tracker_.access(read, at.tick);
    if (!conflicts.empty()) return rules::report_conflict(check_, judged, conflicts.back());
    expect_layout(judged, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    forget_contents(image, image.whole);
}

}  // namespace fencepost::engine
