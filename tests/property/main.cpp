// Compares the layer's verdict on generated programs with the oracle's.

#include <algorithm>
#include <charconv>
#include <iomanip>
#include <iostream>
#include <map>

#include "property/runner.h"
#include "property/shrink.h"

using namespace fencepost::property;

namespace {

constexpr uint64_t kDefaultPrograms = 20'000;
// Fewer programs than this say too little about the mix.
constexpr uint64_t kProgramsForMix = kDefaultPrograms;

std::string names(const Hazards& hazards) {
    std::string text;
    for (size_t hazard = 0; hazard < hazards.size(); ++hazard) {
        if (hazards[hazard]) text.append(" ").append(kRuleOf[hazard]);
    }
    return text;
}

// Empty if they agree. One cause can break several rules, and the layer then has to name at least one.
std::string disagreement(const Case& expected, const Hazards& reported) {
    const Hazards possible = expected.hazards | expected.tolerated;
    if (expected.hazards.any() && (reported & possible).none()) return "missed" + names(expected.hazards);
    // The oracle has not run work that was still blocked when a hazard ended the program.
    const Hazards unfounded = reported & ~possible;
    return unfounded.any() && !expected.has_blocked_work ? "false alarm" + names(unfounded) : "";
}

void print(const Program& program) {
    for (const Call& call : program.calls) std::cout << "    " << describe(call) << '\n';
}

void explain(Runner& runner, uint64_t seed, const Case& original, const std::string& problem) {
    const Case least = shrink(
        original, [&](const Case& other) { return disagreement(other, runner.run(other.program).rules) == problem; });
    std::cout << "Seed " << seed << ": " << problem << " (" << (least.program.late_gpu ? "late" : "immediate")
              << " GPU)\n";
    print(least.program);
    std::cout << "  The oracle finds:" << names(least.hazards) << "\n  It tolerates:" << names(least.tolerated)
              << "\n  The layer reports:\n"
              << runner.run(least.program).text << std::endl;
}

struct Mix {
    void add(const Case& one, const Hazards& rules) {
        ++(one.hazards.any() ? buggy : one.tolerated.any() ? excused : legal);
        calls += one.program.calls.size();
        for (size_t hazard = 0; hazard < OtherRule; ++hazard) {
            possible[hazard] += one.hazards[hazard];
            reported[hazard] += rules[hazard];
        }
    }

    void print() const {
        std::cout << legal << " legal, " << buggy << " buggy, " << excused << " excused by a leniency; " << calls
                  << " calls\n    oracle     layer\n";
        for (size_t hazard = 0; hazard < OtherRule; ++hazard) {
            std::cout << std::setw(10) << possible[hazard] << std::setw(10) << reported[hazard] << "  "
                      << kRuleOf[hazard] << '\n';
        }
    }

    // Agreement means little if the generator has drifted to one kind of program.
    bool is_healthy() const {
        const uint64_t all = legal + buggy + excused;
        const bool has_every_rule = std::find(reported.begin(), reported.end(), 0) == reported.end();
        return all < kProgramsForMix || (legal > all / 4 && buggy > all / 4 && has_every_rule);
    }

    uint64_t legal = 0, buggy = 0, excused = 0, calls = 0;
    std::array<uint64_t, OtherRule> possible{}, reported{};
};

bool compare(uint64_t programs, uint64_t first_seed) {
    Runner runner;
    Mix mix;
    std::map<std::string, uint64_t> problems;
    for (uint64_t seed = first_seed; seed - first_seed < programs; ++seed) {
        Case one;
        try {
            one = generate(seed);
            const Hazards reported = runner.run(one.program).rules;
            mix.add(one, reported);
            const std::string problem = disagreement(one, reported);
            if (!problem.empty() && problems[problem]++ == 0) explain(runner, seed, one, problem);
        } catch (const std::exception& failure) {
            std::cout << "Seed " << seed << ": " << failure.what() << '\n';
            print(one.program);
            return false;
        }
    }
    mix.print();
    for (const auto& [problem, count] : problems) std::cout << count << " times: " << problem << '\n';
    if (!mix.is_healthy()) std::cout << "The mix of programs is too narrow.\n";
    if (problems.empty()) std::cout << "No disagreement in " << programs << " programs.\n";
    return problems.empty() && mix.is_healthy();
}

bool parse(std::string_view text, uint64_t& number) {
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
    return failure == std::errc() && end == text.end();
}

}  // namespace

int main(int count, char** arguments) try {
    uint64_t programs = kDefaultPrograms;
    uint64_t first_seed = 1;
    if (count > 3 || (count > 1 && !parse(arguments[1], programs)) || (count > 2 && !parse(arguments[2], first_seed))) {
        std::cerr << "usage: property_test [PROGRAMS [FIRST_SEED]]\n";
        return 2;
    }
    return compare(programs, first_seed) ? 0 : 1;
} catch (const std::exception& failure) {
    std::cerr << "property_test: " << failure.what() << '\n';
    return 1;
}
