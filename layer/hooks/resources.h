#pragma once

#include "device/device.h"

namespace fencepost::hooks {

void describe_image(const Device& device, Image& image, const VkImageCreateInfo& info);

}  // namespace fencepost::hooks
