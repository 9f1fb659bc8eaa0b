#pragma once

#include "barrier_oracle/generator.h"
#include "barrier_oracle/runner.h"

namespace fencepost::barrier_oracle {

struct Outcome {
    // Empty if the layer agrees with the oracle and its fix works. It names no command, so that alike failures group.
    std::string problem;
    std::vector<Finding> findings;
    Rules reported;
    bool was_fix_tried = false;
};

Outcome compare(Runner& runner, const Case& expected);

// The program and both verdicts.
std::string explain(const Case& expected, const Outcome& outcome);

}  // namespace fencepost::barrier_oracle
