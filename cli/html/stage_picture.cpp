#include "html/stage_picture.h"

#include <fmt/format.h>

#include <algorithm>

#include "findings/text_format.h"
#include "html/drawing.h"
#include "html/markup.h"
#include "html/rule_shapes.h"

namespace fencepost::cli {
namespace {

constexpr size_t kColumnLimit = 4;
constexpr size_t kOtherStageLimit = 3;
constexpr size_t kRowLimit = 12;
constexpr int kCommandCells = 26;
constexpr int kStageCells = 11;
constexpr int kGutter = 14;  // for the arrow of what is missing
constexpr int kStageRowGap = 10;
constexpr int kBarrierHeight = 40;
constexpr const char* kNoStage = "no stage";
constexpr const char* kOtherStages = "other stages";

std::vector<std::string> stages_named(const std::vector<std::string>& mask) {
    std::vector<std::string> stages;
    stages.reserve(mask.size());
    for (const std::string& stage : mask) stages.push_back(printable(stage, kNameLimit));
    if (stages.empty()) stages.emplace_back(kNoStage);
    return stages;
}

class StagePicture {
  public:
    StagePicture(std::string_view rule, const Finding& finding) : finding_(finding), missing_(kCommandCells) {
        if (const std::optional<Gap> gap = gap_of(rule, finding)) missing_.add(gap->label, "label missing");
        choose_rows();
        choose_columns();
        place();
    }

    std::string draw() const {
        std::string svg;
        for (const Column& column : columns_) {
            svg += fmt::format(R"(<g class="lane queue"><title>{}</title>{}{}</g>)", escape(column.stage),
                               draw_rectangle({column.left, 0, column.width, height_}),
                               column.heading.draw(column.left + kPadding, kPadding));
        }
        for (const Row& row : rows_) {
            svg += fmt::format(R"(<g class="step"><title>{}</title>{}</g>)", escape(describe_step(finding_, *row.step)),
                               row.text.draw(0, row.top));
            svg += row.step->is_barrier ? draw_barrier(row) : draw_access(row);
        }
        // An access mask or a range that is at fault does not show in the stages.
        std::string key;
        for (const Row& row : rows_) {
            const Side* side = row.step->is_barrier ? side_of_step(finding_, *row.step) : nullptr;
            if (side != nullptr && !side->detail.empty()) key += key_entry("line blamed", escape(side->detail));
        }
        key += key_entry("", "Commands are in order from the top.");
        if (rows_.size() > 2)
            key += key_entry("", "A barrier runs from its source stages (dots) to its destination stages (arrows).");
        if (const size_t left_out = finding_.stage_steps.size() - rows_.size(); left_out > 0) {
            key += key_entry("", count_of(left_out, "more barrier") + " in the log");
        }
        return figure("stages", "The two accesses and the barriers between them, by pipeline stage", width_, height_,
                      svg + draw_missing(), key);
    }

  private:
    struct Row {
        const StageStep* step;
        TextBlock text{kCommandCells};
        TextBlock role{kStageCells};  // in the box of an access
        int top = 0;
    };
    struct Column {
        std::string stage;
        TextBlock heading{kStageCells};
        int left = 0;
        int width = 0;

        int middle() const { return left + width / 2; }
    };

    // The accesses, any barrier that the finding names, and the first of the others.
    void choose_rows() {
        const auto& steps = finding_.stage_steps;
        for (const StageStep& step : steps) {
            const bool is_named = side_of_step(finding_, step) != nullptr;
            if (&step == &steps.back() || rows_.size() + (is_named ? 1 : 2) < kRowLimit) rows_.push_back({&step});
        }
    }

    // The stages of the accesses come first, then those of the named barrier.
    void choose_columns() {
        std::vector<std::string> stages;
        const auto add = [&stages](const std::vector<std::string>& mask) {
            for (const std::string& stage : stages_named(mask)) {
                if (stages.size() <= kColumnLimit && std::find(stages.begin(), stages.end(), stage) == stages.end()) {
                    stages.push_back(stage);
                }
            }
        };
        const auto& first = rows_.front().step->source;
        const auto& last = rows_.back().step->source;
        add({stages_named(first).front(), stages_named(last).front()});
        add(first);
        add(last);
        for (const bool named : {true, false}) {
            for (const Row& row : rows_) {
                if (!row.step->is_barrier || row.step->side.has_value() != named) continue;
                add(row.step->source);
                add(row.step->destination);
            }
        }
        if (stages.size() > kColumnLimit) {
            stages.resize(kColumnLimit);
            stages.back() = kOtherStages;
        }
        for (const std::string& stage : stages) {
            columns_.push_back({stage});
            columns_.back().heading.add(stage, "name", stages);
        }
    }

    // The last column stands for any stage that has none.
    const Column& column_of(const std::string& stage) const {
        return *std::find_if(columns_.begin(), columns_.end() - 1,
                             [&stage](const Column& each) { return each.stage == stage; });
    }

    std::vector<const Column*> columns_of(const std::vector<std::string>& mask) const {
        std::vector<const Column*> found;
        for (const std::string& stage : stages_named(mask)) {
            const Column* column = &column_of(stage);
            if (std::find(found.begin(), found.end(), column) == found.end()) found.push_back(column);
        }
        return found;
    }

