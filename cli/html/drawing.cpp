#include "html/drawing.h"

#include <fmt/format.h>

#include <algorithm>

#include "html/markup.h"
#include "html/picture_text.h"

namespace fencepost::cli {
namespace {

constexpr int kFontSize = 12;
constexpr int kSmallestFontSize = 11;  // a picture that would need less scrolls instead
constexpr int kTenCellsWide = 73;      // the usual monospace fonts are at most 0.603 em wide
constexpr int kBaseline = 12;
constexpr int kLeastCellsKept = 48;  // more than any command or stage has

}  // namespace

int width_of_cells(int cells) { return (cells * kTenCellsWide + 9) / 10; }

int cells_in_width(int width) { return width * 10 / kTenCellsWide; }

void TextBlock::add(const std::string& text, std::string_view style, const std::vector<std::string>& others) {
    add_whole(abbreviate(text, others, std::max(2 * cells_, kLeastCellsKept)), style);
}

void TextBlock::add_whole(const std::string& text, std::string_view style) {
    for (std::string& line : wrap(text, cells_)) lines_.push_back({std::move(line), std::string(style)});
}

int TextBlock::width() const {
    int cells = 0;
    for (const Line& line : lines_) cells = std::max(cells, cells_of(line.text));
    return width_of_cells(cells);
}

std::string TextBlock::draw(int left, int top) const {
    std::string svg;
    for (const Line& line : lines_) {
        svg += fmt::format(R"(<text class="{}" x="{}" y="{}">{}</text>)", line.style, left, top + kBaseline,
                           escape(line.text));
        top += kLineHeight;
    }
    return svg;
}

std::string draw_rectangle(const Rectangle& area, std::string_view style) {
    return fmt::format(R"(<rect class="{}" x="{}" y="{}" width="{}" height="{}" rx="4"/>)", style, area.left, area.top,
                       area.width, area.height);
}

std::string draw_box(const Rectangle& area, const TextBlock& text, std::string_view style, const std::string& tooltip) {
    return fmt::format(R"(<g class="node {}"><title>{}</title>{}{}</g>)", style, escape(tooltip), draw_rectangle(area),
                       text.draw(area.left + kPadding, area.top + kPadding / 2));
}

std::string draw_arrow(const std::string& path, std::string_view style) {
    return fmt::format(R"svg(<path class="arrow {0}" d="{1}" marker-end="url(#head-{0})"/>)svg", style, path);
}

std::string key_entry(std::string_view style, std::string_view meaning) {
    return fmt::format("<span>{}{}</span>", style.empty() ? "" : fmt::format(R"(<i class="{}"></i>)", style), meaning);
}

std::string figure(std::string_view style, std::string_view description, int width, int height, const std::string& svg,
                   const std::string& key) {
    return fmt::format(
        R"(<figure style="width:{2}px"><div class="scroll"><svg class="picture {0}" role="img" aria-label="{1}" )"
        R"(viewBox="0 0 {2} {3}" style="max-width:{2}px;min-width:{4}px">{5}</svg></div><figcaption>{6}</figcaption></figure>)"
        "\n",
        style, description, width, height, width * kSmallestFontSize / kFontSize + 1, svg, key);
}

std::string drawing_definitions() {
    std::string markers;
    for (const char* style : {"semaphore", "fence", "missing", "waits", "stage", "blamed"}) {
        markers += fmt::format(
            R"(<marker id="head-{0}" class="{0}" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="8" markerHeight="8" )"
            R"(markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L10 5L0 10z"/></marker>)",
            style);
    }
    return R"(<svg class="definitions" aria-hidden="true"><defs>)" + markers + "</defs></svg>\n";
}

}  // namespace fencepost::cli
