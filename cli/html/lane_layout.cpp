#include "html/lane_layout.h"

#include <algorithm>
#include <map>
#include <span>

namespace fencepost::cli {
namespace {

using Lane = LaneLayout::Lane;
using LaneKind = LaneLayout::LaneKind;
using Node = LaneLayout::Node;

constexpr size_t kSideLimit = 12;
constexpr size_t kSubmitLimit = 14;
constexpr size_t kArrowLimit = 64;

std::string thread_of(const Side& side) {
    return side.thread.empty() && side.thread_id != 0 ? std::to_string(side.thread_id) : side.thread;
}

// Two threads may have one name, and a race between them needs two lanes.
std::string thread_lane_name(const Side& side, std::span<const Side> sides) {
    const bool ambiguous = std::any_of(sides.begin(), sides.end(), [&side](const Side& other) {
        return other.thread == side.thread && other.thread_id != side.thread_id;
    });
    return ambiguous && !side.thread.empty() ? side.thread + " #" + std::to_string(side.thread_id) : thread_of(side);
}

size_t lane_index(std::vector<Lane>& lanes, LaneKind kind, const std::string& name) {
    for (size_t index = 0; index < lanes.size(); ++index) {
        if (lanes[index].kind == kind && lanes[index].name == name) return index;
    }
    lanes.push_back({kind, name});
    return lanes.size() - 1;
}

// The submits of the sides, and those nearest to them.
std::map<uint64_t, Ordering::Submit> choose_submits(const Ordering& ordering, std::span<const Side> sides,
                                                    size_t& left_out) {
    std::map<uint64_t, Ordering::Submit> submits;
    for (const Ordering::Submit& submit : ordering.submits) submits.emplace(submit.submit, submit);
    std::vector<uint64_t> anchors;
    for (const Side& side : sides) {
        if (!side.submit) continue;
        submits.emplace(*side.submit, Ordering::Submit{*side.submit, side.queue, "", side.frame.value_or(0)});
        anchors.push_back(*side.submit);
    }
    std::vector<std::pair<uint64_t, uint64_t>> by_distance;
    for (const auto& [number, submit] : submits) {
        uint64_t distance = UINT64_MAX - number;
        for (const uint64_t anchor : anchors)
            distance = std::min(distance, std::max(anchor, number) - std::min(anchor, number));
        by_distance.emplace_back(distance, number);
    }
    std::sort(by_distance.begin(), by_distance.end());
    for (size_t index = kSubmitLimit; index < by_distance.size(); ++index)
        left_out += submits.erase(by_distance[index].second);
    return submits;
}

template <typename Predicate>
std::optional<size_t> first_node(const std::vector<Node>& nodes, const Predicate& wanted) {
    const auto found = std::find_if(nodes.begin(), nodes.end(), wanted);
    return found == nodes.end() ? std::nullopt : std::optional<size_t>(found - nodes.begin());
}

std::optional<size_t> node_of_side(const LaneLayout& layout, const Finding& finding, size_t index) {
    if (index >= finding.sides.size()) return std::nullopt;
    return first_node(layout.nodes, [&](const Node& node) { return node.side == &finding.sides[index]; });
}

// Within a submit, and among calls on the host, the missing edge should point forwards.
std::vector<const Side*> in_time_order(const Finding& finding, std::span<const Side> sides) {
    std::vector<const Side*> ordered;
    for (const Side& side : sides) ordered.push_back(&side);
    if (const auto& missing = finding.ordering.missing; missing && missing->from < sides.size()) {
        std::erase(ordered, &sides[missing->from]);
        ordered.insert(ordered.begin(), &sides[missing->from]);
    }
    return ordered;
}

void add_nodes(LaneLayout& layout, const Finding& finding, std::span<const Side> sides) {
    const std::vector<const Side*> ordered = in_time_order(finding, sides);
    const auto thread_lane = [&](const Side& side) -> std::optional<size_t> {
        if (thread_of(side).empty()) return std::nullopt;
        return lane_index(layout.lanes, LaneKind::Thread, thread_lane_name(side, sides));
    };
    for (const Side* side : ordered) thread_lane(*side);
    const auto& edges = finding.ordering.edges;
    if (std::any_of(edges.begin(), edges.end(), [](const auto& edge) { return !edge.from || !edge.to; })) {
        layout.host_lane = lane_index(layout.lanes, LaneKind::Host, "any thread");
    }

    for (const auto& [number, submit] : choose_submits(finding.ordering, sides, layout.submits_left_out)) {
        const size_t lane = lane_index(layout.lanes, LaneKind::Queue, submit.queue);
        const size_t before = layout.nodes.size();
        for (const Side* side : ordered) {
            if (side->submit == number) layout.nodes.push_back({lane, side, submit, thread_lane(*side)});
        }
        if (layout.nodes.size() == before) layout.nodes.push_back({lane, nullptr, submit});
    }
    for (const Side* side : ordered) {
        const std::optional<size_t> lane = thread_lane(*side);
        if (side->submit || !lane) continue;
        // Calls on the host have no number, so only the frame says where they fall among the submits.
        const auto is_later = [side](const Node& node) {
            return side->frame && node.submit && node.submit->frame > *side->frame;
        };
        layout.nodes.insert(std::find_if(layout.nodes.begin(), layout.nodes.end(), is_later), {*lane, side});
    }
}

void add_edges(LaneLayout& layout, const Ordering& ordering) {
    const auto node_of = [&layout](uint64_t number, bool last) {
        const auto is_it = [number](const Node& node) { return node.submit && node.submit->submit == number; };
        std::optional<size_t> index = first_node(layout.nodes, is_it);
        while (last && index && *index + 1 < layout.nodes.size() && is_it(layout.nodes[*index + 1])) ++*index;
        return index;
    };
    for (const Ordering::Edge& edge : ordering.edges) {
        const auto from = edge.from ? node_of(*edge.from, true) : std::nullopt;
        const auto to = edge.to ? node_of(*edge.to, false) : std::nullopt;
        const bool drawn = from.has_value() == edge.from.has_value() && to.has_value() == edge.to.has_value();
        if (drawn && (from || to) && layout.arrows.size() < kArrowLimit) {
            layout.arrows.push_back(
                {from, to, edge.kind == "fence" ? "fence" : "semaphore", edge.label.empty() ? edge.kind : edge.label});
        }
    }
}

}  // namespace

LaneLayout lay_out_lanes(const Finding& finding, bool is_chain) {
    LaneLayout layout;
    const std::span<const Side> sides(finding.sides.data(), std::min(finding.sides.size(), kSideLimit));
    add_nodes(layout, finding, sides);
    add_edges(layout, finding.ordering);

    if (const auto& missing = finding.ordering.missing) {
        const auto from = node_of_side(layout, finding, missing->from);
        const auto to = node_of_side(layout, finding, missing->to);
        if (from && to && from != to) layout.arrows.push_back({from, to, "missing", "nothing orders these"});
    }
    std::optional<size_t> waiter;
    for (size_t index = 0; is_chain && index < sides.size(); ++index) {
        const auto node = node_of_side(layout, finding, index);
        if (waiter && node) layout.arrows.push_back({waiter, node, "waits", "because of"});
        if (node) waiter = node;
    }
    return layout;
}

}  // namespace fencepost::cli
