#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "objects/registry.h"
#include "record/ops.h"

namespace fencepost {

struct Pipeline;
struct Resource;

// A recorded command, and how far into its recording it lies.
struct Place {
    const Op* op = nullptr;
    Tick position = 0;
};

// One use of part of a buffer or image.
struct Access {
    bool reads() const {
        return kind == AccessKind::Read || kind == AccessKind::ReadWrite || kind == AccessKind::Atomic;
    }
    bool transfers() const { return kind == AccessKind::Release || kind == AccessKind::Acquire; }
    const Handover& handover() const { return place.op->as<TransferOp>().handover; }
    bool writes() const { return transfers() ? handover().changes_layout() : kind != AccessKind::Read; }

    Ref<Resource> resource;
    Region region;
    Place place;
    AccessKind kind{};
    Grade grade{};
};

// The objects that a recording depends on, worked out the first time that a rule needs them.
struct Dependencies {
    struct Named {
        Ref<> object;
        Place place;
        uint32_t set_version = 0;
    };
    struct SetUse {
        Ref<DescriptorSet> set;
        Ref<Pipeline> pipeline;
        uint32_t slot = 0;
        Place place;
    };
    // An object that was already gone when the list was made.
    struct Lost {
        Place place;
        std::optional<Grave> grave;
    };

    bool known = false;
    bool has_set_uses = false;
    std::vector<Named> named;
    std::vector<SetUse> set_uses;
    std::optional<Lost> lost;
};

// What a recording reads and writes, in order. Draws are the costly part, and are left out until they matter.
struct Accesses {
    enum class Depth : uint8_t { None, WithoutDraws, AllWrites, Full };

    Depth depth = Depth::None;
    std::vector<Access> all;
    std::vector<uint32_t> writes;  // indices into `all`

    bool knows_drawn = false;
    std::vector<Ref<Resource>> drawn;
};

// The commands of one command buffer from begin to end. It is open to one thread at a time, then sealed. Submitted work
// holds it; a buffer that is reset while it is held gets another, so the rules never see one change.
class Recording {
  public:
    // Fails if it is held. On success the log is empty, and belongs to the caller.
    bool try_clear();
    void seal();

    // Changes whenever it is cleared.
    uint32_t version() const { return static_cast<uint32_t>(state_.load(std::memory_order_acquire) >> 32); }

    // 0 unless it is sealed.
    uint32_t sealed_version() const {
        const uint64_t state = state_.load(std::memory_order_acquire);
        return (state & kSealed) != 0 ? static_cast<uint32_t>(state >> 32) : 0;
    }
    uint32_t holds() const { return state_.load(std::memory_order_acquire) & (kSealed - 1); }

    // These two need the device lock.
    bool try_hold(uint32_t version);
    void release() { state_.store(state_.load(std::memory_order_relaxed) - 1, std::memory_order_release); }

    // The caller fills in the op. `extra` bytes follow it.
    template <typename T>
    [[gnu::always_inline]] T* append(size_t extra = 0) {
        const size_t size = (sizeof(T) + extra + 7) & ~size_t{7};
        if (size > static_cast<size_t>(limit_ - end_)) [[unlikely]] {
            grow(size);
        }

        __builtin_prefetch(end_ + 512, 1);
        T* op = reinterpret_cast<T*>(end_);
        end_ += size;
        op->size = static_cast<uint16_t>(size);
        return op;
    }

    // Puts an op on the list that skips graphics binds and draws, which are nearly all of most recordings.
    void index(const Op& op) { index_.push_back(offset_of(op)); }

    // Lists a graphics bind if it is the first of its object. Without a branch, since that is hard to predict.
    void note_bind(const Op& op, bool is_first) {
        first_binds_[first_bind_count_] = static_cast<uint32_t>(offset_of(op) / alignof(Op));
        first_bind_count_ += is_first ? 1 : 0;
    }

    bool has_binds() const { return first_bind_count_ > 0; }
    size_t size() const { return end_ - bytes_.get(); }
    size_t offset_of(const Op& op) const { return reinterpret_cast<const std::byte*>(&op) - bytes_.get(); }
    const Op& op_at(size_t offset) const { return *reinterpret_cast<const Op*>(bytes_.get() + offset); }
    const std::vector<size_t>& indexed_offsets() const { return index_; }

