#pragma once

#include "device/device.h"

namespace fencepost {

// The batches on other queues that nothing orders a released batch after, and that may share a resource with it which
// one of them writes. Mostly there are none, and finding that out costs no more when more work is in flight.
// Needs the device lock.
std::vector<const Batch*> find_rivals(Device& device, const Batch& batch);

}  // namespace fencepost
