#pragma once

#include <map>
#include <ostream>

#include "benchmarks/measure.h"

namespace fencepost::bench {

struct Row {
    const Family* family = nullptr;
    Shape shape;
    std::map<Layer, Measurement> best;  // the fastest repetition, or the one that gave no figure
};

// Prints Markdown. Returns false if a figure cannot be trusted: a layer reported an error or did not load, or a run
// without the Khronos layer crashed or hung.
bool print_table(std::ostream& output, std::span<const Row> rows);

}  // namespace fencepost::bench
