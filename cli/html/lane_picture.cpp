#include "html/lane_picture.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "findings/text_format.h"
#include "html/markup.h"

namespace fencepost::cli {
namespace {

constexpr int kLabelWidth = 140;
constexpr int kHostLaneHeight = 54;
constexpr int kQueueLaneHeight = 92;  // with room for the arrows between submits
constexpr int kBoxHeight = 38;
constexpr int kGap = 30;
constexpr int kLetterWidth = 7;  // of the picture's monospace font
constexpr int kMinimumWidth = 1160;

struct ArrowKind {
    std::string_view name;
    std::string_view meaning;
};
constexpr std::array kArrowKinds{ArrowKind{"semaphore", "semaphore"}, ArrowKind{"fence", "fence"},
                                 ArrowKind{"missing", "the missing edge"}, ArrowKind{"waits", "the chain to the root"}};

// Printable text of at most `letters` characters.
std::string clipped(std::string_view raw, size_t letters) {
    std::string text = printable(raw, kNameLimit);
    for (size_t index = 0; index < text.size(); ++index) {
        if ((text[index] & 0xC0) != 0x80 && letters-- == 0) return text.substr(0, index) + "…";
    }
    return text;
}

struct Box {
    int left = 0;
    int width = 0;
    int y = 0;  // of its middle
    std::string title;
    std::string subtitle;

