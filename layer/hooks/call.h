#pragma once

#include "hooks/scopes.h"
#include "platform/layer_stack.h"
#include "rules/claims.h"

namespace fencepost::hooks {

// One call through a hook, other than a recorded command, from entry to return.
class Call {
  public:
    Call(const void* dispatchable, Command command, void* return_address) noexcept;
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

    // Runs the layer's part of the call, and publishes what it finds. No exception gets out.
    template <typename Work>
    void guarded(Work work) noexcept {
        if (check.scope.failed) return;
        on_layer_stack([&] {
            try {
                const Working working(check.thread, Working::For::Layer);
                const Caps::InUse caps(check.scope.caps);
                work();
                check.publish();
            } catch (...) {
                fail(check.scope);
                publish_after_failure();
            }
        });
    }

    template <typename Function, typename... Arguments>
    auto forward(Arguments... arguments) {
        const InDriver in_driver(*this);
        return next_of<Function>(check.scope, check.call.command())(arguments...);
    }

    void returned(VkResult result) {
        if (result == VK_ERROR_DEVICE_LOST) [[unlikely]] {
            lose_device();
        }
    }

    // What the generated hooks say of each handle. Null and unknown handles are ignored.
    void reads(ObjectType type, Handle handle);
    void writes(ObjectType type, Handle handle);
    void destroys(ObjectType type, Handle handle);
    Object* created(ObjectType type, Handle handle);
    void creates_with_cache(ObjectType type, Handle cache);
    void merges_into(ObjectType type, Handle cache);
    void keeps_alive(ObjectType type, Handle swapchain);

    Device& device() const { return check.device(); }

    // Null for a null, unknown or muted handle.
    template <typename T>
    T* find(Handle handle) {
        return static_cast<T*>(find(T::kType, handle));
    }

    // Runs `work` on the object with the device locked, unless it is unknown or ordering is no longer tracked.
    template <typename T, typename Work>
    void with_locked(Handle handle, Work work) {
        const Locked locked(device().lock);
        T* object = device().unordered ? nullptr : device().objects.pin<T>(handle);
        if (object != nullptr) work(*object);
    }

    Scope& scope_for(ObjectType type) const {
        return is_instance_level(type) ? *check.scope.instance_scope : check.scope;
    }

  private:
    // First, so that it covers the other members too.
    tsan::InLayer in_layer_;

  public:
    rules::Check check;
    rules::Claims claims{check};
    Handle subject;                // the command's first parameter
    bool blocks = false;           // it has told the watchdog that it may
    bool slows_recording = false;  // it counts in Scope::names_being_set

  private:
    class InDriver {
      public:
        explicit InDriver(Call& call) : call_(call) {
            if (!tsan::active()) return;
            tsan::leave_layer();
            call_.claims.announce();
        }
        InDriver(const InDriver&) = delete;
        InDriver& operator=(const InDriver&) = delete;
        ~InDriver() {
            if (!tsan::active()) return;
            call_.claims.announce(rules::Claims::Moment::AfterDriver);
            tsan::enter_layer();
        }

      private:
        Call& call_;
    };

    Call(Scope& scope, Handle dispatchable, Command command, uintptr_t site) noexcept;
    Object* find(ObjectType type, Handle handle) const {
        return handle ? scope_for(type).objects.find(type, handle) : nullptr;
    }
    void lose_device();
    void publish_after_failure() noexcept;
};

}  // namespace fencepost::hooks
