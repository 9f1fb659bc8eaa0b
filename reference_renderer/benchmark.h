#pragma once

#include "options.h"

namespace renderer {

// Prints frame times for 1, 2, 4 and 8 workers, without the layer and with it.
void run_benchmark(const Options& options);

}  // namespace renderer
