#pragma once

#include "objects/epoch.h"
#include "objects/pool.h"
#include "threads/thread.h"

namespace fencepost {

struct Device;
struct DescriptorSet;
class Recording;

struct CommandPool : Pool {
    static constexpr ObjectType kType = ObjectType::CommandPool;
    void recycle() override {
        Pool::recycle();
        recorder = 0;
    }

    uint32_t family = 0;

    // For `ownership = strict`: who has recorded from it since it was last reset.
    Relaxed<ThreadId> recorder;
    Published<CallSite> recorder_call;
};

// The plain members belong to the thread that has claimed the pool.
struct CommandBuffer : Object {
    static constexpr ObjectType kType = ObjectType::CommandBuffer;
    void recycle() override {
        open = nullptr;
        epoch = Epoch::kNever;
        opened_by = 0;
        damaged = false;
        was_begun = false;
    }

    Device* device = nullptr;
    CommandPool* pool = nullptr;
    Recording* open = nullptr;        // null unless it is being recorded
    uint64_t epoch = Epoch::kNever;   // recording is on the fast path while the device's epoch is this
    uint64_t logged_epoch = 0;        // of the log's last ContextOp
    Relaxed<uintptr_t> located_from;  // commands that return into this range leave the fast path to be located
    Relaxed<uintptr_t> located_size;
    ThreadId logged_thread = 0;
    bool is_primary = true;
    Relaxed<bool> was_begun;
    DescriptorSet* last_set = nullptr;  // often bound again, with other offsets

    std::atomic<Recording*> recording{nullptr};
    Relaxed<ThreadId> opened_by;
    Relaxed<bool> damaged;  // a race made the layer miss a command, so the recording is not judged
};

}  // namespace fencepost
