#pragma once

#include <vulkan/vulkan_core.h>

#include "findings/finding.h"

namespace fencepost::report {

bool has_messenger(VkInstance instance, Severity severity);

// Calls the messengers of `instance` that want this finding, with no lock held.
void call_messengers(VkInstance instance, const Finding& finding);

}  // namespace fencepost::report
