#include "hooks/newer_commands.h"

#include <algorithm>

#include "engine/mapped_memory.h"
#include "hooks/recorder.h"
#include "hooks/scopes.h"
#include "platform/compiler.h"
#include "platform/tripwire.h"
#include "platform/tsan.h"

namespace fencepost::hooks {
namespace {

bool may_bind_or_write_memory(std::string_view name) {
    const auto mentions = [&](std::string_view word) { return name.find(word) != std::string_view::npos; };
    // The other vkCmdSet commands set fixed-function state.
    if (name.starts_with("vkCmd")) return !name.starts_with("vkCmdSet") || mentions("Descriptor") || mentions("Event");
    return name.starts_with("vkMap") || name.starts_with("vkUnmap") ||
           (name.starts_with("vkBind") && mentions("Memory"));
}

// The unknown commands met so far, by the number of their tripwire. Added to under the lock of the device list;
// an entry never changes once its tripwire has been handed out.
std::vector<std::string>& wired_names() {
    static auto* const names = new std::vector<std::string>;
    return *names;
}

void note_unknown_command(Device& device, const std::string& name) noexcept try {
    const tsan::InLayer in_layer;
    rules::Check check(device, thread_in(device), {});
    check.note_limit(name.c_str(),
                     rules::text(name,
                                 " is taken for a full barrier that may write anything, so hazards across it go "
                                 "unreported."),
                     "It is newer than this build of the layer, or too rare for it to model.");
    check.publish();
} catch (...) {
    fail(device);
}

FENCEPOST_NOINLINE PFN_vkVoidFunction trip(const void* dispatchable, size_t wire) noexcept {
    auto& device = static_cast<Device&>(*scope_of(dispatchable));
    const std::string_view name = wired_names()[wire];
    if (name.starts_with("vkCmd")) {
        const auto mentions = [&](std::string_view word) { return name.find(word) != std::string_view::npos; };
        Recorder::record_unknown(static_cast<VkCommandBuffer>(const_cast<void*>(dispatchable)),
                                 mentions("Bind") || mentions("Push") || mentions("Descriptor"));
        if (!device.unknown_noted[wire]) note_unknown_command(device, wired_names()[wire]);
        device.unknown_noted[wire] = true;
    } else if (!device.accesses_unknown) {
        stand_down_memory_rules(device, name, ", which is newer than this build of the layer");
    }
    return device.unknown_next[wire];
}

}  // namespace

PFN_vkVoidFunction wire_unknown_command(Device& device, std::string_view name, PFN_vkVoidFunction next) noexcept {
    if (!may_bind_or_write_memory(name)) return next;
    try {
        const tsan::InLayer in_layer;
        const Locked locked(device_list_lock());
        std::vector<std::string>& names = wired_names();
        names.reserve(kTripwires);  // so that the names never move
        const size_t wire = std::ranges::find(names, name) - names.begin();
        if (wire < kTripwires) {
            if (wire == names.size()) names.emplace_back(name);
            device.unknown_next[wire] = next;
            return tripwire(trip, wire);
        }
    } catch (const std::bad_alloc&) {
        device.failed = true;
    }
    stand_down_memory_rules(device, "many commands that are newer than this build of the layer");
    return next;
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
    Device& device = check.device();
    if (device.accesses_unknown) return;
    {
        // Memory may be about to be unmapped unseen.
        const Locked locked(device.lock);
        engine::drop_snapshots(device);
        device.accesses_unknown = true;
    }
    check.note_limit(
        "accesses",
        "memory.host-write-in-flight, the other rules for mapped memory, image.undefined-read and transfer.missing are "
        "not checked on this device, nor is the destruction of what descriptors hold.",
        rules::text("The application uses ", cause, ", so the layer cannot see all that the device reads and writes."));
}

}  // namespace fencepost::hooks