    int middle() const { return left + width / 2; }
    int right() const { return left + width; }
};

int lane_top(const LaneLayout& layout, size_t lane) {
    int top = 0;
    for (size_t above = 0; above < lane; ++above) {
        top += layout.lanes[above].kind == LaneLayout::LaneKind::Queue ? kQueueLaneHeight : kHostLaneHeight;
    }
    return top;
}

int lane_middle(const LaneLayout& layout, size_t lane) {
    return (lane_top(layout, lane) + lane_top(layout, lane + 1)) / 2;
}

std::string site_text(const Side& side) {
    const StackFrame* site = call_site(side);
    return site != nullptr ? clipped(describe_location(*site), 28) : "";
}

std::vector<Box> place_boxes(const LaneLayout& layout) {
    std::vector<Box> boxes;
    int earliest = kLabelWidth + kGap;
    for (const LaneLayout::Node& node : layout.nodes) {
        Box box{.y = lane_middle(layout, node.lane)};
        size_t letters = 0;
        if (node.side != nullptr) {
            box.title = clipped(node.side->command.empty() ? node.side->role : node.side->command, 30);
            box.subtitle = node.submit ? fmt::format("{}, submit {}", clipped(node.side->role, 12), node.submit->submit)
                                       : site_text(*node.side);
            letters = site_text(*node.side).size();
        } else if (node.submit) {
            box.title = std::to_string(node.submit->submit);
            box.subtitle = node.submit->command.find("Present") != std::string::npos   ? "present"
                           : node.submit->command.find("Acquire") != std::string::npos ? "acquire"
                                                                                       : "submit";
        }
        box.width = static_cast<int>(std::max({letters, box.title.size(), box.subtitle.size()})) * kLetterWidth + 14;
        box.left = earliest;
        earliest = box.right() + (node.side != nullptr ? 2 * kGap : kGap / 2);
        boxes.push_back(box);
    }
    return boxes;
}

std::string draw_lanes(const LaneLayout& layout, int width) {
    constexpr std::array kKindNames{"thread", "host", "queue"};
    std::string svg;
    for (size_t index = 0; index < layout.lanes.size(); ++index) {
        const LaneLayout::Lane& lane = layout.lanes[index];
        const int top = lane_top(layout, index);
        const int y = lane_middle(layout, index);
        svg +=
            fmt::format(R"(<g class="lane {0}"><title>{1}</title><rect x="0" y="{2}" width="{3}" height="{4}" rx="4"/>)"
                        R"(<text class="minor" x="10" y="{5}">{0}</text><text x="10" y="{6}">{7}</text></g>)",
                        kKindNames[static_cast<size_t>(lane.kind)], escape(lane.name, kNameLimit), top + 1, width,
                        lane_top(layout, index + 1) - top - 2, y - 4, y + 11, escape(clipped(lane.name, 18)));
    }
    return svg;
}

std::string draw_box(const Box& box, std::string_view style, const std::string& tooltip) {
    return fmt::format(R"(<g class="node {}"><title>{}</title><rect x="{}" y="{}" width="{}" height="{}" rx="5"/>)"
                       R"(<text x="{}" y="{}">{}</text><text class="minor" x="{}" y="{}">{}</text></g>)",
                       style, escape(tooltip), box.left, box.y - kBoxHeight / 2, box.width, kBoxHeight, box.middle(),
                       box.y - 2, escape(box.title), box.middle(), box.y + 12, escape(box.subtitle));
}

std::string draw_node(const LaneLayout& layout, const LaneLayout::Node& node, const Box& box) {
    if (node.side == nullptr) {
        const Ordering::Submit submit = node.submit.value_or(Ordering::Submit{});
        return draw_box(
            box, submit.seen_finished ? "finished" : "pending",
            fmt::format("{} in frame {}", submit.command.empty() ? "submit" : submit.command, submit.frame));
    }
    std::string svg;
    if (node.recording_lane) {
        const Box origin{box.left, box.width, lane_middle(layout, *node.recording_lane), verb_of(*node.side),
                         site_text(*node.side)};
        svg = draw_box(origin, "origin", describe_origin(*node.side));
    }
    return svg + draw_box(box, "side", describe_operation(*node.side));
}

struct DrawnArrow {
    std::string line;
    std::string label;
};

DrawnArrow draw_arrow(const LaneLayout& layout, const LaneLayout::Arrow& arrow, const std::vector<Box>& boxes) {
    const int host_y = lane_middle(layout, layout.host_lane);
    const Box from = arrow.from ? boxes[*arrow.from] : Box{boxes[arrow.to.value_or(0)].left, 0, host_y};
    const Box to = arrow.to ? boxes[*arrow.to] : Box{from.right(), 0, host_y};
    const auto edge_towards = [](const Box& box, int y) {
        return box.width == 0 ? box.y : box.y + (y > box.y ? 1 : -1) * kBoxHeight / 2;
    };
    std::string path;
    int label_x = (from.right() + to.left) / 2;
    int label_y = (from.y + to.y) / 2 + 4;
    if (from.y == to.y) {
        // Within one lane, forward edges arch over the boxes and backward ones under.
        const int side = from.left <= to.left ? -1 : 1;
        const int y = from.y + side * kBoxHeight / 2;
        const int x1 = from.middle() - side * from.width / 4;
        const int x2 = to.middle() + side * to.width / 4;
        path = fmt::format("M{0} {1}C{0} {2} {3} {2} {3} {1}", x1, y, y + side * 22, x2);
        label_x = (x1 + x2) / 2;
        label_y = y + side * 26 + 4;
    } else {
        const bool forward = from.left <= to.left;
        const int x1 = forward ? from.right() - from.width / 5 : from.left + from.width / 5;
        const int x2 = forward ? to.left + to.width / 5 : to.right() - to.width / 5;
        const int y1 = edge_towards(from, to.y);
        const int y2 = edge_towards(to, from.y);
        path = fmt::format("M{} {}L{} {}", x1, y1, x2, y2);
        label_x = (x1 + x2) / 2;
        if (!arrow.from || !arrow.to) {
            label_x = arrow.from ? x2 : x1;
            label_y = host_y - 6 - (arrow.from.value_or(arrow.to.value_or(0)) % 2 == 0 ? 0 : 13);
        }
    }
    return {
        fmt::format(R"svg(<path class="arrow {0}" d="{1}" marker-end="url(#head-{0})"><title>{2}</title></path>)svg",
                    arrow.kind, path, escape(arrow.label)),
        fmt::format(R"(<text class="label {}" x="{}" y="{}">{}</text>)", arrow.kind, label_x, label_y,
                    escape(clipped(arrow.label, 26)))};
}

std::string draw_key(const LaneLayout& layout) {
    std::set<std::string_view> used;
    for (const LaneLayout::Arrow& arrow : layout.arrows) used.insert(arrow.kind);
    for (const LaneLayout::Node& node : layout.nodes) {
        if (node.side == nullptr && node.submit) used.insert(node.submit->seen_finished ? "finished" : "pending");
    }
    std::string key;
    for (const auto& [name, meaning] : kArrowKinds) {
        if (used.contains(name)) key += fmt::format(R"(<span><i class="line {}"></i>{}</span>)", name, meaning);
    }
    if (used.contains("finished")) key += R"(<span><i class="box finished"></i>the host has seen it finish</span>)";
    if (used.contains("pending")) key += R"(<span><i class="box pending"></i>pending</span>)";
    if (layout.submits_left_out > 0)
        key += "<span>" + count_of(layout.submits_left_out, "more submit") + " in the log</span>";
    return key;
}

}  // namespace

std::string lane_picture(const LaneLayout& layout) {
    if (layout.nodes.empty()) return {};
    const std::vector<Box> boxes = place_boxes(layout);
    const int width = std::max(kMinimumWidth, boxes.back().right() + 2 * kGap);
    const int height = lane_top(layout, layout.lanes.size()) + 40;
    std::string lines;
    std::string nodes;
    std::string labels;
    for (size_t index = 0; index < boxes.size(); ++index) {
        const LaneLayout::Node& node = layout.nodes[index];
        if (node.recording_lane) {
            lines += fmt::format(R"(<path class="tie" d="M{} {}V{}"/>)", boxes[index].middle(),
                                 lane_middle(layout, *node.recording_lane), boxes[index].y);
        }
        nodes += draw_node(layout, node, boxes[index]);
    }
    for (const LaneLayout::Arrow& arrow : layout.arrows) {
        const DrawnArrow drawn = draw_arrow(layout, arrow, boxes);
        lines += drawn.line;
        labels += drawn.label;
    }
    return fmt::format(
        R"(<figure><div class="scroll"><svg class="lanes" role="img" aria-label="The threads and queues involved" )"
        R"(viewBox="0 -22 {0} {1}" style="max-width:{0}px;min-width:{2}px">{3}{4}{5}{6}</svg></div>)"
        "<figcaption>{7}</figcaption></figure>\n",
        width, height, width * 2 / 3, draw_lanes(layout, width), lines, nodes, labels, draw_key(layout));
}

std::string lane_picture_definitions() {
    std::string markers;
    for (const ArrowKind& kind : kArrowKinds) {
        markers += fmt::format(
            R"(<marker id="head-{0}" class="{0}" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="9" markerHeight="9" )"
            R"(markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L10 5L0 10z"/></marker>)",
            kind.name);
    }
    return R"(<svg class="definitions" aria-hidden="true"><defs>)" + markers + "</defs></svg>\n";
}

}  // namespace fencepost::cli
