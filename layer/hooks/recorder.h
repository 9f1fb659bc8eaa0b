#pragma once

#include "hooks/scopes.h"
#include "platform/compiler.h"
#include "rules/claims.h"

namespace fencepost::hooks {

// One recorded command, from entry to return.
class Recorder {
  public:
    // The whole of a recording hook. This is the hot path: it takes no lock and makes no atomic step, writes only to
    // the calling thread's own record and to the end of the log, and reads one word of the device's.
    template <Command kCommand, typename Function, typename Handler, typename... Arguments>
    FENCEPOST_ALWAYS_INLINE static auto run(void* return_address, Handler handler, VkCommandBuffer handle,
                                            Arguments... arguments) {
        const CallSite call(kCommand, reinterpret_cast<uintptr_t>(return_address));
        Thread* thread = Thread::existing();
        CommandBuffer* buffer = thread != nullptr ? thread->last_command_buffer.get() : nullptr;
        if (buffer != nullptr && buffer->handle.load(std::memory_order_relaxed) == Handle(handle).value &&
            !must_be_located(*buffer, reinterpret_cast<uintptr_t>(return_address)) &&
            enter_as_resident(*thread, *buffer, call)) [[likely]] {
            Recorder recorder({call, thread, buffer->device, buffer, buffer->open, nullptr, false});
            return recorder.finish<kCommand, Function>(handler, handle, arguments...);
        }
        return run_slowly<kCommand, Function>(call, handler, handle, arguments...);
    }

    // For a command that the layer has no hook for. The caller forwards it.
    static void record_unknown(VkCommandBuffer handle, bool may_bind) noexcept;

    // Lets the thread that has claimed a pool record from it on the hot path, until the pool is next claimed.
    static void take_up_residence(Thread& thread, Usage& pool) {
        if (pool.trusted == thread.id && !pool.had_eviction) pool.resident.store(&thread, std::memory_order_release);
    }

    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;

    FENCEPOST_ALWAYS_INLINE ~Recorder() {
        if (state_.claim != nullptr) state_.claim->writer.store(nullptr, std::memory_order_release);
        state_.thread->leave();
    }

    // Adds an op that names `handle`, for the caller to fill in. It is valid until the next is added.
    template <typename T = Op>
    FENCEPOST_ALWAYS_INLINE T& add(OpKind kind, ObjectType type = ObjectType::None, Handle handle = {},
                                   size_t extra = 0) {
        T& op = *state_.log->append<T>(extra);
        op.call = state_.call;
        op.handle = handle;
        op.kind = kind;
        op.type = handle ? type : ObjectType::None;
        op.continues = std::exchange(has_added_, true);

        return op;
    }
    // Shows the use to a thread that names the object meanwhile. Other writers are caught at the submit instead.
    FENCEPOST_ALWAYS_INLINE void reads_by_handle(ObjectType type, Handle handle) {
        state_.thread->publish_read(state_.device->key_of(type, handle));
        if (state_.careful) [[unlikely]] {
            read_with_care(state_, type, handle);
        }
    }

    // For the types that other threads write while recordings exist.
    template <typename T>
    FENCEPOST_ALWAYS_INLINE T* reads(Handle handle, T* guess = nullptr) {
        const bool guessed =
            guess != nullptr && handle && guess->handle.load(std::memory_order_acquire) == handle.value;
        T* object = guessed && !guess->muted ? guess : state_.device->objects.find<T>(handle);
        if (object == nullptr) return nullptr;
        state_.thread->publish_read(state_.device->key_of(T::kType, handle));
        if (state_.careful || !rules::Claims::is_quiet_read(*state_.thread, object->usage)) [[unlikely]] {
            read_with_care(state_, T::kType, handle);
        }
        return object;
    }

    void names(ObjectType type, Handle handle) {
        if (!handle) return;
        reads_by_handle(type, handle);
        add(OpKind::Name, type, handle);
    }

    AccessOp& accesses(ObjectType type, Handle handle, const Region& region, AccessType access, Grade grade = {},
                       Layout layout = kAnyLayout) {
        reads_by_handle(type, handle);
        auto& op = add<AccessOp>(OpKind::Access, type, handle);
        op.region = region;
        op.layout = layout;
        op.access = access;
        op.grade = grade;
        return op;
    }
    void accesses_address(ByteRange addresses, AccessType access, Grade grade = {}) {
        if (addresses.begin != 0)
            accesses(ObjectType::None, {}, {.span = addresses}, access, grade).kind = OpKind::AccessByAddress;
    }

