#include "hooks/newer_commands.h"

#include <algorithm>

#include "hooks/scopes.h"
#include "platform/tsan.h"

namespace fencepost::hooks {
namespace {

bool may_bind_or_write_memory(std::string_view name) {
    // These set fixed-function state or constants, or end what a known command began.
    constexpr std::string_view kHarmless[] = {"vkCmdSet", "vkCmdPushConstants", "vkCmdEndRendering"};
    const auto mentions = [&](std::string_view word) { return name.find(word) != std::string_view::npos; };
    if (name.starts_with("vkCmd")) {
        return mentions("Descriptor") ||
               std::ranges::none_of(kHarmless, [&](std::string_view start) { return name.starts_with(start); });
    }
    return name.starts_with("vkMap") || name.starts_with("vkUnmap") ||
           (name.starts_with("vkBind") && mentions("Memory"));
}

}  // namespace

void meet_unknown_command(Device& device, std::string_view name) {
    if (may_bind_or_write_memory(name))
        stand_down_memory_rules(device, name, ", which is newer than this build of the layer");
}

void stand_down_memory_rules(Device& device, std::string_view cause, std::string_view remark) noexcept {
    try {
        const tsan::InLayer in_layer;
        rules::Check check(device, thread_in(device), {});
        stand_down_memory_rules(check, rules::text(cause, remark));
        check.publish();
    } catch (...) {
        fail(device);
    }
}

void stand_down_memory_rules(rules::Check& check, std::string_view cause) {
    if (check.device().accesses_unknown) return;
    check.device().accesses_unknown = true;
    check.note_limit("accesses",
                     "memory.* and transfer.missing are not checked on this device, nor is the destruction of what "
                     "descriptors hold.",
                     rules::text("The application can use ", cause,
                                 ", so the layer cannot see all that the device reads and writes."));
}

}  // namespace fencepost::hooks
