#include "barrier_oracle/generator.h"

#include "barrier_oracle/validity.h"

namespace fencepost::barrier_oracle {
namespace {

constexpr int kMostRepairs = 24;
constexpr int kMostCommands = 40;
constexpr int kMostWeakenings = 12;

bool make_legal(Program& program, Random& random) {
    for (int repairs = 0; repairs < kMostRepairs && program.size() <= kMostCommands; ++repairs) {
        respell_masks(program);
        if (!settle(program)) return false;
        const std::vector<Hazard> hazards = find_hazards(program);
        // Work with no conflict at all is allowed now and then, to show that disjoint ranges stay apart.
        if (hazards.empty()) return repairs > 0 || random.percent(15);
        const Program before = program.repeated == kNone ? Program{} : program;
        synchronize(program, hazards.front(), random);
        program.mirror_edit(before);
    }
    return false;
}

// These choices change no verdict.
void spread_over_command_buffers(Program& program, Random& random) {
    const int secondaries = random.one_of({0, 0, 25, 70});
    const int splits = random.one_of({0, 10, 40});
    for (Command& command : program.commands) {
        command.in_secondary = random.percent(secondaries);
        command.subpass.in_secondary = random.percent(secondaries);
        command.begins_command_buffer = random.percent(command.kind == Kind::SuspendAndResume ? 60 : splits);
        command.joins_submit = random.percent(40);
        command.submitted_early = random.percent(40);
    }
}

// As the next frame would. Only work that leaves its images as it needs them can be repeated.
void repeat_a_batch(Program& program, Random& random) {
    Program longer = program;
    longer.repeat(program.batch_of(random.below(program.commands.size())));
    if (make_legal(longer, random)) program = std::move(longer);
}

}  // namespace

std::optional<Case> make_case(Program program, int* set_aside) {
    if (!settle(program)) return std::nullopt;
    std::optional<std::vector<Hazard>> hazards = judge(program);
    if (!hazards && set_aside != nullptr) ++*set_aside;
    if (!hazards) return std::nullopt;
    return Case{std::move(program), std::move(*hazards)};
}

Case generate(uint64_t seed) {
    Random random(seed);
    const bool wants_hazard = random.percent(50);
    int set_aside = 0;
    while (true) {
        Program legal = random_work(random);
        if (!make_legal(legal, random)) continue;
        spread_over_command_buffers(legal, random);
        if (random.percent(30)) repeat_a_batch(legal, random);
        // A legal program is weakened too, as far as it stays legal, since false alarms live at the edge.
        for (int tries = 0; tries < (wants_hazard ? kMostWeakenings : 2); ++tries) {
            Program weaker = legal;
            weaken(weaker, random);
            weaker.mirror_edit(legal);
            respell_masks(weaker);
            std::optional<Case> result = make_case(std::move(weaker), &set_aside);
            if (!result) continue;
            if (result->hazards.empty()) {
                legal = std::move(result->program);
            } else if (wants_hazard) {
                return {std::move(result->program), std::move(result->hazards), set_aside};
            }
        }
        if (!wants_hazard) return {std::move(legal), {}, set_aside};
    }
}

}  // namespace fencepost::barrier_oracle