    // Each visits ops with their places, which count the ticks of executed secondaries.
    template <typename Visit>
    void for_each_op(Visit visit) const {
        Tick shift = 1;
        for (size_t offset = 0, end = size(); offset < end; offset += op_at(offset).size)
            visit_op(offset, shift, visit);
    }
    template <typename Visit>
    void for_each_indexed_op(Visit visit) const {
        Tick shift = 1;
        prefetch_ops();
        for (const size_t offset : index_) visit_op(offset, shift, visit);
    }

    // The indexed ops and the first binds, which between them name every object.
    template <typename Visit>
    void for_each_naming_op(Visit visit) const {
        Tick shift = 1;
        auto indexed = index_.begin();
        prefetch_ops();
        for_each_first_bind([&](const Op& bind) {
            for (; indexed != index_.end() && *indexed < offset_of(bind); ++indexed) visit_op(*indexed, shift, visit);
            visit_op(offset_of(bind), shift, visit);
        });
        for (; indexed != index_.end(); ++indexed) visit_op(*indexed, shift, visit);
    }

    // At least one graphics bind or push of each object, and far fewer than there are.
    template <typename Visit>
    void for_each_first_bind(Visit visit) const {
        for (size_t i = 0; i < std::min(first_bind_count_, kPrefetched); ++i)
            __builtin_prefetch(bytes_.get() + first_binds_[i] * alignof(Op));
        for (size_t i = 0; i < first_bind_count_; ++i) visit(op_at(first_binds_[i] * alignof(Op)));
    }

    // Set while recording.
    struct Facts {
        Ref<> command_buffer;
        uint64_t valid_at_epoch = 0;
        uint64_t bind_seed = 0;  // for Thread::recent_binds
        ThreadId last_thread = 0;
        Tick secondary_ticks = 0;
        Tick span = 0;  // up to the end of the last command that does work; set by `seal`
        bool one_time = false;
        bool simultaneous = false;
        bool has_ordering_ops = false;  // events or queries
        bool has_accesses = false;
        bool has_transfers = false;
        bool has_pushes = false;
        bool pushes_writable = false;
        bool binds_writable = false;  // a set with a storage descriptor
        bool has_writes = false;      // leaving draws aside
        std::vector<size_t> secondaries;
    } facts;

    Relaxed<const Recording*> last_primary;
    Relaxed<CallSite> changed_by;  // the call that last reset it or took it for another primary
    Relaxed<ThreadId> changed_by_thread;

    // Guarded by the device lock while it is held.
    uint64_t runs = 0;
    Point last_run;
    CallSite last_submit;
    ThreadId last_submitter = 0;
    bool abandoned = false;  // its buffer has moved on
    Dependencies dependencies;
    Accesses accesses;

  private:
    static constexpr uint64_t kSealed = uint64_t{1} << 31;

    static constexpr size_t kPrefetched = 32;

    void grow(size_t more);

    // Another core wrote them, and far apart.
    void prefetch_ops() const {
        for (size_t i = 0; i < std::min(index_.size(), kPrefetched); ++i) __builtin_prefetch(bytes_.get() + index_[i]);
    }

    template <typename Visit>
    void visit_op(size_t offset, Tick& shift, Visit& visit) const {
        const Op& op = op_at(offset);
        visit(op, Place{&op, offset + shift});
        if (op.kind == OpKind::Execute) shift += op.as<ExecuteOp>().span;
    }

    std::byte* end_ = nullptr;
    std::byte* limit_ = nullptr;
    std::unique_ptr<std::byte[]> bytes_;
    std::unique_ptr<uint32_t[]> first_binds_;  // with room for as many ops as fit in `bytes_`
    size_t first_bind_count_ = 0;
    std::vector<size_t> index_;
    std::atomic<uint64_t> state_{0};  // version << 32 | sealed | holds
};

// Owns a device's recordings. They are reused but not freed, so a primary's pointer to a secondary stays safe.
class RecordingStore {
  public:
    Recording* take();

    // Ends a hold. Needs the device lock.
    void release(Recording& recording);

  private:
    Lock lock_;
    std::vector<std::unique_ptr<Recording>> all_;
    std::vector<Recording*> spare_;
};

}  // namespace fencepost
