#pragma once

#include "rules/check.h"

namespace fencepost::rules {

// For a pinned object that is being destroyed, by itself or with its pool. Needs the device lock.
void check_not_in_use(Check& check, Object& object, Pool* with_pool);

}  // namespace fencepost::rules
