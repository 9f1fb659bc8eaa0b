#include "html/lane_layout.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <tuple>

#include "findings/strings.h"
#include "findings/thread_names.h"
#include "html/rule_shapes.h"

namespace fencepost::cli {
namespace {

using Lane = LaneLayout::Lane;
using Node = LaneLayout::Node;

constexpr size_t kSideLimit = 12;
constexpr size_t kBystanderLimit = 6;
constexpr size_t kEdgeLimit = 16;
constexpr size_t kOtherThreadLimit = 2;

size_t lane_index(std::vector<Lane>& lanes, bool is_queue, const std::string& name) {
    for (size_t index = 0; index < lanes.size(); ++index) {
        if (lanes[index].is_queue == is_queue && lanes[index].name == name) return index;
    }
    lanes.push_back({is_queue, name});
    return lanes.size() - 1;
}

// The submits of the sides, those that share an edge with them, and then the nearest; by their turns.
std::map<uint64_t, Ordering::Submit> choose_submits(const Ordering& ordering, std::span<const Side> sides,
                                                    size_t& left_out) {
    std::map<uint64_t, Ordering::Submit> submits;
    for (const Ordering::Submit& submit : ordering.submits) submits.emplace(turn_of_id(submit.submit), submit);
    std::set<uint64_t> anchors;
    for (const Side& side : sides) {
        if (!side.submit) continue;
        submits.emplace(turn_of_id(*side.submit),
                        Ordering::Submit{*side.submit, side.queue, side.command, side.frame.value_or(0)});
        anchors.insert(turn_of_id(*side.submit));
    }
    std::set<uint64_t> linked;
    for (const Ordering::Edge& edge : ordering.edges) {
        if (!edge.from || !edge.to) continue;
        const uint64_t from = turn_of_id(*edge.from);
        const uint64_t to = turn_of_id(*edge.to);
        if (anchors.contains(from) || anchors.contains(to)) linked.insert({from, to});
    }
    std::vector<std::tuple<bool, uint64_t, uint64_t>> by_distance;
    for (const auto& [turn, submit] : submits) {
        uint64_t distance = UINT64_MAX - turn;
        for (const uint64_t anchor : anchors)
            distance = std::min(distance, std::max(anchor, turn) - std::min(anchor, turn));
        by_distance.emplace_back(distance > 0 && !linked.contains(turn), distance, turn);
    }
    std::sort(by_distance.begin(), by_distance.end());
    for (size_t index = anchors.size() + kBystanderLimit; index < by_distance.size(); ++index)
        left_out += submits.erase(std::get<2>(by_distance[index]));
    return submits;
}

std::optional<size_t> node_of_side(const LaneLayout& layout, const Finding& finding, size_t index) {
    for (size_t node = 0; index < finding.sides.size() && node < layout.nodes.size(); ++node) {
        if (layout.nodes[node].side == &finding.sides[index]) return node;
    }
    return std::nullopt;
}

// A call on the host has no number. It goes ahead of the first side that followed it, and of any later frame.
void insert_host_call(std::vector<Node>& nodes, Node call, std::span<const Side* const> later_sides) {
    const auto is_later = [&](const Node& node) {
        if (std::find(later_sides.begin(), later_sides.end(), node.side) != later_sides.end()) return true;
        return call.side->frame && node.submit && node.submit->frame > *call.side->frame;
    };
    const auto place = std::find_if(nodes.begin(), nodes.end(), is_later);
    nodes.insert(place, std::move(call));
}

void add_nodes(LaneLayout& layout, std::string_view rule, const Finding& finding, std::span<const Side> sides) {
    std::vector<const Side*> ordered;
    for (const size_t index : call_order(rule, finding)) {
        if (index < sides.size()) ordered.push_back(&sides[index]);
    }
    for (const auto& [turn, submit] : choose_submits(finding.ordering, sides, layout.submits_left_out)) {
        const size_t lane = lane_index(layout.lanes, true, in_quotes(submit.queue));
        const size_t before = layout.nodes.size();
        for (const Side* side : ordered) {
            if (side->submit == submit.submit) layout.nodes.push_back({lane, side, submit});
        }
        if (layout.nodes.size() == before) layout.nodes.push_back({lane, nullptr, submit});
    }
    const ThreadNames threads(finding);
    for (size_t index = 0; index < ordered.size(); ++index) {
        const Side& side = *ordered[index];
        if (side.submit || (side.thread.empty() && side.thread_id == 0)) continue;
        insert_host_call(layout.nodes, {lane_index(layout.lanes, false, threads.describe(side)), &side},
                         std::span(ordered).subspan(index + 1));
    }
}

// With no chain to follow, what each thread last did is the picture of a hang.
void add_threads(LaneLayout& layout, const Finding& finding) {
    const ThreadNames names(finding);
    const size_t first_side = node_of_side(layout, finding, 0).value_or(layout.nodes.size());
    std::vector<const ThreadActivity*> others;
    for (const ThreadActivity& thread : finding.threads) {
        if (first_side < layout.nodes.size() && thread.last_call.thread_id == finding.sides[0].thread_id) {
            layout.nodes[first_side].activity = &thread;
        } else if (!thread.exited) {
            others.push_back(&thread);
        }
    }
    std::stable_partition(others.begin(), others.end(),
                          [](const auto* thread) { return thread->inside || !thread->blocked_at.empty(); });
    layout.threads_left_out = others.size() - std::min(others.size(), kOtherThreadLimit);
    others.resize(others.size() - layout.threads_left_out);
    for (const ThreadActivity* thread : others) {
        const auto is_later = [&](const Node& node) {
            return node.activity != nullptr && node.activity->idle_ms < thread->idle_ms;
        };
        const size_t lane = lane_index(layout.lanes, false, names.describe(thread->last_call));
        layout.nodes.insert(std::ranges::find_if(layout.nodes, is_later), {.lane = lane, .activity = thread});
    }
}

void add_edges(LaneLayout& layout, const Ordering& ordering) {
    // A submit waits before its first command and signals after its last.
    const auto node_of = [&layout](std::optional<uint64_t> number, bool last) {
        std::optional<size_t> found;
        for (size_t index = 0; index < layout.nodes.size() && (last || !found); ++index) {
            if (const auto& submit = layout.nodes[index].submit; submit && submit->submit == number) found = index;
        }
        return found;
    };
    size_t drawn = 0;
    for (const Ordering::Edge& edge : ordering.edges) {
        const auto from = node_of(edge.from, true);
        const auto to = node_of(edge.to, false);
        if (from.has_value() != edge.from.has_value() || to.has_value() != edge.to.has_value()) continue;
        if (from == to || ++drawn > kEdgeLimit) continue;
        const std::string label = printable(edge.label.empty() ? edge.kind : edge.label, kNameLimit);
        if (from && to) {
            layout.arrows.push_back({*from, *to, edge.kind == "fence" ? "fence" : "semaphore", label});
        } else if (from) {
            layout.nodes[*from].host_edges.push_back("host saw " + label);
        } else if (to) {
            layout.nodes[*to].host_edges.push_back("host signals " + label);
        }
    }
}

void add_gap(LaneLayout& layout, std::string_view rule, const Finding& finding) {
    const std::optional<Gap> gap = gap_of(rule, finding);
    if (!gap) return;
    const auto from = node_of_side(layout, finding, gap->from);
    const auto to = node_of_side(layout, finding, gap->to);
    if (from && to) layout.arrows.push_back({*from, *to, "missing", gap->label});
}

void add_chain(LaneLayout& layout, const Finding& finding, bool closes) {
    std::vector<size_t> links;
    for (size_t index = 0; index < finding.sides.size(); ++index) {
        const auto node = node_of_side(layout, finding, index);
        if (node && is_link_of_chain(finding.sides[index])) links.push_back(*node);
    }
    if (closes && links.size() > 1) links.push_back(links.front());
    for (size_t index = 1; index < links.size(); ++index) {
        const Node& waiter = layout.nodes[links[index - 1]];
        const Node& awaited = layout.nodes[links[index]];
        const bool is_behind = waiter.lane == awaited.lane && waiter.submit && waiter.side->role != "wait";
        const bool is_root = awaited.side->role == "root";
        const char* label = is_root ? "because of" : is_behind ? "is queued behind" : "waits for";
        // The link says what the semaphore's own arrow would, the other way round.
        std::erase_if(layout.arrows, [&](const LaneLayout::Arrow& arrow) {
            return arrow.kind == "semaphore" && arrow.from == links[index] && arrow.to == links[index - 1];
        });
        layout.arrows.push_back({links[index - 1], links[index], "waits", label});
    }
}

void mark_overlap(LaneLayout& layout, const Finding& finding) {
    const auto first = node_of_side(layout, finding, 0);
    const auto second = node_of_side(layout, finding, 1);
    if (!first || !second || *second != *first + 1) return;
    layout.nodes[*second].overlaps_previous = layout.nodes[*first].lane != layout.nodes[*second].lane;
}

}  // namespace

LaneLayout lay_out_lanes(std::string_view rule, const Finding& finding) {
    LaneLayout layout;
    const std::span<const Side> sides(finding.sides.data(), std::min(finding.sides.size(), kSideLimit));
    layout.sides_left_out = finding.sides.size() - sides.size();
    add_nodes(layout, rule, finding, sides);
    const Shape shape = shape_of(rule, finding);
    if (shape == Shape::Sequence && finding.ordering.submits.empty()) add_threads(layout, finding);
    add_edges(layout, finding.ordering);
    add_gap(layout, rule, finding);
    if (shape == Shape::Overlap) mark_overlap(layout, finding);
    if (shape == Shape::Chain || shape == Shape::Cycle) {
        add_chain(layout, finding, shape == Shape::Cycle && layout.sides_left_out == 0);
    }
    return layout;
}

}  // namespace fencepost::cli
