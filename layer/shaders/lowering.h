#pragma once

#include <array>
#include <optional>

#include "shaders/plan.h"
#include "shaders/planner.h"

namespace fencepost::shaders {

// What a site touches, in the variables of one planner.
struct Target {
    Linear element;
    std::array<Linear, 3> place;
    Value level = kZero;
    Value anchor = kZero;
};

// Fills in the operations, steps and sums of `plan`, with only what the target and the guards need. Gives nothing if
// that is more than a plan can hold.
std::optional<Plan> lower(Plan plan, const Target& target, const Planner& planner, const Trace& trace,
                          Expressions& nodes, Budget& budget);

}  // namespace fencepost::shaders
