#pragma once

#include <string>
#include <string_view>
#include <vector>

// The parts that all pictures are made of, as SVG. Sizes are in pixels and follow report.css.
namespace fencepost::cli {

inline constexpr int kLineHeight = 16;
inline constexpr int kPadding = 6;
inline constexpr int kNarrowestPage = 590;  // the room for a picture in a window of 640

int width_of_cells(int cells);
int cells_in_width(int width);

struct Rectangle {
    int left = 0;
    int top = 0;
    int width = 0;
    int height = 0;

    int right() const { return left + width; }
    int bottom() const { return top + height; }
    int middle() const { return left + width / 2; }
};

// Lines of printable text, wrapped to a width.
class TextBlock {
  public:
    explicit TextBlock(int cells) : cells_(cells) {}

    // Text that would take more than about two lines is abbreviated so that it still differs from `others`.
    void add(const std::string& text, std::string_view style = {}, const std::vector<std::string>& others = {});
    void add_whole(const std::string& text, std::string_view style = {});

    int width() const;
    int height() const { return static_cast<int>(lines_.size()) * kLineHeight; }
    std::string draw(int left, int top) const;

  private:
    struct Line {
        std::string text;
        std::string style;
    };

    int cells_;
    std::vector<Line> lines_;
};

std::string draw_rectangle(const Rectangle& area, std::string_view style = {});
std::string draw_box(const Rectangle& area, const TextBlock& text, std::string_view style, const std::string& tooltip);

// `style` is one of "semaphore", "fence", "missing", "waits", "stage" and "blamed".
std::string draw_arrow(const std::string& path, std::string_view style);

// An entry of a picture's key.
std::string key_entry(std::string_view style, std::string_view meaning);

std::string figure(std::string_view style, std::string_view description, int width, int height, const std::string& svg,
                   const std::string& key);

// The arrowheads that all pictures of a page share.
std::string drawing_definitions();

}  // namespace fencepost::cli
