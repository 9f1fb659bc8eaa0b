// Compares the layer's barrier hazards in generated programs with the oracle's, and tries the layer's fixes.

#include <charconv>
#include <iostream>
#include <map>

#include "barrier_oracle/advice.h"
#include "barrier_oracle/comparison.h"
#include "barrier_oracle/describe.h"
#include "barrier_oracle/mix.h"
#include "barrier_oracle/shrink.h"

using namespace fencepost::barrier_oracle;

namespace {

constexpr uint64_t kDefaultPrograms = 20'000;
// Fewer programs than this may lack a rare feature by chance.
constexpr uint64_t kProgramsForMix = 2'000;

void print_shrunk(Runner& runner, uint64_t seed, const Case& failing, const std::string& problem) {
    const Case least = shrink(failing, [&](const Case& other) { return compare(runner, other).problem == problem; });
    std::cout << "Seed " << seed << ": " << problem << '\n' << explain(least, compare(runner, least)) << std::endl;
}

bool compare_all(uint64_t programs, uint64_t first_seed) {
    Runner runner;
    Mix mix;
    uint64_t fixes = 0;
    uint64_t set_aside = 0;
    std::map<std::string, uint64_t> problems;
    for (uint64_t seed = first_seed; seed - first_seed < programs; ++seed) {
        Case one;
        try {
            one = generate(seed);
            const Outcome outcome = compare(runner, one);
            if (programs == 1) std::cout << explain(one, outcome) << '\n';
            mix.add(one, outcome.reported);
            set_aside += one.set_aside;
            fixes += outcome.was_fix_tried;
            if (!outcome.problem.empty() && problems[outcome.problem]++ == 0)
                print_shrunk(runner, seed, one, outcome.problem);
        } catch (const std::exception& failure) {
            std::cout << "Seed " << seed << ": " << failure.what() << '\n' << describe(one.program);
            return false;
        }
    }
    if (programs > 1) mix.print(std::cout);
    const bool is_healthy = programs < kProgramsForMix || mix.is_healthy();
    if (!is_healthy) std::cout << "The mix of programs is too narrow.\n";
    uint64_t disagreements = 0;
    for (const auto& [problem, count] : problems) {
        std::cout << count << " times: " << problem << '\n';
        disagreements += count;
    }
    std::cout << disagreements << " disagreements in " << programs << " programs; " << fixes << " fixes tried.\n"
              << set_aside << " more programs were set aside, since their verdict depends on the reading.\n";
    return problems.empty() && is_healthy;
}

bool parse(std::string_view text, uint64_t& number) {
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
    return failure == std::errc() && end == text.end();
}

}  // namespace

int main(int count, char** arguments) try {
    const bool advises = count > 1 && std::string_view(arguments[1]) == "--advice";
    count -= advises;
    arguments += advises;
    uint64_t programs = kDefaultPrograms;
    uint64_t first_seed = 1;
    if (count > 3 || (count > 1 && !parse(arguments[1], programs)) || (count > 2 && !parse(arguments[2], first_seed)) ||
        programs == 0) {
        std::cerr << "usage: barrier_oracle [--advice] [PROGRAMS [FIRST_SEED]]\n";
        return 2;
    }
    if (advises) return try_advice(programs, first_seed) ? 0 : 1;
    return compare_all(programs, first_seed) ? 0 : 1;
} catch (const std::exception& failure) {
    std::cerr << "barrier_oracle: " << failure.what() << '\n';
    return 1;
}
