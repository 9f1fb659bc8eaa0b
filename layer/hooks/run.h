#pragma once

#include <memory>

#include "hooks/scopes.h"

// A run lasts from the first instance's creation to the last one's destruction, or to the process's exit.
namespace fencepost::hooks {

// Does ahead of add_instance or add_device what could make it fail.
void make_room_for_a_scope();

// Adding a scope takes it over, and removing an instance destroys it.
void add_instance(std::unique_ptr<Instance> scope, const LoadedSettings& settings, const char* application);
void remove_instance(Instance& scope, uint64_t key);
void add_device(std::unique_ptr<Device> device);

// Comes before the driver's own destruction. The device is returned because its functions are still needed.
std::unique_ptr<Device> remove_device(Device& device);
void keep_for_good(std::unique_ptr<Device> removed);

}  // namespace fencepost::hooks
