#include <benchmark/benchmark.h>
#include <getopt.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <iostream>
#include <optional>
#include <set>
#include <sstream>

#include "benchmarks/table.h"

namespace fencepost::bench {
namespace {

// A family that runs once has no mean to steady it.
constexpr uint32_t kRepetitionsOfOneFrame = 3;

constexpr const char* kUsage = R"(Measures what Fencepost and the Khronos layer add to Vulkan calls.

  --family A,B     families to run (default: all); `frames` stands for the whole-frame ones
  --threads 1,2    thread counts, up to 16
  --size S         small, large (ten times small) or both (the default)
  --layers A,B     of fencepost, threads, default and sync (default: those in a family's budget)
  --time MS        how long Fencepost is timed, after a warm-up of half that (default: 1000)
  --repetitions N  the lowest mean counts (default: 1, or 3 for a family of a single frame)
  --quick          small size, one repetition of 40 ms; later options override it
  --system-driver  the machine's first Vulkan device, not the do-nothing one
  --khronos-manifests DIR
                   the folder that holds the Khronos layer's manifest

Families:)";

struct Options {
    std::vector<const Family*> families;
    std::vector<uint32_t> threads{1, 2};
    std::vector<uint32_t> scales{1, kLargeScale};
    std::vector<Layer> layers;  // empty for those in each budget
    std::optional<uint32_t> repetitions;
    Conditions conditions;
    bool help = false;
};

std::vector<const Family*> all_families() {
    std::vector<const Family*> all;
    for (const auto group : {graphics_frames(), compute_frames(), recording_families(), host_families()}) {
        for (const Family& family : group) all.push_back(&family);
    }
    return all;
}

template <typename Parse>
auto parse_list(const char* text, Parse parse) {
    std::vector<decltype(parse(""))> items;
    std::istringstream stream(text);
    for (std::string item; std::getline(stream, item, ',');) items.push_back(parse(item));
    if (items.empty()) throw std::invalid_argument("an empty list");
    return items;
}

uint32_t parse_count(const std::string& text, uint32_t most) {
    uint32_t count = 0;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, count).ptr != end || count < 1 || count > most) {
        throw std::invalid_argument("'" + text + "' is not a number from 1 to " + std::to_string(most));
    }
    return count;
}

std::vector<const Family*> parse_families(const char* text) {
    std::vector<const Family*> chosen;
    for (const std::string& name : parse_list(text, [](const std::string& item) { return item; })) {
        const size_t before = chosen.size();
        for (const Family* family : all_families()) {
            if (family->name == name || (name == "frames" && is_whole_frame(*family))) chosen.push_back(family);
        }
        if (chosen.size() == before) throw std::invalid_argument("no family '" + name + "'");
    }
    return chosen;
}

Layer parse_layer(const std::string& name) {
    const auto* found = std::find(kLayerNames.begin(), kLayerNames.end(), name);
    if (found == kLayerNames.end()) throw std::invalid_argument("no layer '" + name + "'");
    return static_cast<Layer>(found - kLayerNames.begin());
}

std::vector<uint32_t> parse_scales(const std::string& size) {
    if (size == "small") return {1};
    if (size == "large") return {kLargeScale};
    if (size == "both") return {1, kLargeScale};
    throw std::invalid_argument("no size '" + size + "'");
}

