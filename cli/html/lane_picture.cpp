// Nothing here can cover anything else: each box and each label has a row of its own, and arrows run up and down only
// in the gutters between lanes.
#include "html/lane_picture.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "findings/text_format.h"
#include "html/drawing.h"
#include "html/lane_layout.h"
#include "html/markup.h"
#include "html/rule_shapes.h"

namespace fencepost::cli {
namespace {

using Node = LaneLayout::Node;

constexpr int kTrackWidth = 8;  // between arrows that run side by side
constexpr int kRowGap = 8;
constexpr int kUsualGutter = 28;
constexpr int kOverlapHeight = 26;
constexpr int kFewestCells = 16;
constexpr int kMostCells = 36;

std::string site_of(const Side& side) {
    const StackFrame* site = call_site(side);
    return site != nullptr ? describe_location(*site) : "";
}

std::string name_of(const Ordering::Submit& submit) {
    const std::string_view kind = kind_of_submission(submit.command);
    return kind == "submit" ? fmt::format("submit {}", submit.submit)
                            : fmt::format("{} of frame {}", kind, submit.frame);
}

// "write, submit 7", but not "submit, submit 7".
std::string heading_of(const Side& side, const std::optional<Ordering::Submit>& submit) {
    std::string role = printable(side.role, kNameLimit);
    if (!submit) return role;
    return role == kind_of_submission(submit->command) ? name_of(*submit) : role + ", " + name_of(*submit);
}

class LanePicture {
  public:
    LanePicture(LaneLayout layout, const Finding& finding, bool draws_details)
        : layout_(std::move(layout)), threads_(finding), draws_details_(draws_details) {
        const int lane_width = kNarrowestPage / static_cast<int>(layout_.lanes.size());
        cells_ = std::clamp(cells_in_width(lane_width - kUsualGutter - 2 * kPadding), kFewestCells, kMostCells);
        collect_names();
        write_texts();
        choose_tracks();
        place_lanes();
        place_rows();
    }

    std::string draw() const {
        std::string svg;
        for (size_t index = 0; index < columns_.size(); ++index) {
            const Column& column = columns_[index];
            const LaneLayout::Lane& lane = layout_.lanes[index];
            const int left = column.left - column.gutter();
            svg += fmt::format(R"(<g class="lane {}"><title>{}</title>{}{}</g>)", lane.is_queue ? "queue" : "thread",
                               escape(lane.name),
                               draw_rectangle({left, 0, column.gutter() + column.width + kPadding, height_}),
                               column.heading.draw(column.left, kPadding));
        }
        for (size_t index = 1; index < boxes_.size(); ++index) {
            if (layout_.nodes[index].overlaps_previous) svg += draw_overlap(boxes_[index - 1].area, boxes_[index].area);
        }
        for (size_t index = 0; index < routes_.size(); ++index) svg += draw_route(index);
        for (size_t index = 0; index < boxes_.size(); ++index) svg += draw_node(layout_.nodes[index], boxes_[index]);
        return figure("lanes", "The threads and queues involved, from earliest to latest", width_, height_, svg, key());
    }

  private:
    struct Column {
        TextBlock heading;
        int tracks = 0;
        int left = 0;
        int width = 0;

        int gutter() const { return kPadding + tracks * kTrackWidth + (tracks > 0 ? kPadding : 0); }
    };
    struct Box {
        TextBlock text;
        Rectangle area;
        int arrivals = 0;
        int departures = 0;
    };
    // An arrow leaves the side of a box, follows a track, passes its label and enters the top of a box.
    struct Route {
        TextBlock label;
        std::optional<int> track;  // none if it can go straight down
        int arrival = 0;           // among those of its box
        int departure = 0;
        int label_top = 0;
    };

    void collect_names() {
        for (const LaneLayout::Lane& lane : layout_.lanes) names_.push_back(lane.name);
        for (const LaneLayout::Arrow& arrow : layout_.arrows) names_.push_back(arrow.label);
        for (const Node& node : layout_.nodes) {
            names_.insert(names_.end(), node.host_edges.begin(), node.host_edges.end());
            if (node.side == nullptr) continue;
            names_.push_back(site_of(*node.side));
            names_.push_back(thread_line(*node.side));
        }
    }

    std::string thread_line(const Side& side) const {
        return side.thread.empty() && side.thread_id == 0 ? "" : "by " + threads_.describe(side);
    }

