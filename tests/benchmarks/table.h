#pragma once

#include <map>
#include <ostream>

#include "benchmarks/measure.h"

namespace fencepost::bench {

// Fencepost may add 1/`share` of what `reference` adds.
struct Budget {
    Layer reference;
    int share;
};

// The first is the one whose worst frame is shown.
std::vector<Budget> budgets_of(const Family& family);

struct Row {
    const Family* family = nullptr;
    Shape shape;
    std::map<Layer, Measurement> best;  // the repetition with the lowest mean, or the one that gave no figure
};

// Prints Markdown. Returns false if a figure cannot be trusted: a layer reported an error or did not load, or a run
// without the Khronos layer crashed or hung.
bool print_tables(std::ostream& output, std::span<const Row> rows);

}  // namespace fencepost::bench
