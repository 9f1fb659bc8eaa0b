#pragma once

#include <memory>
#include <vector>

#include "objects/command_buffer.h"
#include "platform/compiler.h"
#include "record/summary.h"

namespace fencepost {

struct CompleteSummary;

// The commands of one command buffer from begin to end. It is open to one thread at a time, then summarized and sealed.
// Submitted work retains it; a buffer that is reset meanwhile gets another, so the rules never see one change.
class Recording {
  public:
    // Fails if it is retained. On success the log is empty, and belongs to the caller.
    bool try_clear();
    // Gives back the memory of an empty one, if that is much.
    void trim();
    void seal() { state_.store(state_.load(std::memory_order_relaxed) | kSealed, std::memory_order_release); }

    // Changes whenever it is cleared; 0 unless it is sealed.
    uint32_t sealed_version() const {
        const uint64_t state = state_.load(std::memory_order_acquire);
        return (state & kSealed) != 0 ? static_cast<uint32_t>(state >> 32) : 0;
    }
    const BoundBy::RecordingState& state() const { return state_; }
    uint32_t retainers() const { return state_.load(std::memory_order_acquire) & (kSealed - 1); }
    // These two need the device lock.
    bool try_retain(uint32_t version);
    void release() { state_.store(state_.load(std::memory_order_relaxed) - 1, std::memory_order_release); }

    // The caller fills in the op. `extra` bytes follow it.
    template <typename T>
    FENCEPOST_ALWAYS_INLINE T* append(size_t extra = 0) {
        const size_t size = (sizeof(T) + extra + 7) & ~size_t{7};
        if (size > static_cast<size_t>(limit_ - end_)) [[unlikely]] {
            grow(size);
        }
        FENCEPOST_PREFETCH_TO_WRITE(end_ + 512);
        T* op = reinterpret_cast<T*>(end_);
        end_ += size;
        op->size = static_cast<uint16_t>(size);
        return op;
    }

    size_t size() const { return end_ - bytes_.get(); }
    size_t offset_of(const Op& op) const { return reinterpret_cast<const std::byte*>(&op) - bytes_.get(); }
    const Op& op_at(size_t offset) const { return *reinterpret_cast<const Op*>(bytes_.get() + offset); }

    // Set while recording.
    struct Facts {
        Ref<> command_buffer;
        Tick span = 0;  // as in its summary, which a submit may be making again
        uint32_t family = 0;
        bool is_primary = false;
        bool one_time = false;
        bool simultaneous = false;
        bool has_secondaries = false;
    } facts;

    Published<const Recording*> last_primary;
    Published<CallSite> changed_by;  // the call that last reset it or took it for another primary
    Relaxed<ThreadId> changed_by_thread;

    // Guarded by the device lock while it is retained.
    uint64_t runs = 0;
    Point last_run;
    uint64_t last_submit_number = 0;
    CallSite last_submit;
    ThreadId last_submitter = 0;
    bool abandoned = false;  // its buffer has moved on
    bool has_ever_deferred = false;
    uint64_t valid_as_of = 0;  // counts of the change log: all that it names was there...
    uint64_t quiet_as_of = 0;  // ...and all that it defers was quiet
    Summary summary;
    std::shared_ptr<CompleteSummary> complete;  // made on first need

  private:
    static constexpr uint64_t kSealed = uint64_t{1} << 31;

    void grow(size_t more);

    std::byte* end_ = nullptr;
    std::byte* limit_ = nullptr;
    std::unique_ptr<std::byte[]> bytes_;
    uint32_t small_uses_ = 0;         // in a row, of far less than its capacity
    std::atomic<uint64_t> state_{0};  // version << 32 | sealed | retainers
};

// Says which thread records the ops that follow, and which objects their handles name.
inline void log_context(CommandBuffer& buffer, uint64_t epoch, const Thread& thread) {
    auto& op = *buffer.open->append<ContextOp>();
    op.kind = OpKind::Context;
    op.type = ObjectType::None;
    op.epoch = buffer.logged_epoch = epoch;
    op.thread = buffer.logged_thread = thread.id;
}

// Owns a device's recordings. They are reused but not freed, so a primary's pointer to a secondary stays safe.
class RecordingStore {
  public:
    Recording* take();
    // Undoes a try_retain. Needs the device lock.
    void release(Recording& recording);

  private:
    Lock lock_;
    std::vector<std::unique_ptr<Recording>> all_;
    std::vector<Recording*> spare_;
};

}  // namespace fencepost
