#include "order/pass_order.h"

namespace fencepost {
namespace {

constexpr uint32_t kExternal = VK_SUBPASS_EXTERNAL;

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
    return {
        {order.lane, description_->subpasses[from].group, subpass.start, subpass.end, source.stages, source.accesses},
        subpass.guarantees};
}

void PassOrder::begin_subpass(StageOrder& order, uint32_t index, Tick tick) {
    // Dynamic rendering has no dependencies, so its accesses need no group.
    order.begin_subpass(tick, description_ != nullptr ? description_->subpasses[index].group : kNoGroup);
    if (description_ == nullptr) return;
    subpasses_[index].start = tick;
    for (const auto& each : description_->dependencies) {
        if (each.to == index && (each.from < index || each.from == kExternal))
            order.add(first_scope(order, each.from, each.scopes.source), each.scopes.destination);
    }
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
    static const Dependency kImpliedIn(implied_dependency(true));
    static const Dependency kImpliedOut(implied_dependency(false));
    const auto uses_it = [&](uint32_t subpass) {
        return subpass < description_->subpasses.size() && description_->subpasses[subpass].uses(transition.plane);
    };
    const auto has_ended = [&](uint32_t subpass) {
        return subpass < std::min<size_t>(transition.to, description_->subpasses.size());
    };
    firsts.clear();
    Half second;
    const auto add_second = [&](const Half& half) {
        second.stages |= half.stages;
        second.accesses |= half.accesses;
    };
    bool is_covered = false;
    for (const auto& each : description_->dependencies) {
        if (each.from == each.to) continue;
        const bool leads_in = each.to == transition.to && (each.to != kExternal || uses_it(each.from));
        const bool leads_out = each.from == transition.from && (each.from != kExternal || uses_it(each.to));
        is_covered |= each.from == transition.from && each.to == transition.to;
        if (leads_in) add_second(each.scopes.destination);
        if ((leads_in || leads_out) && (each.from == kExternal || has_ended(each.from)))
            firsts.push_back(first_scope(order, each.from, each.scopes.source));
    }
    if (!is_covered && transition.from == kExternal) add_second(kImpliedIn.destination);
    if (!is_covered && transition.to == kExternal)
        firsts.push_back(first_scope(order, transition.from, kImpliedOut.source));
    return second;
}

}  // namespace fencepost
