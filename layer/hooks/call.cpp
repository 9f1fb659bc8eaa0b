#include "hooks/call.h"

#include "engine/destruction.h"
#include "engine/progress.h"
#include "objects/pipeline.h"
#include "report/reporter.h"
#include "rules/hang.h"

namespace fencepost::hooks {

Call::Call(const void* dispatchable, Command command, void* return_address) noexcept
    : Call(*scope_of(dispatchable), dispatchable, command, reinterpret_cast<uintptr_t>(return_address)) {}

Call::Call(Scope& scope, Handle dispatchable, Command command, uintptr_t site) noexcept
    : check(scope, thread_in(scope), {command, site}), subject(dispatchable) {
    Thread& thread = check.thread;
    const Nanoseconds now = coarse_now();
    // A scope that has failed may have a stand-in for the thread, which others share.
    if (!scope.failed) {
        thread.call_sites.earn_until(now);
        try {
            check.call = thread.call_sites.locate(check.call, scope.stack_context());
        } catch (...) {
            fail(scope);
        }
    }
    thread.enter(check.call);
    thread.last_seen = now;
}

Call::~Call() { check.thread.leave(); }

void Call::reads(ObjectType type, Handle handle) {
    if (Object* object = find(type, handle)) claims.read(*object);
}

void Call::writes(ObjectType type, Handle handle) {
    Object* object = find(type, handle);
    // Surfaces and displays come from commands that the layer does not hook, so it meets them here.
    if (object == nullptr && handle && is_instance_level(type))
        object = scope_for(type).objects.find_or_add(type, handle);
    if (object == nullptr) return;
    if (type == CommandBuffer::kType) claims.write(*static_cast<CommandBuffer*>(object)->pool);
    if (type == Queue::kType && static_cast<Queue*>(object)->internally_synchronized) return claims.read(*object);
    claims.write(*object);
}

void Call::destroys(ObjectType type, Handle handle) {
    if (Object* object = find(type, handle)) {
        engine::destroy_object(check, claims, *object);
        object->usage.wait_for_probe();
    } else if (handle) {
        scope_for(type).objects.remove_if_muted(type, handle);
    }
}

Object* Call::created(ObjectType type, Handle handle) {
    if (!handle) return nullptr;
    Scope& scope = scope_for(type);
    const uint64_t submit = scope.is_device ? device().last_submit.load(std::memory_order_relaxed) : 0;
    Object* object = scope.objects.add(type, handle, scope.epoch.current(), submit);
    if (object != nullptr) object->traits = {check.call};
    return object;
}

void Call::creates_with_cache(ObjectType type, Handle cache) {
    const auto* known = find<PipelineCache>(cache);
    const bool exclusive =
        known != nullptr && (known->flags & VK_PIPELINE_CACHE_CREATE_EXTERNALLY_SYNCHRONIZED_BIT) != 0;
    exclusive ? writes(type, cache) : reads(type, cache);
}

void Call::merges_into(ObjectType type, Handle cache) {
    const auto* known = find<PipelineCache>(cache);
    const bool shared = known != nullptr && (known->flags & newer::kCacheInternallySynchronizedMerge) != 0;
    shared ? reads(type, cache) : writes(type, cache);
}

void Call::keeps_alive(ObjectType, Handle swapchain) {
    if (auto* known = find<Swapchain>(swapchain)) claims.read({*known, known->existence});
}

// What was found before the exception still holds.
void Call::publish_after_failure() noexcept try {
    std::vector<Finding> findings = check.take_findings();
    std::erase_if(findings, [](const Finding& each) { return each.message.empty(); });
    report::publish(findings, check.scope.instance);
} catch (...) {
    return;  // the failure has been reported
}

void Call::lose_device() {
    if (!check.scope.is_device) return;
    const Locked locked(device().lock);
    if (device().unordered) return;
    rules::report_device_loss(check);
    engine::stop_ordering(check);
}

}  // namespace fencepost::hooks
