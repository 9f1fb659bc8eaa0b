#pragma once

#include <memory>
#include <vector>

#include "api/region.h"
#include "objects/binders.h"
#include "objects/pool.h"

namespace fencepost {

struct Descriptor {
    Relaxed<Handle> resource;  // a buffer, buffer view or image view
    Relaxed<Handle> sampler;
    Relaxed<uint64_t> offset;
    Relaxed<uint64_t> range;
};

struct Binding {
    static constexpr uint32_t kNotKept = ~0U;

    bool kept() const { return first_descriptor != kNotKept; }
    bool dynamic() const {
        return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
    }

    uint32_t number = 0;
    VkDescriptorType type{};
    uint32_t count = 0;
    bool updatable_in_use = false;  // UPDATE_AFTER_BIND or UPDATE_UNUSED_WHILE_PENDING
    bool partially_bound = false;
    bool immutable_samplers = false;

    // Contents are not kept for bindings that shaders may never read as they stand, such as bindless tables.
    uint32_t first_descriptor = kNotKept;
    uint32_t first_dynamic_offset = 0;
    uint32_t first_element = 0;  // counted over the whole set
};

// The type of the handle in Descriptor::resource, or None.
ObjectType resource_type_of(VkDescriptorType type);
bool is_writable(VkDescriptorType type);

struct Bindings {
    explicit Bindings(std::vector<Binding> unordered);

    // Null if the layout has no such binding.
    const Binding* find(uint32_t number) const;

    std::vector<Binding> all;  // by number
    uint32_t kept_descriptors = 0;
    uint32_t dynamic_offsets = 0;
    uint32_t elements = 0;
    bool any_updatable_in_use = false;
    bool any_kept_writable = false;
};

struct SetLayout : Object {
    static constexpr ObjectType kType = ObjectType::DescriptorSetLayout;
    std::shared_ptr<const Bindings> bindings;
};

struct DescriptorPool : Pool {
    static constexpr ObjectType kType = ObjectType::DescriptorPool;
    bool host_only = false;
};

struct DescriptorSet : Object {
    static constexpr ObjectType kType = ObjectType::DescriptorSet;
    static constexpr uint32_t kMostParts = 32;

    void recycle() override {
        bound = false;
        binders.clear();
    }
    void lay_out(const SetLayout* set_layout, const DescriptorPool& pool);

    // Stands for one descriptor that threads may update while others update its neighbours.
    Usage& usage_of_part(uint32_t element) { return parts[element % part_count]; }

    std::shared_ptr<const Bindings> bindings;  // null if the layout is unknown
    bool host_only = false;
    bool writable = false;
    uint32_t dynamic_offsets = 0;
    std::vector<Descriptor> descriptors;
    std::unique_ptr<Usage[]> parts;
    uint32_t part_count = 0;

    std::atomic<uint32_t> version{0};  // counts the updates that invalidate recordings
    Relaxed<bool> bound;               // some recording has bound this version
    Binders binders;
    Relaxed<CallSite> updated_by;
    Relaxed<ThreadId> updated_by_thread;
};

struct UpdateTemplate : Object {
    static constexpr ObjectType kType = ObjectType::DescriptorUpdateTemplate;
    std::vector<VkDescriptorUpdateTemplateEntry> entries;
    BindPoint bind_point{};
};

}  // namespace fencepost
