#pragma once

#include <optional>

#include "property/hazard.h"
#include "property/program.h"

namespace fencepost::property {

// A program that runs to its first hazard, or else to an idle device, and the oracle's verdict on it.
struct Case {
    Program program;
    Hazards hazards;
    Hazards tolerated;
    bool has_blocked_work = false;
};

// The same seed gives the same case on every machine.
Case generate(uint64_t seed);

// Cuts or completes a program to make it a case. Gives none if one of its calls makes no sense.
std::optional<Case> judge(const Program& program);

}  // namespace fencepost::property
