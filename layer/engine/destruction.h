#pragma once

#include "rules/claims.h"

namespace fencepost::engine {

// Checks that no pending work uses an object, then forgets it and its children. This comes before the driver's own
// destruction, since the handle can recur on another thread at once. Takes the device lock if it has to.
void destroy_object(rules::Check& check, rules::Claims& claims, Object& object, Pool* with_pool = nullptr);
// Destroys the descriptor sets of a pool, or frees its command buffers.
void destroy_children(rules::Check& check, rules::Claims& claims, Pool& pool);

}  // namespace fencepost::engine