    TextBlock text_of(const Node& node) const {
        TextBlock text(cells_);
        if (node.side != nullptr) {
            text.add(heading_of(*node.side, node.submit), "role");
            text.add(printable(node.side->command, kNameLimit));
            text.add(site_of(*node.side), "minor", names_);
            if (node.submit) text.add(thread_line(*node.side), "minor", names_);
            if (draws_details_) text.add_whole(printable(node.side->detail, kNameLimit));
        } else if (node.submit) {
            text.add(name_of(*node.submit), "minor");
        } else if (node.activity != nullptr) {
            text.add(printable(node.activity->last_call.command, kNameLimit));
            text.add(site_of(node.activity->last_call), "minor", names_);
        }
        if (const ThreadActivity* thread = node.activity) {
            text.add(fmt::format("{} {} ms ago", thread->inside ? "entered" : "called", thread->idle_ms), "minor");
            if (const StackFrame* site = call_site(thread->blocked_at))
                text.add("now blocked at " + describe_location(*site), "role");
        }
        for (const std::string& edge : node.host_edges) text.add(edge, "minor", names_);
        return text;
    }

    void write_texts() {
        for (const LaneLayout::Lane& lane : layout_.lanes) {
            TextBlock heading(cells_);
            heading.add(lane.is_queue ? "queue" : "thread", "minor");
            heading.add(lane.name, "name", names_);
            columns_.push_back({heading});
        }
        for (const Node& node : layout_.nodes) boxes_.push_back({text_of(node)});
        for (const LaneLayout::Arrow& arrow : layout_.arrows) {
            TextBlock label(cells_ - 2);
            label.add(arrow.label, "label " + arrow.kind, names_);
            routes_.push_back({label, std::nullopt, boxes_[arrow.to].arrivals++});
        }
        overlap_label_.add("at the same time", "label missing");
    }

    bool goes_straight_down(const LaneLayout::Arrow& arrow) const {
        const auto& nodes = layout_.nodes;
        const auto is_in_the_way = [&](const Node& node) { return node.lane == nodes[arrow.to].lane; };
        return arrow.from < arrow.to && is_in_the_way(nodes[arrow.from]) &&
               std::none_of(&nodes[arrow.from + 1], &nodes[arrow.to], is_in_the_way);
    }

    // Each arrow takes the innermost track that is free along its rows.
    void choose_tracks() {
        for (size_t index = 0; index < routes_.size(); ++index) {
            const LaneLayout::Arrow& arrow = layout_.arrows[index];
            if (arrow.from == arrow.to || goes_straight_down(arrow)) continue;
            const size_t lane = layout_.nodes[arrow.to].lane;
            std::set<std::optional<int>> taken;
            for (size_t earlier = 0; earlier < index; ++earlier) {
                const LaneLayout::Arrow& other = layout_.arrows[earlier];
                const bool is_apart = std::max(other.from, other.to) < std::min(arrow.from, arrow.to) ||
                                      std::max(arrow.from, arrow.to) < std::min(other.from, other.to);
                if (layout_.nodes[other.to].lane == lane && !is_apart) taken.insert(routes_[earlier].track);
            }
            int track = 0;
            while (taken.contains(track)) ++track;
            routes_[index].track = track;
            routes_[index].departure = boxes_[arrow.from].departures++;
            columns_[lane].tracks = std::max(columns_[lane].tracks, track + 1);
        }
    }

    static int label_indent(const Box& box) { return (box.arrivals + 1) * kTrackWidth + 2; }

    void place_lanes() {
        const auto widen = [this](size_t node, int width) {
            Column& column = columns_[layout_.nodes[node].lane];
            column.width = std::max({column.width, column.heading.width(), width});
        };
        for (size_t index = 0; index < boxes_.size(); ++index) {
            widen(index, boxes_[index].text.width() + 2 * kPadding);
            if (layout_.nodes[index].overlaps_previous) widen(index, overlap_label_.width());
        }
        for (size_t index = 0; index < routes_.size(); ++index) {
            const size_t node = layout_.arrows[index].to;
            widen(node, label_indent(boxes_[node]) + routes_[index].label.width());
        }
        for (Column& column : columns_) {
            column.left = width_ + column.gutter();
            width_ = column.left + column.width + kPadding + 2;
        }
    }

