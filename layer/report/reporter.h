#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "findings/finding.h"
#include "settings/settings.h"

// The process's one reporter. Every function is thread-safe, and its state outlives static destructors.
namespace fencepost::report {

// Registers the fork handlers for the reporter's locks.
void prepare();

// Opens the outputs, prints the problems with the settings and writes the start record. May follow end_run.
void begin_run(const LoadedSettings& loaded, std::string_view application);

// For an instance that is created while another exists. Says which of its settings cannot apply.
void join_run(const LoadedSettings& loaded);

// Waits for the findings that other threads are logging, and writes the summary. Does nothing outside a run, or in a
// forked child.
void end_run(const Activity& activity);

// Whether a suppression looks at stacks, so that every call needs its own.
bool needs_all_stacks();

// Whether a thread is writing a finding, which can take seconds.
bool is_logging();

// Whether an enclosing `fencepost run` has asked what every thread is doing, since the last call or the run's start.
bool take_request();
void answer_request();

// Where the summary gets its figures when `on_error` ends the process. Called from publish.
void set_activity_source(Activity (*source)());

// What makes two findings the same one. Those that differ only in their stacks form a group.
struct FindingKey {
    Rule rule{};
    Severity severity{};
    uint64_t first_site = 0;
    uint64_t second_site = 0;
    // No part of the identity: it only keeps a suppression by object name from hiding other objects.
    uint64_t object = 0;
    // The whole stacks at the two sites; 0 where none was taken.
    uint64_t first_stack = 0;
    uint64_t second_stack = 0;
};

// Counts an occurrence. Gives an id if the finding is new and its rule is on: the caller then builds and publishes it.
// Quick, and never waits for an output or a callback, so it may be called with a device locked.
std::optional<uint64_t> admit(const FindingKey& key);

// Resolves stacks, applies suppressions, writes the logs, calls the messengers of `instance` and acts on `on_error`.
// Runs application code, so no lock may be held.
// Give all the findings of a call at once, so that none is lost if the process ends meanwhile.
void publish(std::span<Finding> findings, VkInstance instance);
inline void publish(Finding finding, VkInstance instance) { publish(std::span(&finding, 1), instance); }

// The application's messengers, which the layer calls itself: going through the loader can deadlock.
// Those chained to instance creation are not kept: they are valid only inside vkCreateInstance and vkDestroyInstance.
void add_messenger(VkInstance instance, VkDebugUtilsMessengerEXT handle,
                   const VkDebugUtilsMessengerCreateInfoEXT& info);
void remove_messenger(VkInstance instance, VkDebugUtilsMessengerEXT handle);
void remove_messengers(VkInstance instance);

}  // namespace fencepost::report
