#pragma once

#include <functional>

#include "barrier_oracle/generator.h"

namespace fencepost::barrier_oracle {

// Simplifies a case, one step at a time, for as long as it still fails.
Case shrink(Case failing, const std::function<bool(const Case&)>& fails);

}  // namespace fencepost::barrier_oracle
