#pragma once

#include "rules/check.h"

namespace fencepost::rules {

// For a snapshot whose bytes have changed with no write of the device to explain it. Needs the device lock.
void report_host_write(Check& check, const Batch& batch, const Snapshot& snapshot);

}  // namespace fencepost::rules
