#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "objects/bound_by.h"
#include "objects/pool.h"
#include "objects/resources.h"

namespace fencepost {

// What one descriptor holds.
struct Descriptor {
    Ref<> target;  // a buffer, a view or an acceleration structure
    Ref<> sampler;
    ByteRange bytes;  // of a buffer
    Layout layout = kAnyLayout;
    VkDescriptorType type{};
};

// A descriptor in a set. Legal programs update some while other threads record or submit. All zero is an empty one.
class StoredDescriptor {
  public:
    void set(const Descriptor& descriptor) {
        target_ = descriptor.target;
        sampler_ = descriptor.sampler;
        begin_ = descriptor.bytes.begin;
        end_ = descriptor.bytes.end;
        layout_ = descriptor.layout;
        type_ = descriptor.type;
        last_use_ = 0;
    }
    Ref<> target() const { return target_.get(); }
    Descriptor get() const { return {target_.get(), sampler_.get(), {begin_, end_}, layout_, type_}; }

    // Of a table's entry: the last command known to use it.
    Point last_use() const {
        return {static_cast<uint32_t>(last_use_ >> kTickBits), last_use_ & ((Tick{1} << kTickBits) - 1)};
    }
    void set_last_use(Point use) { last_use_ = uint64_t{use.lane} << kTickBits | use.tick; }

  private:
    static constexpr int kTickBits = 54;

    Relaxed<uint64_t> last_use_;
    SharedRef target_;
    SharedRef sampler_;
    Relaxed<uint64_t> begin_;
    Relaxed<uint64_t> end_;
    Relaxed<Layout> layout_;
    Relaxed<VkDescriptorType> type_;
};

struct Binding {
    bool operator==(const Binding&) const = default;
    bool dynamic() const {
        return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
    }
    // Only the entries of a *table* that a shader is known to reach count, and they are read at the submit.
    bool is_table() const { return updatable_in_use || partially_bound || count > kLongestPlainArray; }
    // An inline block's count is of bytes, which hold no handles.
    uint32_t descriptors() const { return type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK ? 0 : count; }

    static constexpr uint32_t kLongestPlainArray = 64;

    uint32_t number = 0;
    VkDescriptorType type{};
    uint32_t count = 0;
    bool updatable_in_use = false;  // UPDATE_AFTER_BIND or UPDATE_UNUSED_WHILE_PENDING
    bool partially_bound = false;
    bool variable_count = false;
    bool immutable_samplers = false;
    uint32_t first_descriptor = 0;
    uint32_t first_dynamic_offset = 0;
};

// The type of the object in Descriptor::target, or None.
ObjectType target_type_of(VkDescriptorType type);
bool is_writable(VkDescriptorType type);

struct Bindings {
    // Null if the layout has no such binding.
    const Binding* find(uint32_t number) const;

    std::vector<Binding> all;  // by number
    uint32_t descriptors = 0;
    uint32_t dynamic_offsets = 0;
    bool any_updatable_in_use = false;
    bool any_table = false;
};

// Keeps one copy of each distinct layout for the life of the device, so that sets and recordings can simply point to
// it.
class BindingsStore {
  public:
    const Bindings* intern(std::vector<Binding> bindings);

  private:
    Lock lock_;
    std::unordered_multimap<uint64_t, Bindings> by_hash_;
};

struct SetLayout : Object {
    static constexpr ObjectType kType = ObjectType::DescriptorSetLayout;

    struct ImmutableSampler {
        uint32_t descriptor = 0;
        Ref<> sampler;
    };

    const Bindings* bindings = nullptr;
    bool is_pushed = false;
    std::vector<ImmutableSampler> immutable_samplers;
};

struct PipelineLayout : Object {
    static constexpr ObjectType kType = ObjectType::PipelineLayout;

    // Of the set whose descriptors are pushed, if it has one.
    const Bindings* pushed = nullptr;
    std::vector<SetLayout::ImmutableSampler> immutable_samplers;
};

struct DescriptorPool : Pool {
    static constexpr ObjectType kType = ObjectType::DescriptorPool;

    bool host_only = false;
};

struct DescriptorSet : Object {
    static constexpr ObjectType kType = ObjectType::DescriptorSet;
    static constexpr uint32_t kMostParts = 32;

    ~DescriptorSet() override;

    void recycle() override {
        bound_by.clear();
        quiet_key = 0;
    }
    // `variable_count` is that of the last binding, if its count is variable.
    void lay_out(const SetLayout* set_layout, const DescriptorPool& pool, uint32_t variable_count);
    // Stands for one descriptor that threads may update while others update its neighbours.
    Usage& usage_of_part(uint32_t element) { return parts[element % part_count]; }

    // Null, or empty, beyond the end of the set.
    StoredDescriptor* stored_at(uint32_t index) const {
        const Block* block = block_.load(std::memory_order_acquire);
        return block != nullptr && index < block->capacity ? &block->descriptors()[index] : nullptr;
    }
    Descriptor at(uint32_t index) const {
        const StoredDescriptor* stored = stored_at(index);
        return stored != nullptr ? stored->get() : Descriptor{};
    }
    void write(uint32_t index, const Descriptor& descriptor);

    Published<const Bindings*> bindings;  // null if the layout is unknown
    bool host_only = false;
    uint32_t dynamic_offsets = 0;
    std::atomic<uint32_t> version{0};  // counts the updates that invalidate recordings
    Relaxed<uint64_t> quiet_key;       // lets a replay reuse the last one's finding that all it holds is quiet
    BoundBy bound_by;
    Published<CallSite> updated_by;
    Relaxed<ThreadId> updated_by_thread;
    std::unique_ptr<Usage[]> parts;
    uint32_t part_count = 0;

  private:
    // An outgrown block is kept, since a thread that races the set's reuse may still read it.
    struct Block {
        StoredDescriptor* descriptors() const {
            return reinterpret_cast<StoredDescriptor*>(const_cast<Block*>(this) + 1);
        }

        Block* outgrown;
        uint32_t capacity;
        std::atomic<uint32_t> written;  // none from here on has been
    };

    std::atomic<Block*> block_{nullptr};
};

struct UpdateTemplate : Object {
    static constexpr ObjectType kType = ObjectType::DescriptorUpdateTemplate;

    std::vector<VkDescriptorUpdateTemplateEntry> entries;
    BindPoint bind_point{};
};

}  // namespace fencepost
