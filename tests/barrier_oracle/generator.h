#pragma once

#include "barrier_oracle/oracle.h"
#include "barrier_oracle/random.h"

namespace fencepost::barrier_oracle {

// A settled program, with the hazards that both readings find in it.
struct Case {
    Program program;
    std::vector<Hazard> hazards;
    int set_aside = 0;  // valid programs on the way to this one that had no clear verdict
};

// Nothing if the program is not valid, or has no clear verdict.
std::optional<Case> make_case(Program program, int* set_aside = nullptr);

Case generate(uint64_t seed);

// The steps of `generate`.

// Work on a few resources, with the layout transitions and ownership transfers that it needs and no other order.
Program random_work(Random& random);
// Adds about the least that removes one hazard, in one of many ways.
void synchronize(Program& program, const Hazard& hazard, Random& random);
// Drops, narrows or moves one piece of synchronization.
void weaken(Program& program, Random& random);

}  // namespace fencepost::barrier_oracle
