#include "order/pass_order.h"

#include "order/pass_transitions.h"

namespace fencepost {
namespace {

using SubpassDependency = PassDescription::SubpassDependency;

const Dependency& implied_scopes(bool into_pass) {
    static const Dependency kIn(implied_dependency(true));
    static const Dependency kOut(implied_dependency(false));
    return into_pass ? kIn : kOut;
}

bool uses(const PassDescription& pass, uint32_t subpass, uint32_t plane) {
    return subpass < pass.subpasses.size() && pass.subpasses[subpass].uses(plane);
}

bool is_read_only(const PassDescription& pass, uint32_t plane, Layout layout) {
    return layouts_match(layout, VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL, pass.planes[plane].aspects);
}

// A driver that tells two read-only layouts apart adds this dependency between their subpasses itself.
const Dependency* implied_between_reads(const PassDescription& pass, const PassTransition& transition) {
    constexpr Stages kStages = VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT | VK_PIPELINE_STAGE_EARLY_FRAGMENT_TESTS_BIT |
                               VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT;
    static const Dependency kImplied(BarrierMasks{
        kStages, 0, kStages, VK_ACCESS_INPUT_ATTACHMENT_READ_BIT | VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_READ_BIT});
    const bool is_between_reads = transition.from != kExternal && transition.to != kExternal &&
                                  is_read_only(pass, transition.plane, transition.old_layout) &&
                                  is_read_only(pass, transition.plane, transition.new_layout);
    return is_between_reads ? &kImplied : nullptr;
}

// Visits the second halves that follow a transition in `subpass`, which has its new layout, or after the pass.
template <typename Visit>
void for_each_second_half(const PassDescription& pass, const PassTransition& transition, uint32_t subpass,
                          Visit visit) {
    for (const SubpassDependency& each : pass.dependencies) {
        if (each.to == subpass && each.from != each.to &&
            (subpass != kExternal || transition.has_alias || uses(pass, each.from, transition.plane)))
            visit(each.scopes.destination);
    }
    if (subpass == transition.to && transition.from == kExternal && implies_dependency(pass, transition))
        visit(implied_scopes(true).destination);
}

// A transition lies between all the first halves that it follows and all the second halves that follow it, so it
// joins them for other memory too.
void join_through_transitions(const PassOrder& pass, StageOrder& order, uint32_t subpass) {
    const PassDescription& description = *pass.description();
    if (description.dependencies.empty()) return;
    const auto crosses_the_same_edge = [&](const SubpassDependency& each) {
        return subpass == kExternal ? each.to == kExternal : each.from == kExternal;
    };
    const auto waits_for_nothing = [&](const SubpassDependency& each) {
        return each.to == subpass && each.scopes.source.stages == 0;
    };
    const bool has_loose_start = std::ranges::any_of(description.dependencies, waits_for_nothing);
    if (!has_loose_start && description.subpasses.size() == 1 &&
        std::ranges::count_if(description.dependencies, crosses_the_same_edge) < 2)
        return;
    std::vector<FirstScope> firsts;
    for (uint32_t plane = 0; plane < description.planes.size(); ++plane) {
        const std::optional<PassTransition> transition = transition_before(description, plane, subpass);
        if (!transition) continue;
        pass.scopes_of(order, *transition, firsts);
        // It also follows every dependency that holds back ALL_COMMANDS. This scope chains to those, and holds nothing.
        if (has_loose_start)
            firsts.push_back(
                {{order.lane, description.subpasses[0].group, 0, pass.start() - 1, kAllCommands}, order.guarantees()});
        for_each_second_half(description, *transition, subpass, [&](const Half& second) {
            for (const FirstScope& first : firsts) order.add(first, second);
        });
    }
}

// A transition is in ALL_COMMANDS, so later dependencies can chain through it to one that names no later stage. No
// command follows it for that, which is what a subpass with no commands leaves behind.
void chain_through_transitions(const PassOrder& pass, StageOrder& order, uint32_t subpass) {
    const PassDescription& description = *pass.description();
    const auto is_dead_end = [&](const SubpassDependency& each) {
        return each.scopes.source.stages != 0 && (each.scopes.destination.stages & kEveryDeviceStage) == 0;
    };
    if (description.planes.size() < 2 || std::ranges::none_of(description.dependencies, is_dead_end)) return;
    std::vector<FirstScope> firsts;
    order.begin_subpass(pass.start(), kNoGroup);
    for (uint32_t plane = 0; plane < description.planes.size(); ++plane) {
        const std::optional<PassTransition> transition = transition_before(description, plane, subpass);
        if (!transition || transition->to != subpass) continue;
        pass.scopes_of(order, *transition, firsts);
        for (const FirstScope& first : firsts) order.add(first, {kAllCommands, {}});
    }
    order.commit();
    order.end_subpass();
}

void follow_transitions(const PassOrder& pass, StageOrder& order, uint32_t subpass, Tick tick) {
    const PassDescription& description = *pass.description();
    Group previous = kNoGroup;
    for (const PassDescription::Reference& reference : description.subpasses[subpass].references) {
        const std::optional<PassTransition> transition = transition_before(description, reference.plane, subpass);
        const Group group = transition ? group_of(description, *transition) : kNoGroup;
        if (group == kNoGroup || group == std::exchange(previous, group)) continue;
        const FirstScope first{{order.lane, group, pass.start(), tick, kAllCommands}, {}};
        const auto add = [&](const Half& second) { order.add(first, second); };
        if (const Dependency* implied = implied_between_reads(description, *transition)) add(implied->destination);
        // Subpasses that share a read-only layout need no dependency between them, but each needs one on a writer.
        const bool is_shared =
            is_read_only(description, reference.plane, transition->new_layout) &&
            (transition->from == kExternal || is_read_only(description, reference.plane, transition->old_layout));
        for (uint32_t user = is_shared ? transition->to : subpass; user <= subpass; ++user) {
            if (uses(description, user, reference.plane)) for_each_second_half(description, *transition, user, add);
        }
    }
}

}  // namespace

BarrierMasks implied_dependency(bool into_pass) {
    constexpr VkAccessFlags2 kWrites =
        VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT | VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT;
    constexpr VkAccessFlags2 kReads = VK_ACCESS_INPUT_ATTACHMENT_READ_BIT | VK_ACCESS_COLOR_ATTACHMENT_READ_BIT |
                                      VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_READ_BIT;
    return into_pass ? BarrierMasks{0, 0, kAllCommands, kReads | kWrites} : BarrierMasks{kAllCommands, kWrites, 0, 0};
}

void PassOrder::begin(StageOrder& order, const PassDescription* description, Tick tick) {
    if (start_ != 0) order.end_pass();
    description_ = description;
    start_ = tick;
    if (description != nullptr && subpasses_.size() < description->subpasses.size())
        subpasses_.resize(description->subpasses.size());
}

FirstScope PassOrder::first_scope(const StageOrder& order, uint32_t from, const Half& source) const {
    if (from == kExternal)
        return {{order.lane, kNoGroup, 0, start_ - 1, source.stages, source.accesses}, order.guarantees()};
    const Subpass& subpass = subpasses_[from];
    return {{order.lane, description_->subpasses[from].group, subpass.start, subpass.end, source.stages & ~kSignals,
             source.accesses},
            subpass.guarantees};
}

void PassOrder::begin_subpass(StageOrder& order, uint32_t index, Tick tick) {
    if (description_ != nullptr) chain_through_transitions(*this, order, index);
    // Dynamic rendering has no dependencies, so its accesses need no group.
    order.begin_subpass(tick, description_ != nullptr ? description_->subpasses[index].group : kNoGroup);
    if (description_ == nullptr) return;
    subpasses_[index].start = tick;
    for (const auto& each : description_->dependencies) {
        if (each.to == index && (each.from < index || each.from == kExternal))
            order.add(first_scope(order, each.from, each.scopes.source), each.scopes.destination);
    }
    join_through_transitions(*this, order, index);
    follow_transitions(*this, order, index, tick);
    order.commit();
}

void PassOrder::end_subpass(StageOrder& order, uint32_t index, Tick tick) {
    if (description_ != nullptr) {
        subpasses_[index].end = tick;
        subpasses_[index].guarantees.assign(order.guarantees().begin(), order.guarantees().end());
    }
    order.end_subpass();
    targets = {};
}

void PassOrder::end(StageOrder& order) {
    if (description_ != nullptr) {
        chain_through_transitions(*this, order, kExternal);
        join_through_transitions(*this, order, kExternal);
    }
    for (size_t i = 0; description_ != nullptr && i < description_->dependencies.size(); ++i) {
        const auto& each = description_->dependencies[i];
        if (each.to == kExternal && each.from < description_->subpasses.size())
            order.add(first_scope(order, each.from, each.scopes.source), each.scopes.destination);
    }
    order.end_pass();
    description_ = nullptr;
    start_ = 0;
    targets = {};
}

Half PassOrder::scopes_of(const StageOrder& order, const PassTransition& transition,
                          std::vector<FirstScope>& firsts) const {
    const PassDescription& pass = *description_;
    firsts.clear();
    for (const SubpassDependency& each : pass.dependencies) {
        const bool leads_out = transition.from == kExternal
                                   ? each.from == kExternal && uses(pass, each.to, transition.plane)
                                   : each.from <= transition.from && uses(pass, each.from, transition.plane);
        // It is not moved across the uses of an alias, so it follows their dependencies too.
        const bool serves_alias =
            transition.has_alias &&
            (each.from == kExternal ? transition.from == kExternal
                                    : each.from < std::min<size_t>(transition.to, pass.subpasses.size()));
        if ((leads_out || serves_alias) && each.from != each.to)
            firsts.push_back(first_scope(order, each.from, each.scopes.source));
    }
    if (transition.to == kExternal && implies_dependency(pass, transition))
        firsts.push_back(first_scope(order, transition.from, implied_scopes(false).source));
    if (const Dependency* implied = implied_between_reads(pass, transition)) {
        for (uint32_t user = 0; user <= transition.from; ++user) {
            if (uses(pass, user, transition.plane)) firsts.push_back(first_scope(order, user, implied->source));
        }
    }

    // What follows a transition that has a group is added with each subpass.
    Half second;
    if (group_of(pass, transition) != kNoGroup) return second;
    for_each_second_half(pass, transition, transition.to, [&](const Half& half) {
        second.stages |= half.stages;
        second.accesses |= half.accesses;
    });
    return second;
}

}  // namespace fencepost