    bool spans_submits() const {
        const Side* first = side_of_step(finding_, *rows_.front().step);
        const Side* last = side_of_step(finding_, *rows_.back().step);
        return first != nullptr && last != nullptr && first->submit != last->submit;
    }

    // Names the stages that have no column of their own.
    void add_other_stages(TextBlock& text, const std::string& preposition, const std::vector<std::string>& mask) const {
        size_t count = 0;
        for (const std::string& stage : stages_named(mask)) {
            if (column_of(stage).stage != stage && ++count <= kOtherStageLimit) text.add(preposition + stage, "minor");
        }
        if (count > kOtherStageLimit) text.add(preposition + count_of(count - kOtherStageLimit, "more stage"), "minor");
    }

    void write_text(Row& row, const std::vector<std::string>& sites) const {
        const StageStep& step = *row.step;
        const Side* side = side_of_step(finding_, step);
        row.text.add(printable(step.command, kNameLimit), side == nullptr ? "minor" : step.is_barrier ? "role" : "");
        if (const StackFrame* site = side != nullptr ? call_site(*side) : nullptr) {
            row.text.add(describe_location(*site), "minor", sites);
        }
        if (side != nullptr && side->submit && spans_submits() && kind_of_submission(side->command) == "submit")
            row.text.add(fmt::format("submit {}", *side->submit), "minor");
        add_other_stages(row.text, step.is_barrier ? "from " : "in ", step.source);
        if (step.is_barrier) add_other_stages(row.text, "to ", step.destination);
        if (!step.is_barrier) row.role.add(side != nullptr ? printable(side->role, kNameLimit) : "access", "role");
    }

    void place() {
        std::vector<std::string> sites;
        for (const Row& row : rows_) {
            const Side* side = side_of_step(finding_, *row.step);
            if (const StackFrame* site = side != nullptr ? call_site(*side) : nullptr)
                sites.push_back(describe_location(*site));
        }
        width_ = missing_.width();
        int widest_role = 0;
        for (Row& row : rows_) {
            write_text(row, sites);
            width_ = std::max(width_, row.text.width());
            widest_role = std::max(widest_role, row.role.width());
        }
        for (Column& column : columns_) {
            column.left = width_ + kGutter;
            column.width = std::max(column.heading.width(), widest_role) + 2 * kPadding;
            width_ = column.left + column.width;
            height_ = std::max(height_, column.heading.height() + kPadding + kStageRowGap);
        }
        width_ += 2;
        for (Row& row : rows_) {
            if (&row == &rows_.back()) {
                missing_top_ = height_;
                height_ += missing_.height() + kStageRowGap;
            }
            row.top = height_;
            height_ +=
                std::max(row.text.height(), row.step->is_barrier ? kBarrierHeight : box_height(row)) + kStageRowGap;
        }
    }

    static int box_height(const Row& row) { return row.role.height() + kPadding; }

    std::string draw_access(const Row& row) const {
        std::string svg;
        for (const Column* column : columns_of(row.step->source)) {
            svg += draw_box({column->left, row.top, column->width, box_height(row)}, row.role, "side",
                            describe_step(finding_, *row.step));
        }
        return svg;
    }

    std::string draw_barrier(const Row& row) const {
        const char* style = side_of_step(finding_, *row.step) != nullptr ? "blamed" : "stage";
        const int bar = row.top + kBarrierHeight / 2 - 2;
        int left = width_;
        int right = 0;
        std::string svg;
        for (const bool is_source : {true, false}) {
            for (const Column* column : columns_of(is_source ? row.step->source : row.step->destination)) {
                const int x = column->middle();
                svg += is_source
                           ? fmt::format(R"(<path class="arrow" d="M{0} {1}V{2}"/><circle cx="{0}" cy="{1}" r="4"/>)",
                                         x, row.top + 4, bar)
                           : draw_arrow(fmt::format("M{} {}V{}", x, bar, row.top + kBarrierHeight), style);
                left = std::min(left, x - 2 * kPadding);
                right = std::max(right, x + 2 * kPadding);
            }
        }
        return fmt::format(R"(<g class="barrier {}"><title>{}</title>{}<path class="arrow bar" d="M{} {}H{}"/></g>)",
                           style, escape(describe_step(finding_, *row.step)), svg, left, bar, right);
    }

    // It leaves the first access to the left, where no box or barrier of that stage is.
    std::string draw_missing() const {
        if (missing_.height() == 0) return {};
        const Column& from = *columns_of(rows_.front().step->source).front();
        const Column& to = *columns_of(rows_.back().step->source).front();
        return draw_arrow(
                   fmt::format("M{} {}H{}V{}H{}V{}", from.left, rows_.front().top + box_height(rows_.front()) / 2,
                               from.left - kGutter / 2, missing_top_ + kLineHeight / 2, to.middle(), rows_.back().top),
                   "missing") +
               missing_.draw(0, missing_top_);
    }

    const Finding& finding_;
    TextBlock missing_;
    int missing_top_ = 0;
    std::vector<Row> rows_;
    std::vector<Column> columns_;
    int width_ = 0;
    int height_ = 0;
};

}  // namespace

std::string stage_picture(std::string_view rule, const Finding& finding) {
    return finding.stage_steps.size() < 2 ? "" : StagePicture(rule, finding).draw();
}

}  // namespace fencepost::cli
