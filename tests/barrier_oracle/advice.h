#pragma once

#include <cstdint>

namespace fencepost::barrier_oracle {

// Takes all the layer's advice on generated legal programs, and asks the oracle whether they are still legal. Each is
// tried as it is and with needless barriers, and some with minimal ones, which must get no advice.
bool try_advice(uint64_t programs, uint64_t first_seed);

}  // namespace fencepost::barrier_oracle
