#include "hooks/recorder.h"

#include "rules/thread_race.h"

namespace fencepost::hooks {
namespace {

void announce(const rules::Claims& claims) {
    if (!tsan::active()) return;
    const tsan::InDriver outside_the_layer;
    claims.announce();
}

}  // namespace

// For a thread that turns to another command buffer, for commands that must be located, and for pools that have no
// resident.
Recorder::State Recorder::enter(VkCommandBuffer handle, CallSite call) noexcept {
    Thread* thread = Thread::existing();
    CommandBuffer* buffer = thread != nullptr ? thread->last_command_buffer.get() : nullptr;
    if (buffer == nullptr || buffer->handle.load(std::memory_order_relaxed) != Handle(handle).value) {
        auto& device = static_cast<Device&>(*scope_of(handle));
        thread = Thread::current();
        buffer = thread != nullptr && !device.failed ? device.objects.find<CommandBuffer>(handle) : nullptr;
        if (buffer == nullptr) return enter_with_care(device, handle, call);
        thread->last_command_buffer = buffer;
    }
    if (must_be_located(*buffer, call.address())) {
        try {
            call = thread->call_sites.locate_recorded(call, buffer->device->stack_context());
        } catch (...) {
            fail(*buffer->device);
            return enter_with_care(*buffer->device, handle, call);
        }
        if (thread->call_sites.has_just_run_out()) choose_calls_to_locate(*thread, *buffer);
    }
    if (enter_as_resident(*thread, *buffer, call))
        return {call, thread, buffer->device, buffer, buffer->open, nullptr, false};
    Usage& pool = buffer->pool->usage;
    thread->enter(call);
    Thread* nobody = nullptr;
    if (pool.writer.compare_exchange_strong(nobody, thread)) {
        if (pool.trusted == thread->id && pool.resident.load() == nullptr && can_append(*thread, *buffer)) {
            take_up_residence(*thread, pool);
            return {call, thread, buffer->device, buffer, buffer->open, &pool, false};
        }
        pool.writer.store(nullptr, std::memory_order_release);
    }
    thread->calls.add(-1);
    return enter_with_care(*buffer->device, handle, call);
}

Recorder::State Recorder::enter_with_care(Device& device, VkCommandBuffer handle, CallSite call) noexcept {
    if (tsan::active()) tsan::enter_layer();
    Thread& thread = thread_in(device);
    thread.enter(call);
    State state{.call = call, .thread = &thread, .device = &device, .careful = true};
    state.buffer = device.failed ? nullptr : device.objects.find<CommandBuffer>(handle);
    if (state.buffer == nullptr) return state;
    thread.last_command_buffer = state.buffer;
    thread.drives_devices = thread.drives_devices | device.bit;
    try {
        rules::Check check(device, thread, call);
        rules::Claims claims(check);
        CommandPool& pool = *state.buffer->pool;
        const bool is_reentry = claims.has(pool.usage);
        if (!claims.write(pool)) {
            state.buffer->damaged = true;
            return state;
        }
        rules::check_pool_owner(check, pool);
        prepare_log(state);
        if (state.careful) claims.read(*state.buffer);
        announce(claims);
        check.publish();
        claims.hand_over(pool.usage);
        if (!is_reentry) state.claim = &pool.usage;
    } catch (...) {
        state.log = nullptr;
        fail(device);
    }
    return state;
}

void Recorder::record_unknown(VkCommandBuffer handle, bool may_bind) noexcept {
    Recorder recorder(enter(handle, {}));
    try {
        if (recorder.state_.log != nullptr) recorder.runs_unknown_command(may_bind);
    } catch (...) {
        fail(recorder.device());
    }
    if (recorder.state_.careful && tsan::active()) tsan::leave_layer();
}

void Recorder::prepare_log(State& state) {
    Device& device = *state.device;
    CommandBuffer& buffer = *state.buffer;
    const uint64_t epoch = device.epoch.observe();
    state.careful = needs_care(device);
    state.log = buffer.open;
    if (state.log == nullptr) return;
    buffer.epoch = state.careful ? Epoch::kNever : epoch;
    const ThreadId thread = state.thread->id;
    if (buffer.logged_epoch == epoch && buffer.logged_thread == thread) return;
    buffer.opened_by = thread;
    choose_calls_to_locate(*state.thread, buffer);
    log_context(buffer, epoch, *state.thread);
}

void Recorder::read_with_care(State state, ObjectType type, Handle handle) {
    Object* object = state.device->objects.find(type, handle);
    if (object == nullptr) return;
    rules::Check check(*state.device, *state.thread, state.call);
    rules::Claims claims(check);
    claims.read(*object);
    announce(claims);
}

}  // namespace fencepost::hooks
