#pragma once

#include "rules/check.h"

// The phrases that several rules share. Those that take a point or a lane need the device lock.
namespace fencepost::rules {

NamedObject named_object(const Scope& scope, const Ref<>& object);
// Adds where the object was created and what it is like, if that is still known.
void add_traits(NamedObject& named, const Ref<>& object);
Side side_of(const Check& check, const Origin& origin);

// Each in quotes, and with its id if they share a name.
std::pair<std::string, std::string> describe_threads(ThreadId first, ThreadId second);

// The debug name, or else the handle.
std::string short_name(const Check& check, const Ref<>& object);

// VkEvent "shadow-done"
std::string describe(const Check& check, const Ref<>& object);

std::string lane_name(const Check& check, uint32_t lane);

// queue "graphics"
std::string describe_queue(const Check& check, Point point);

// submit 640 on queue "graphics"
std::string describe_submit(const Check& check, const Origin& origin);

std::string describe_stages(Stages stages);

// The second may be empty.
inline std::string sentences(std::string_view first, std::string_view second) {
    return text(first, second.empty() ? "" : " ", second);
}

std::string layout_name(Layout layout);
// "an index into a descriptor array comes from memory"
std::string_view describe_doubt(Doubt doubt);
// bytes 0 to 255; mip 0, layers 0 to 5
std::string describe_region(const Resource& resource, const Region& region);

// What the host has and has not seen of the work at `point`.
std::string why_pending(const Check& check, Point point);

// "Wait for VkFence "frame[1]"", or whatever else would prove that the work at `point` has finished.
std::string wait_that_proves(const Check& check, Point point);

// Of two alternatives, the one for the command that made a batch: vkQueueSubmit2, or any other.
inline std::string_view by_version(const Origin& submit, std::string_view first, std::string_view second) {
    const Command command = submit.call.command();
    return command == Command::vkQueueSubmit2 || command == Command::vkQueueSubmit2KHR ? second : first;
}

}  // namespace fencepost::rules