Options parse_options(int argc, char** argv) {
    static constexpr option kOptions[] = {{"family", required_argument, nullptr, 'f'},
                                          {"threads", required_argument, nullptr, 't'},
                                          {"size", required_argument, nullptr, 's'},
                                          {"layers", required_argument, nullptr, 'l'},
                                          {"time", required_argument, nullptr, 'm'},
                                          {"repetitions", required_argument, nullptr, 'r'},
                                          {"khronos-manifests", required_argument, nullptr, 'k'},
                                          {"quick", no_argument, nullptr, 'q'},
                                          {"system-driver", no_argument, nullptr, 'd'},
                                          {"help", no_argument, nullptr, 'h'},
                                          {}};
    Options options{.families = all_families()};
    for (int key = 0; (key = getopt_long(argc, argv, "h", kOptions, nullptr)) != -1;) {
        if (key == '?') throw std::invalid_argument("bad usage");
        if (key == 'f') options.families = parse_families(optarg);
        if (key == 't') options.threads = parse_list(optarg, [](const auto& n) { return parse_count(n, kMaxThreads); });
        if (key == 's') options.scales = parse_scales(optarg);
        if (key == 'l') options.layers = parse_list(optarg, parse_layer);
        if (key == 'm') options.conditions.duration = std::chrono::milliseconds(parse_count(optarg, 600'000));
        if (key == 'r') options.repetitions = parse_count(optarg, 1000);
        if (key == 'k') options.conditions.khronos_manifests = optarg;
        if (key == 'd') options.conditions.system_driver = true;
        if (key == 'h') options.help = true;
        if (key == 'q') {
            options.scales = {1};
            options.repetitions = 1;
            options.conditions.duration = std::chrono::milliseconds(40);
        }
    }
    if (optind < argc) throw std::invalid_argument("unexpected '" + std::string(argv[optind]) + "'");
    if (!options.help && options.conditions.khronos_manifests.empty() &&
        (options.layers.empty() || std::any_of(options.layers.begin(), options.layers.end(), is_khronos))) {
        throw std::invalid_argument("the Khronos layer needs --khronos-manifests, which scripts/benchmark supplies");
    }
    return options;
}

std::vector<Row> plan_rows(const Options& options) {
    std::vector<Row> rows;
    for (const Family* family : options.families) {
        for (const uint32_t scale : options.scales) {
            for (const uint32_t threads : family->kind == Family::Kind::Once ? std::vector{1U} : options.threads) {
                rows.push_back({family, {family->items * scale, threads}});
            }
        }
    }
    return rows;
}

std::set<Layer> layers_for(const Family& family, const Options& options) {
    std::set<Layer> layers(options.layers.begin(), options.layers.end());
    if (layers.empty()) {
        layers.insert(Layer::Fencepost);
        for (const Budget& budget : budgets_of(family)) layers.insert(budget.reference);
    }
    layers.insert(Layer::None);
    return layers;
}

void repeat(Row& row, Layer layer, const Conditions& conditions) {
    const auto [best, first] = row.best.try_emplace(layer);
    if (!first && best->second.outcome != Measurement::Outcome::Measured) return;
    const Measurement next = measure(*row.family, row.shape, layer, conditions);
    if (first || next.outcome != Measurement::Outcome::Measured || next.busy_ns < best->second.busy_ns) {
        best->second = next;
    }
}

// The tables are the report.
struct NoReporter : benchmark::BenchmarkReporter {
    bool ReportContext(const Context&) override { return true; }
    void ReportRuns(const std::vector<Run>&) override {}
};

int run(const Options& options, char* program) {
    std::vector<Row> rows = plan_rows(options);
    size_t total = 0;
    size_t done = 0;
    for (Row& row : rows) {
        const uint32_t repetitions =
            options.repetitions.value_or(row.family->kind == Family::Kind::Once ? kRepetitionsOfOneFrame : 1);
        for (const Layer layer : layers_for(*row.family, options)) {
            total += repetitions;
            const auto body = [&, layer](benchmark::State& state) {
                while (state.KeepRunning()) repeat(row, layer, options.conditions);
                ++done;
                if (isatty(STDERR_FILENO)) std::cerr << '\r' << done << " of " << total << (done == total ? "\n" : "");
            };
            benchmark::RegisterBenchmark(std::string(row.family->name).c_str(), body)
                ->Iterations(1)
                ->Repetitions(static_cast<int>(repetitions));
        }
    }
    // Interleaving spreads a noisy spell over all layers.
    std::string interleave = "--benchmark_enable_random_interleaving=true";
    char* arguments[] = {program, interleave.data(), nullptr};
    int count = 2;
    benchmark::Initialize(&count, arguments);
    NoReporter reporter;
    benchmark::RunSpecifiedBenchmarks(&reporter);
    return print_tables(std::cout, rows) ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace fencepost::bench

int main(int argc, char** argv) try {
    using namespace fencepost::bench;
    const Options options = parse_options(argc, argv);
    if (!options.help) return run(options, argv[0]);
    std::cout << kUsage;
    for (const Family* family : all_families()) std::cout << "\n  " << family->name;
    std::cout << '\n';
    return EXIT_SUCCESS;
} catch (const std::exception& problem) {
    std::cerr << "benchmarks: " << problem.what() << " (see --help)\n";
    return 2;
}