    void place_rows() {
        int y = 0;
        for (const Column& column : columns_) y = std::max(y, column.heading.height() + kPadding + kRowGap);
        for (size_t index = 0; index < boxes_.size(); ++index) {
            Box& box = boxes_[index];
            const bool overlaps = layout_.nodes[index].overlaps_previous && box.arrivals == 0;
            if (overlaps) y = boxes_[index - 1].area.bottom() - kOverlapHeight;
            for (size_t arrow = 0; arrow < routes_.size(); ++arrow) {
                if (layout_.arrows[arrow].to != index) continue;
                routes_[arrow].label_top = y;
                y += routes_[arrow].label.height();
            }
            if (box.arrivals > 0) y += kRowGap;
            const Column& column = columns_[layout_.nodes[index].lane];
            box.area = {column.left, y, column.width, std::max(box.text.height() + kPadding, (box.departures + 1) * 5)};
            y = box.area.bottom() + kRowGap;
        }
        height_ = y;
    }

    std::string draw_overlap(const Rectangle& first, const Rectangle& second) const {
        if (second.top >= first.bottom()) return {};
        return draw_rectangle({0, second.top, width_ - 2, first.bottom() - second.top}, "overlap") +
               overlap_label_.draw(second.left, second.top - overlap_label_.height() - 2);
    }

    std::string draw_route(size_t index) const {
        const LaneLayout::Arrow& arrow = layout_.arrows[index];
        const Route& route = routes_[index];
        const Box& from = boxes_[arrow.from];
        const Box& to = boxes_[arrow.to];
        // The highest label's arrow turns down furthest right, so that those below do not cross it.
        const int x = to.area.left + (to.arrivals - route.arrival) * kTrackWidth;
        std::string path = fmt::format("M{} {}", x, arrow.from == arrow.to ? route.label_top : from.area.bottom());
        if (route.track) {
            path = fmt::format("M{} {}H{}V{}H{}", from.area.left < to.area.left ? from.area.right() : from.area.left,
                               from.area.top + from.area.height * (route.departure + 1) / (from.departures + 1),
                               to.area.left - kPadding - *route.track * kTrackWidth - kTrackWidth / 2,
                               route.label_top + kLineHeight / 2, x);
        }
        return fmt::format(R"(<g data-from="{}" data-to="{}"><title>{}</title>{}{}</g>)", arrow.from, arrow.to,
                           escape(arrow.label), draw_arrow(fmt::format("{}V{}", path, to.area.top), arrow.kind),
                           route.label.draw(to.area.left + label_indent(to), route.label_top));
    }

    static std::string draw_node(const Node& node, const Box& box) {
        if (node.side != nullptr) return draw_box(box.area, box.text, "side", describe_operation(*node.side));
        if (node.activity != nullptr) return draw_box(box.area, box.text, "other", describe_activity(*node.activity));
        const Ordering::Submit submit = node.submit.value_or(Ordering::Submit{});
        return draw_box(
            box.area, box.text, submit.seen_finished ? "finished" : "pending",
            fmt::format("{} in frame {}", submit.command.empty() ? "submit" : submit.command, submit.frame));
    }

    std::string key() const {
        std::set<std::string_view> used;
        for (const LaneLayout::Arrow& arrow : layout_.arrows) used.insert(arrow.kind);
        for (const Node& node : layout_.nodes) {
            if (node.side == nullptr && node.submit && node.submit->seen_finished) used.insert("finished");
        }
        std::string key = layout_.nodes.size() > 1 ? key_entry("", "Calls are in order from the top.") : "";
        if (used.contains("semaphore")) key += key_entry("line semaphore", "semaphore");
        if (used.contains("fence")) key += key_entry("line fence", "fence");
        if (used.contains("finished")) key += key_entry("box finished", "the host has seen it finish");
        if (layout_.submits_left_out > 0)
            key += key_entry("", count_of(layout_.submits_left_out, "more submit") + " in the log");
        if (layout_.sides_left_out > 0) key += key_entry("", count_of(layout_.sides_left_out, "more side") + " below");
        if (layout_.threads_left_out > 0)
            key += key_entry("", count_of(layout_.threads_left_out, "more thread") + " below");
        return key;
    }

    LaneLayout layout_;
    ThreadNames threads_;
    bool draws_details_;
    int cells_ = 0;
    std::vector<std::string> names_;  // that a reader must be able to tell apart
    std::vector<Column> columns_;     // one for each lane
    std::vector<Box> boxes_;          // one for each node
    std::vector<Route> routes_;       // one for each arrow
    TextBlock overlap_label_{kFewestCells};
    int width_ = 0;
    int height_ = 0;
};

}  // namespace

std::string lane_picture(std::string_view rule, const Finding& finding) {
    LaneLayout layout = lay_out_lanes(rule, finding);
    return layout.nodes.empty() ? "" : LanePicture(std::move(layout), finding, draws_details(rule)).draw();
}

}  // namespace fencepost::cli
