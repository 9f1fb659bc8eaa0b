#include "benchmarks/table.h"

#include <iomanip>
#include <optional>
#include <set>
#include <sstream>
#include <thread>

namespace fencepost::bench {
namespace {

using Outcome = Measurement::Outcome;

constexpr int kDefaultBudget = 10;
constexpr int kDrawBudget = 20;

std::optional<double> total_ns(const Row& row, Layer layer) {
    const auto found = row.best.find(layer);
    if (found == row.best.end() || found->second.outcome != Outcome::Measured) return std::nullopt;
    return found->second.ns_per_call;
}

std::optional<double> added_ns(const Row& row, Layer layer) {
    const auto with = total_ns(row, layer);
    const auto without = total_ns(row, Layer::None);
    return with && without ? std::optional(*with - *without) : std::nullopt;
}

std::string number(double value) {
    std::ostringstream text;
    text << std::fixed << std::setprecision(value < 100 ? 1 : 0) << value;
    return text.str();
}

std::string time_cell(const Row& row, Layer layer) {
    if (const auto time = layer == Layer::None ? total_ns(row, layer) : added_ns(row, layer)) return number(*time);
    const auto found = row.best.find(layer);
    if (found == row.best.end()) return "";
    constexpr const char* kOutcomes[] = {"crashed", "timed out", "n/a", "failed", ""};
    return kOutcomes[static_cast<size_t>(found->second.outcome)];
}

std::string ratio_cell(const Row& row, Layer reference, int budget) {
    const auto ours = added_ns(row, Layer::Fencepost);
    const auto theirs = added_ns(row, reference);
    if (!ours || !theirs) return "";
    if (*ours <= 0) return "in the noise";
    return "1/" + number(*theirs / *ours) + (*ours * budget > *theirs ? " **over**" : "");
}

}  // namespace

bool print_table(std::ostream& output, std::span<const Row> rows) {
    output << "Nanoseconds a call: the time with no layer, and what each layer adds.\n\n"
           << "| Family | Size | Threads | No layer | Fencepost | Khronos threads | Khronos default | Khronos sync "
           << "| Of default (budget 1/" << kDefaultBudget << ") | Of threads (budget 1/" << kDrawBudget << ") |\n"
           << "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n";
    std::set<std::string> setup;
    std::set<std::string> problems;
    bool trusted = true;
    for (const Row& row : rows) {
        output << "| " << row.family->name << " | " << row.shape.items << " | " << row.shape.threads;
        for (size_t layer = 0; layer < kLayerNames.size(); ++layer) {
            output << " | " << time_cell(row, static_cast<Layer>(layer));
        }
        output << " | " << ratio_cell(row, Layer::KhronosDefault, kDefaultBudget) << " | "
               << (row.family->name == "draws" ? ratio_cell(row, Layer::KhronosThreads, kDrawBudget) : "") << " |\n";

        for (const auto& [layer, result] : row.best) {
            const std::string text = result.text.data();
            const std::string family(row.family->name);
            if (result.outcome == Outcome::Measured) {
                setup.insert(text);
            } else if (result.outcome == Outcome::Unsupported) {
                problems.insert(family + ": the device has " + result.text.data());
            } else if (result.outcome == Outcome::Failed || !is_khronos(layer)) {
                problems.insert(family + ", " + std::string(kLayerNames[static_cast<size_t>(layer)]) + ": " +
                                (text.empty() ? time_cell(row, layer) : text));
                trusted = false;
            }
        }
    }
    output << "\n" << std::thread::hardware_concurrency() << " hardware threads";
    for (const std::string& part : setup) output << "; " << part;
    output << ".\n";
    for (const std::string& problem : problems) output << "\n- " << problem << "\n";
    return trusted;
}

}  // namespace fencepost::bench
