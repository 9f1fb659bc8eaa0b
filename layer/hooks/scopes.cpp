#include "hooks/scopes.h"

#include <cstdio>
#include <system_error>

#include "platform/layer_stack.h"
#include "platform/tsan.h"
#include "rules/check.h"

namespace fencepost::hooks {
namespace {

constexpr std::string_view kStopped = "Nothing more is checked on this device.";

void say_out_of_memory() { std::fputs("fencepost: out of memory; nothing more is checked on this device\n", stderr); }

void note_current_exception(rules::Check& check) {
    const auto note_fault = [&](std::string_view what) {
        check.note_limit("fault", kStopped,
                         rules::text("The layer met an internal error, which is a bug in it: ", what));
    };
    try {
        try {
            if (const std::exception_ptr handled = std::current_exception()) std::rethrow_exception(handled);
        } catch (const std::system_error& error) {
            // MinGW's mutexes allocate when they are first locked.
            if (error.code() == std::errc::not_enough_memory) throw std::bad_alloc();
            throw;
        }
        note_fault("an unknown failure");
    } catch (const std::bad_alloc&) {
        check.note_limit("memory", kStopped, "The layer ran out of memory.");
    } catch (const std::exception& error) {
        note_fault(error.what());
    } catch (...) {
        note_fault("an unknown exception");
    }
}

template <typename NoteWhy>
void give_up(Scope& scope, NoteWhy note_why) noexcept {
    scope.failed = true;
    scope.epoch.change();  // takes recorded commands off the fast path
    on_layer_stack([&] {
        try {
            rules::Check check(scope, thread_in(scope), {});
            note_why(check);
            check.publish();
        } catch (...) {
            say_out_of_memory();
        }
    });
}

}  // namespace

Lock& device_list_lock() {
    static constinit Lock lock;
    return lock;
}

std::vector<Device*>& devices_locked() {
    static auto* const devices = new std::vector<Device*>;
    return *devices;
}

Thread& thread_for_failure(Scope& scope) {
    alignas(Thread) static std::byte storage[sizeof(Thread)];
    static Thread* const stand_in = new (storage) Thread;
    if (!scope.failed) on_layer_stack([] { say_out_of_memory(); });
    scope.failed = true;
    return *stand_in;
}

void fail(Scope& scope) noexcept { give_up(scope, note_current_exception); }

VkResult give_up_if_accepted(Scope& scope, Command command, VkResult result) noexcept {
    if (result < 0) return result;
    const tsan::InLayer in_layer;
    give_up(scope, [&](rules::Check& check) {
        check.note_limit(
            "null", kStopped,
            rules::text(name_of(command),
                        " was given a null pointer that Vulkan requires, so the layer "
                        "does not know what the queue does. The Khronos validation layer names the pointer."));
    });
    return result;
}

}  // namespace fencepost::hooks
