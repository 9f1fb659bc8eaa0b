#include "barrier_oracle/advice.h"

#include <algorithm>
#include <iostream>
#include <map>

#include "barrier_oracle/comparison.h"
#include "barrier_oracle/describe.h"
#include "barrier_oracle/fixes.h"
#include "barrier_oracle/shrink.h"
#include "barrier_oracle/validity.h"

namespace fencepost::barrier_oracle {
namespace {

constexpr Masks kEverything{stage::kAll, access::kMemoryRead | access::kMemoryWrite};
// Making a program minimal takes many verdicts of the oracle.
constexpr uint64_t kProgramsForEachMinimal = 3;
// Fewer programs than this may get no advice by chance.
constexpr uint64_t kProgramsForAdvice = 100;

bool is_legal(Program& program) { return settle(program) && find_hazards(program).empty(); }

bool can_be_advised(const Program& program, int index) {
    return program.commands[index].kind == Kind::Barrier && program.pass_of(index) == kNone;
}

// A repeated batch has each of its commands twice.
template <typename Edit>
void edit_command(Program& program, int id, Edit edit) {
    for (Command& command : program.commands) {
        if (command.id == id) edit(command);
    }
    std::erase_if(program.commands,
                  [](const Command& each) { return each.kind == Kind::Barrier && each.dependencies.empty(); });
}

std::string element_name(const Command& command, size_t number) {
    const auto array_of = [](const Dependency& each) -> std::string {
        return !each.place ? "pMemory" : is_buffer(each.place.resource) ? "pBufferMemory" : "pImageMemory";
    };
    const std::string array = array_of(command.dependencies[number]);
    const auto index = std::count_if(command.dependencies.begin(), command.dependencies.begin() + number,
                                     [&](const Dependency& each) { return array_of(each) == array; });
    return array + "Barriers[" + std::to_string(index) + "]";
}

// Nothing if some of it cannot be read.
std::optional<Program> take(const Program& program, const std::vector<Finding>& advice) {
    Program result = program;
    std::map<int, std::vector<Dependency>> edited;
    size_t taken = 0;
    for (const Command& command : program.commands) {
        if (command.kind != Kind::Barrier || edited.contains(command.id)) continue;
        std::vector<Dependency>& left = edited[command.id];
        for (size_t number = 0; number < command.dependencies.size(); ++number) {
            const auto finding = std::find_if(advice.begin(), advice.end(), [&](const Finding& each) {
                return each.sides.at(0).id == command.id &&
                       (each.message.starts_with("vkCmd") || each.message.starts_with(element_name(command, number)));
            });
            left.push_back(command.dependencies[number]);
            if (finding == advice.end()) continue;
            taken += number == 0 || !finding->message.starts_with("vkCmd");
            if (finding->rule == "advice.barrier-unneeded") {
                if (left.back().has_transition() || left.back().ownership != Ownership::Kept) return std::nullopt;
                left.pop_back();
                continue;
            }
            const std::optional<Dependency> masks = read_masks(program, *finding);
            if (!masks) return std::nullopt;
            left.back().source = masks->source;
            left.back().destination = masks->destination;
        }
        edit_command(result, command.id, [&](Command& each) { each.dependencies = left; });
    }
    return taken == advice.size() ? std::optional(result) : std::nullopt;
}

// As a fearful author would write it.
Program widened(Program program, Random& random) {
    const Program before = program;
    const int end = program.repeated == kNone ? program.size() : program.batch_of(program.size() - 1);
    for (int index = end; index > 0; --index) {
        if (index < end && can_be_advised(program, index) && random.percent(70)) {
            for (Dependency& each : program.commands[index].dependencies) each.source = each.destination = kEverything;
        }
        if (!program.is_gap_in_pass(index) && random.percent(15))
            program.insert_barrier(index, {kEverything, kEverything});
    }
    program.mirror_edit(before);
    respell_masks(program);
    return program;
}

// Every narrower mask lies within one of these, each of which lacks one stage.
std::vector<Stages> just_narrower(Stages mask, Stages (*scope_of)(Stages), Stages allowed, bool version_2) {
    using namespace stage;
    std::vector<Stages> units{kIndirect, kVertex, kEarly, kFragment, kLate, kColor, kCompute};
    const std::vector<Stages> more = version_2 ? std::vector{kIndex, kAttribute, kCopy, kBlit, kResolve, kClear}
                                               : std::vector{kVertexInput, kTransfer};
    units.insert(units.end(), more.begin(), more.end());
    std::erase_if(units, [&](Stages unit) { return (unit & allowed) == 0 || (scope_of(unit) & ~scope_of(mask)) != 0; });
    Stages all = 0;
    for (const Stages unit : units) all |= unit;
    std::vector<Stages> masks{all};
    for (const Stages unit : units) masks.push_back(all & ~unit);
    std::erase_if(masks, [&](Stages each) { return scope_of(each) == scope_of(mask); });
    return masks;
}

// Removes or narrows one barrier of a command, if the program stays legal.
bool reduce(Program& program, int index) {
    const Command command = program.commands[index];
    const auto tries = [&](const auto& edit) {
        Program other = program;
        edit_command(other, command.id, edit);
        respell_masks(other);
        if (!is_legal(other)) return false;
        program = std::move(other);
        return true;
    };
    // In the first version, the barriers of a command share their stages.
    const size_t step = program.version_2 ? 1 : command.dependencies.size();
    for (size_t first = 0; first < command.dependencies.size(); first += step) {
        const auto group = std::span(command.dependencies).subspan(first, step);
        if (std::ranges::any_of(group, [](const Dependency& each) { return each.ownership != Ownership::Kept; }))
            continue;
        const auto remove = [&](Command& each) {
            each.dependencies.erase(each.dependencies.begin() + first, each.dependencies.begin() + first + step);
        };
        if (std::ranges::none_of(group, &Dependency::has_transition) && tries(remove)) return true;
        for (const auto half : {&Dependency::source, &Dependency::destination}) {
            for (const Stages stages : just_narrower(
                     (group[0].*half).stages, half == &Dependency::source ? first_scope_stages : second_scope_stages,
                     program.stages_on(program.queue_of(index)), program.version_2)) {
                const auto narrow = [&](Command& each) {
                    for (Dependency& one : std::span(each.dependencies).subspan(first, step)) {
                        (one.*half).stages = stages;
                        one.source.accesses = one.destination.accesses = kEverything.accesses;
                    }
                };
                if (tries(narrow)) return true;
            }
        }
    }
    return false;
}

Program minimal(Program program) {
    for (bool is_reduced = true; std::exchange(is_reduced, false);) {
        for (int index = 0; index < program.size(); ++index) {
            while (index < program.size() && can_be_advised(program, index) && reduce(program, index))
                is_reduced = true;
        }
    }
    return program;
}

struct Trial {
    Outcome outcome;
    std::optional<Program> advised;
};

Trial advise(Runner& runner, const Program& program, bool is_minimal) {
    Trial trial{{.findings = runner.run_alone(program)}};
    std::vector<Finding>& advice = trial.outcome.findings;
    std::erase_if(advice, [](const Finding& each) { return !each.rule.starts_with("advice."); });
    if (advice.empty()) return trial;
    trial.advised = take(program, advice);
    trial.outcome.problem = !trial.advised                          ? "unreadable advice"
                            : !settle(*trial.advised)               ? "invalid advice"
                            : !find_hazards(*trial.advised).empty() ? "unsafe advice"
                            : is_minimal                            ? "advice on minimal barriers"
                                                                    : "";
    return trial;
}

void print_failure(Runner& runner, Case failing, bool is_minimal, const std::string& problem) {
    if (!is_minimal) {
        failing = shrink(failing, [&](const Case& other) {
            return other.hazards.empty() && advise(runner, other.program, false).outcome.problem == problem;
        });
    }
    const Trial trial = advise(runner, failing.program, is_minimal);
    std::cout << explain(failing, trial.outcome);
    if (problem != "unsafe advice" || !trial.advised) return;
    for (const Hazard& hazard : find_hazards(*trial.advised))
        std::cout << "  Once it is taken: " << describe(*trial.advised, hazard) << '\n';
}

struct Count {
    uint64_t programs = 0;
    uint64_t advised = 0;
    uint64_t removals = 0;
    uint64_t narrowings = 0;
};

}  // namespace

bool try_advice(uint64_t programs, uint64_t first_seed) {
    constexpr uint64_t kMostPrinted = 3;
    Runner runner(test::Settings{{"advice", "on"}});
    std::map<std::string, Count> counts;
    uint64_t failures = 0;
    for (uint64_t seed = first_seed, legal = 0; legal < programs; ++seed) {
        const Case generated = generate(seed);
        if (!generated.hazards.empty()) continue;
        Random random(seed);
        std::vector<std::pair<std::string, Program>> forms{{"generated", generated.program},
                                                           {"widened", widened(generated.program, random)}};
        if (legal++ % kProgramsForEachMinimal == 0) forms.emplace_back("minimal", minimal(generated.program));
        for (auto& [form, program] : forms) {
            if (!is_legal(program)) continue;
            const Outcome outcome = advise(runner, program, form == "minimal").outcome;
            Count& count = counts[form];
            ++count.programs;
            count.advised += !outcome.findings.empty();
            for (const Finding& each : outcome.findings)
                ++(each.rule == "advice.barrier-unneeded" ? count.removals : count.narrowings);
            if (outcome.problem.empty()) continue;
            std::cout << "Seed " << seed << ", " << form << ": " << outcome.problem << std::endl;
            if (++failures <= kMostPrinted) print_failure(runner, {program}, form == "minimal", outcome.problem);
        }
    }
    for (const auto& [form, count] : counts) {
        std::cout << form << ": " << count.advised << " of " << count.programs << " programs got advice, to remove "
                  << count.removals << " barriers and narrow " << count.narrowings << ".\n";
    }
    const Count& wide = counts["widened"];
    const bool is_useful = programs < kProgramsForAdvice || (2 * wide.advised > wide.programs && wide.narrowings > 0);
    if (!is_useful) std::cout << "Too few programs got advice.\n";
    std::cout << failures << " failures.\n";
    return failures == 0 && is_useful;
}

}  // namespace fencepost::barrier_oracle
