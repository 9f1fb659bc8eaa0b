#pragma once

#include "barrier_oracle/call_sites.h"
#include "barrier_oracle/objects.h"

namespace fencepost::barrier_oracle {

// Records all of a program's batches, and then makes its submits and host waits.
void record_and_submit(Objects& objects, const Program& program, const CallSites& call);

}  // namespace fencepost::barrier_oracle
