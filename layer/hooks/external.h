#pragma once

#include "hooks/call.h"

// What the pNext chain of a create info says about sharing with other APIs and processes.
namespace fencepost::hooks {

bool is_external_image(const void* chain);
bool is_external_memory(const void* chain);

void share_from_creation(Call& call, VkSemaphore handle, const void* chain);
void share_from_creation(Call& call, VkFence handle, const void* chain);

}  // namespace fencepost::hooks
