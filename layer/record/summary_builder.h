#pragma once

#include "platform/compiler.h"
#include "record/replay.h"

namespace fencepost {

// Whether draws may leave out their reads of a buffer or view, or of all that a set holds.
bool is_quiet(const Catalog& catalog, Object& object, Layout layout, uint32_t family);

// Fills a summary for the parts of the replay, and resolves the handles that they meet.
class SummaryBuilder {
  public:
    using Name = Summary::Scratch::Name;
    static constexpr uint32_t kNoUse = ~0U;

    SummaryBuilder(const Catalog& its_catalog, const Recording& its_recording, Summary& its_summary, Detail its_detail);

    // Null if the object is unknown, or was gone before the replay.
    Object* find(ObjectType type, Handle handle);
    // Finds an object, and lists it as used by the current op.
    Object* name(ObjectType type, Handle handle);
    // The same for a bind, which mostly repeats an earlier one.
    Name bind(const Op& bind_op) {
        const Name* known = slot_of(bind_op.type, bind_op.handle);
        return known->handle != 0 ? *known : first_bind(bind_op);
    }
    Object* object_of(const Name& bound) const {
        return bound.use != kNoUse ? summary.uses[bound.use].object.object : nullptr;
    }
    void note_lost(const Ref<>& object);
    FENCEPOST_ALWAYS_INLINE Use& add_use(const Ref<>& object, Via via) {
        return append(summary.uses, [&] { return Use{.object = object, .op = op, .position = position, .via = via}; });
    }

    Step& add_step(Step::Kind kind, size_t first = 0, size_t count = 0) {
        return append(summary.steps, [&] {
            return Step{op, position, static_cast<uint32_t>(first), static_cast<uint32_t>(count), kind};
        });
    }
    // Adds the last element of a list to the step of the elements before it.
    void extend_step(Step::Kind kind, size_t list_size) {
        if (!summary.steps.empty() && summary.steps.back().kind == kind) {
            ++summary.steps.back().count;
        } else {
            add_step(kind, list_size - 1, 1);
        }
    }
    // Gives an access of the current op for the caller to fill in. The region must not be empty.
    FENCEPOST_ALWAYS_INLINE Access& add_access(Resource& resource, const Region& region, AccessType type, Grade grade) {
        if (resource.sparse) grade.lower_to(Certainty::Possible, Doubt::SparseResource);
        if (is_write(type)) note_written(resource);
        summary.reads_buffers |= !is_write(type) && resource.type == Buffer::kType;
        extend_step(Step::Kind::Accesses, summary.accesses.size() + 1);
        return append(summary.accesses,
                      [&] { return Access{region, &resource, op->call, position, kAnyLayout, type, grade}; });
    }
    void note_written(Resource& resource) {
        if (summary.written.empty() || summary.written.back().object != &resource)
            summary.written.emplace_back(&resource);
    }
    // The buffer at an address, or null. `via` says whether it is the only one.
    Buffer* buffer_at(uint64_t address, Via& via);

    using Addressed = Summary::Scratch::Addressed;
    Addressed* recent_buffer_at(uint64_t address) {
        for (Addressed& each : summary.scratch.addressed) {
            if (address - each.addresses.begin < each.addresses.end - each.addresses.begin) return &each;
        }
        return nullptr;
    }

    // Lets a recent read by the same call take in the bytes that follow it, as draws go through an array.
    bool lengthen_read(const Resource& buffer, ByteRange bytes, AccessType type, Grade grade);
    // No read so far may be lengthened, since something that matters to it comes in between.
    void close_reads() { first_open_read_ = summary.accesses.size(); }

    // Between two dependencies, one read stands for all that are like it.
    void end_segment() {
        ++segment;
        close_reads();
    }
    bool is_new_in_segment(uint64_t hash) { return is_new(mix(hash, segment)); }
    bool is_new(uint64_t hash) {
        if (filter_size_ == 0) [[unlikely]] {
            start_filter();
        }
        return std::exchange(filter_[hash >> 40 & (filter_size_ - 1)], hash) != hash;
    }

    const Catalog& catalog;
    const Recording& recording;
    Summary& summary;
    const Detail detail;
    const Op* op = nullptr;
    Tick position = 0;
    uint64_t epoch = 0;
    uint64_t segment = 1;

  private:
    Name* slot_of(ObjectType type, Handle handle) const {
        for (size_t slot = scramble(handle.value) >> name_shift_;; slot = (slot + 1) & (~size_t{0} >> name_shift_)) {
            Name& name = names_[slot];
            if (name.handle == 0 || (name.handle == handle.value && name.type == type)) return &name;
        }
    }
    Name first_bind(const Op& bind_op);
    void remember(const Name& name);
    void resize_names(size_t size);
    void start_filter();

    Name* names_ = nullptr;  // open addressing, at most half full
    int name_shift_ = 0;
    size_t name_count_ = 0;
    size_t addresses_looked_up_ = 0;
    size_t first_open_read_ = 0;
    size_t filter_size_ = 0;
    std::array<uint64_t, 2048> filter_;  // forgets, so it can only thin out repeats
};

}  // namespace fencepost
