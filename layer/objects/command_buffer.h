#pragma once

#include "device/scope.h"
#include "objects/pool.h"
#include "record/recording.h"
#include "threads/thread.h"

namespace fencepost {

struct Device;
struct RenderPass;

struct CommandPool : Pool {
    static constexpr ObjectType kType = ObjectType::CommandPool;
    void recycle() override {
        Pool::recycle();
        recorder = 0;
    }

    uint32_t family = 0;

    // For `ownership = strict`: who has recorded from it since it was last reset.
    Relaxed<ThreadId> recorder;
    Relaxed<CallSite> recorder_call;
};

// The plain members belong to the thread that has claimed the pool.
struct CommandBuffer : Object {
    static constexpr ObjectType kType = ObjectType::CommandBuffer;
    void recycle() override {
        open = nullptr;
        epoch = Epoch::kNever;
        opened_by = 0;
        damaged = false;
    }

    Device* device = nullptr;
    CommandPool* pool = nullptr;
    Recording* open = nullptr;       // null unless it is being recorded
    uint64_t epoch = Epoch::kNever;  // recording is on the fast path while the device's epoch is this
    uint64_t logged_epoch = 0;       // of the log's last ContextOp
    ThreadId logged_thread = 0;
    Ref<RenderPass> render_pass;
    DescriptorSet* last_set = nullptr;  // often bound again, with other offsets

    std::atomic<Recording*> recording{nullptr};
    Relaxed<ThreadId> opened_by;
    Relaxed<bool> damaged;  // a race made the layer miss a command, so the recording is not judged
};

// Says which thread records the ops that follow, and which objects their handles name.
inline void log_context(CommandBuffer& buffer, uint64_t epoch, Thread& thread) {
    auto& op = *buffer.open->append<ContextOp>();
    op.kind = OpKind::Context;
    op.type = ObjectType::None;
    op.epoch = buffer.logged_epoch = epoch;
    op.thread = buffer.logged_thread = buffer.open->facts.last_thread = thread.id;
    buffer.open->facts.bind_seed = thread.recent_binds.fresh_seed();
    buffer.open->index(op);
}

}  // namespace fencepost
