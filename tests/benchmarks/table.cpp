#include "benchmarks/table.h"

#include <algorithm>
#include <iomanip>
#include <optional>
#include <set>
#include <sstream>
#include <thread>

namespace fencepost::bench {
namespace {

using Outcome = Measurement::Outcome;
using Figure = double Measurement::*;
using Cells = std::vector<std::string>;

constexpr double kNsInAUs = 1000;
constexpr double kKibInAMib = 1024;
constexpr double kGrowthLimit = 15;
// On so many threads the render graph may add this share of the wall time that it adds on one.
constexpr uint32_t kScalingThreads = 8;
constexpr double kScalingLimit = 0.25;
constexpr const char* kOver = " **over**";
constexpr const char* kNoise = "in the noise";

std::optional<double> total(const Row& row, Layer layer, Figure figure) {
    const auto found = row.best.find(layer);
    if (found == row.best.end() || found->second.outcome != Outcome::Measured) return std::nullopt;
    return found->second.*figure;
}

std::optional<double> added(const Row& row, Layer layer, Figure figure) {
    const auto with = total(row, layer, figure);
    const auto without = total(row, Layer::None, figure);
    return with && without ? std::optional(*with - *without) : std::nullopt;
}

std::string number(std::optional<double> value, double unit = 1, int decimals = 1) {
    if (!value) return "";
    std::ostringstream text;
    text << std::fixed << std::setprecision(*value / unit < 100 ? decimals : 0) << *value / unit;
    return text.str();
}

std::string outcome_of(const Measurement& result) {
    constexpr const char* kOutcomes[] = {"crashed", "timed out", "n/a", "failed", ""};
    return kOutcomes[static_cast<size_t>(result.outcome)];
}

std::string time_cell(const Row& row, Layer layer, double unit) {
    if (const auto time = (layer == Layer::None ? total : added)(row, layer, &Measurement::busy_ns))
        return number(time, unit);
    const auto found = row.best.find(layer);
    return found == row.best.end() ? "" : outcome_of(found->second);
}

std::string budget_cell(const Row& row) {
    std::string text;
    for (const auto [reference, share] : budgets_of(*row.family)) {
        const auto ours = added(row, Layer::Fencepost, &Measurement::busy_ns);
        const auto theirs = added(row, reference, &Measurement::busy_ns);
        if (!ours || !theirs) continue;
        if (*ours <= 0) return kNoise;
        text += (text.empty() ? "1/" : "; 1/") + number(*theirs / *ours) + " of " + std::string(name_of(reference));
        if (*ours * share > *theirs) text += kOver;
    }
    return text;
}

// How many times as much Fencepost adds in `row` as in `base`.
std::string factor_cell(const Row& row, const Row& base, Figure figure, std::optional<double> limit) {
    const auto ours = added(row, Layer::Fencepost, figure);
    const auto before = added(base, Layer::Fencepost, figure);
    if (!ours || !before) return "";
    if (*ours <= 0 || *before <= 0) return kNoise;
    return number(*ours / *before, 1, 2) + "x" + (limit && *ours > *before * *limit ? kOver : "");
}

const Row* find_row(std::span<const Row> rows, const Family* family, Shape shape) {
    const auto found = std::find_if(rows.begin(), rows.end(), [&](const Row& row) {
        return row.family == family && row.shape.items == shape.items && row.shape.threads == shape.threads;
    });
    return found == rows.end() ? nullptr : &*found;
}

Cells first_cells(const Row& row) {
    return {std::string(row.family->name), std::to_string(row.shape.items), std::to_string(row.shape.threads)};
}

// Every table starts with the columns of first_cells.
void print(std::ostream& output, std::string_view caption, const Cells& headings, const std::vector<Cells>& lines) {
    if (lines.empty()) return;
    output << caption << "\n\n| Family | Size | Threads |";
    for (const std::string& heading : headings) output << ' ' << heading << " |";
    output << "\n|---|--:|--:|";
    for (size_t column = 0; column < headings.size(); ++column) output << "--:|";
    for (const Cells& line : lines) {
        output << "\n|";
        for (const std::string& cell : line) output << ' ' << cell << " |";
    }
    output << "\n\n";
}

void print_costs(std::ostream& output, std::span<const Row> rows, bool whole_frames, std::string_view caption) {
    std::vector<Layer> layers;
    Cells headings;
    for (size_t index = 0; index < kLayerNames.size(); ++index) {
        const auto layer = static_cast<Layer>(index);
        const auto shows = [&](const Row& row) {
            return is_whole_frame(*row.family) == whole_frames && row.best.contains(layer);
        };
        if (std::none_of(rows.begin(), rows.end(), shows)) continue;
        layers.push_back(layer);
        headings.push_back(is_khronos(layer)      ? "Khronos " + std::string(name_of(layer))
                           : layer == Layer::None ? "No layer"
                                                  : "Fencepost");
    }
    headings.insert(headings.end(), {"Share", "Mean frame, µs", "Worst frame, µs", "Khronos's worst, µs"});
    std::vector<Cells> lines;
    for (const Row& row : rows) {
        if (is_whole_frame(*row.family) != whole_frames) continue;
        const double unit = whole_frames ? kNsInAUs : row.shape.items * row.family->calls_per_item;
        Cells& line = lines.emplace_back(first_cells(row));
        for (const Layer layer : layers) line.push_back(time_cell(row, layer, unit));
        const Layer reference = budgets_of(*row.family).front().reference;
        line.insert(line.end(),
                    {budget_cell(row), number(total(row, Layer::Fencepost, &Measurement::wall_ns), kNsInAUs),
                     number(total(row, Layer::Fencepost, &Measurement::worst_wall_ns), kNsInAUs),
                     number(total(row, reference, &Measurement::worst_wall_ns), kNsInAUs)});
    }
    print(output, caption, headings, lines);
}

void print_wall_times(std::ostream& output, std::span<const Row> rows) {
    std::vector<Cells> lines;
    for (const Row& row : rows) {
        if (!is_whole_frame(*row.family) || !row.best.contains(Layer::Fencepost)) continue;
        const Row* alone = find_row(rows, row.family, {row.shape.items, 1});
        const bool limited = row.family->name == "render-graph" && row.shape.threads == kScalingThreads;
        const auto limit = limited ? std::optional(kScalingLimit) : std::nullopt;
        Cells& line = lines.emplace_back(first_cells(row));
        line.insert(line.end(), {number(added(row, Layer::Fencepost, &Measurement::wall_ns), kNsInAUs),
                                 alone && alone != &row ? factor_cell(row, *alone, &Measurement::wall_ns, limit) : "",
                                 number(added(row, Layer::KhronosSync, &Measurement::wall_ns), kNsInAUs)});
    }
    print(output, "Microseconds of wall time added to the mean frame. Limit for render-graph on 8 threads: 0.25x.",
          {"Fencepost", "Of one thread's", "Khronos sync"}, lines);
}

void print_growth(std::ostream& output, std::span<const Row> rows) {
    std::vector<Cells> lines;
    for (const Row& large : rows) {
        const Row* small = find_row(rows, large.family, {large.family->items, large.shape.threads});
        if (!small || small == &large || !large.best.contains(Layer::Fencepost)) continue;
        Cells& line = lines.emplace_back(first_cells(large));
        line.insert(line.end(), {factor_cell(large, *small, &Measurement::busy_ns, kGrowthLimit),
                                 factor_cell(large, *small, &Measurement::peak_kib, kGrowthLimit),
                                 number(added(*small, Layer::Fencepost, &Measurement::peak_kib), kKibInAMib),
                                 number(added(large, Layer::Fencepost, &Measurement::peak_kib), kKibInAMib)});
    }
    print(output, "What Fencepost adds at the large size, over what it adds at the small one. Limit: 15x.",
          {"Time", "Peak memory", "Small, MiB", "Large, MiB"}, lines);
}

bool print_setup_and_problems(std::ostream& output, std::span<const Row> rows) {
    std::set<std::string> setup;
    std::set<std::string> problems;
    bool trusted = true;
    for (const Row& row : rows) {
        for (const auto& [layer, result] : row.best) {
            const std::string text = result.text.data();
            const std::string family(row.family->name);
            if (result.outcome == Outcome::Measured) {
                setup.insert(text);
            } else if (result.outcome == Outcome::Unsupported) {
                problems.insert(family + ": the device has " + result.text.data());
            } else if (result.outcome == Outcome::Failed || !is_khronos(layer)) {
                problems.insert(family + ", " + std::string(name_of(layer)) + ": " +
                                (text.empty() ? outcome_of(result) : text));
                trusted = false;
            }
        }
    }
    output << std::thread::hardware_concurrency() << " hardware threads";
    for (const std::string& part : setup) output << "; " << part;
    output << ".\n";
    for (const std::string& problem : problems) output << "\n- " << problem << "\n";
    return trusted;
}

}  // namespace

std::vector<Budget> budgets_of(const Family& family) {
    if (is_whole_frame(family)) return {{Layer::KhronosSync, 20}};
    if (family.name == "draws") return {{Layer::KhronosDefault, 10}, {Layer::KhronosThreads, 20}};
    return {{Layer::KhronosDefault, 10}};
}

bool print_tables(std::ostream& output, std::span<const Row> rows) {
    print_costs(output, rows, true,
                "Mean microseconds a frame, over all threads: the time with no layer, and what each layer adds. "
                "Budget: 1/20 of sync.");
    print_costs(output, rows, false,
                "Mean nanoseconds a call: the time with no layer, and what each layer adds. Budgets: 1/10 of default, "
                "1/20 of threads.");
    print_wall_times(output, rows);
    print_growth(output, rows);
    return print_setup_and_problems(output, rows);
}

}  // namespace fencepost::bench