    // These are what the generated hooks say of commands with no handler.
    void may_write(ObjectType type, Handle handle) {
        if (handle) accesses(type, handle, {}, AccessType::UnknownWrite, Grade::excuse());
    }
    void may_write_queries(ObjectType, Handle pool) { uses_queries(pool, 0, 0, QueriesOp::Effect::Unknown); }
    void may_write_unseen() { add_bound(OpKind::UnseenWrites, BindPoint::Other); }
    void runs_generated_commands() { add_bound(OpKind::Generated, BindPoint::Other); }
    void may_run_shaders(BindPoint point, LaunchSize size = LaunchSize::Unknown) {
        add_bound(OpKind::LaunchIndirect, point).slot = static_cast<uint16_t>(size);
    }
    void runs_unknown_command(bool may_bind) { add<UnknownOp>(OpKind::Unknown).may_bind = may_bind; }

    void uses_queries(Handle pool, uint32_t first, uint32_t count, QueriesOp::Effect effect) {
        reads_by_handle(QueryPool::kType, pool);
        auto& op = add<QueriesOp>(OpKind::Queries, QueryPool::kType, pool);
        op.first = first;
        op.count = count;
        op.effect = effect;
    }

    // An op that belongs to a bind point.
    template <typename T = Op>
    FENCEPOST_ALWAYS_INLINE T& add_bound(OpKind kind, BindPoint point, ObjectType type = ObjectType::None,
                                         Handle handle = {}, size_t extra = 0) {
        T& op = add<T>(kind, type, handle, extra);
        op.bind_point = point;
        return op;
    }
    // The next op takes a tick of its own.
    void starts_anew() { has_added_ = false; }

    // Whether commands must stay off the fast path. Ask after observing the epoch.
    static bool needs_care(const Device& device) { return tsan::active() || device.names_being_set > 0; }

    // Decides which of the buffer's commands get their callers looked for.
    static void choose_calls_to_locate(const Thread& thread, CommandBuffer& buffer) {
        const CodeRange range = thread.call_sites.recorded_calls_to_locate(buffer.device->stack_context());
        buffer.located_from = range.begin;
        buffer.located_size = range.size;
    }

    Device& device() const { return *state_.device; }
    CommandBuffer& command_buffer() const { return *state_.buffer; }
    Recording& log() const { return *state_.log; }
    rules::Check check() const { return {*state_.device, *state_.thread, state_.call}; }

  private:
    struct State {
        CallSite call;
        Thread* thread = nullptr;
        Device* device = nullptr;
        CommandBuffer* buffer = nullptr;
        Recording* log = nullptr;  // null if the command is only forwarded
        Usage* claim = nullptr;
        bool careful = false;  // every use needs the full check
    };

    FENCEPOST_ALWAYS_INLINE explicit Recorder(const State& state) : state_(state) {}

    FENCEPOST_ALWAYS_INLINE static bool must_be_located(const CommandBuffer& buffer, uintptr_t return_address) {
        return CodeRange{buffer.located_from, buffer.located_size}.covers(return_address);
    }

    // The log needs no new ContextOp. The epoch of a buffer that is not open never matches.
    FENCEPOST_ALWAYS_INLINE static bool can_append(const Thread& thread, const CommandBuffer& buffer) {
        return buffer.logged_thread == thread.id && buffer.epoch == buffer.device->epoch.current();
    }

    FENCEPOST_ALWAYS_INLINE static bool enter_as_resident(Thread& thread, const CommandBuffer& buffer, CallSite call) {
        const Usage& pool = buffer.pool->usage;
        if (pool.resident.load(std::memory_order_relaxed) != &thread) return false;
        thread.enter_as_resident(call, &pool);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (pool.resident.load(std::memory_order_acquire) == &thread && can_append(thread, buffer)) [[likely]] {
            if (buffer.open == nullptr) FENCEPOST_UNREACHABLE();
            return true;
        }
        thread.leave();
        thread.calls.add(-1);
        return false;
    }

    template <Command kCommand, typename Function, typename Handler, typename... Arguments>
    FENCEPOST_NOINLINE static auto run_slowly(CallSite call, Handler handler, VkCommandBuffer handle,
                                              Arguments... arguments) {
        Recorder recorder(enter(handle, call));
        return recorder.finish<kCommand, Function>(handler, handle, arguments...);
    }

    // Runs the handler, if the command is being logged, and then the next layer. No exception of ours gets out.
    template <Command kCommand, typename Function, typename Handler, typename... Arguments>
    FENCEPOST_ALWAYS_INLINE auto finish(Handler handler, VkCommandBuffer handle, Arguments... arguments) {
        try {
            if (state_.log != nullptr) handler(*this, arguments...);
        } catch (...) {
            fail(*state_.device);
        }
        if (state_.careful && tsan::active()) tsan::leave_layer();
        return next_of<Function>(*state_.device, kCommand)(handle, arguments...);
    }

    static State enter(VkCommandBuffer handle, CallSite call) noexcept;
    static State enter_with_care(Device& device, VkCommandBuffer handle, CallSite call) noexcept;
    static void prepare_log(State& state);
    static void read_with_care(State state, ObjectType type, Handle handle);

    State state_;
    bool has_added_ = false;
};

}  // namespace fencepost::hooks
