#include "objects/registry.h"

#include "objects/command_buffer.h"
#include "objects/descriptors.h"
#include "objects/pipeline.h"
#include "objects/render_pass.h"
#include "objects/resources.h"
#include "objects/sync_objects.h"
#include "platform/tsan.h"

namespace fencepost {
namespace {

// Threads cache pointers to command buffers, so that memory outlives its device and goes to the next one.
struct SpareCommandBuffers {
    Lock lock;
    Object* first = nullptr;
};
constinit SpareCommandBuffers spare_command_buffers;

template <typename... Types>
Object* new_object_of(ObjectType type) {
    Object* object = nullptr;
    ((object = type == Types::kType ? new Types : object), ...);
    return object != nullptr ? object : new Object;
}

Object* new_object(ObjectType type) {
    if (type == ObjectType::CommandBuffer) {
        const Locked locked(spare_command_buffers.lock);
        if (Object* spare = spare_command_buffers.first) {
            spare_command_buffers.first = spare->next_spare;
            return spare;
        }
    }
    Object* object =
        new_object_of<Queue, Fence, Semaphore, Event, Swapchain, QueryPool, CommandPool, CommandBuffer, Memory, Buffer,
                      Image, BufferView, ImageView, SetLayout, DescriptorPool, DescriptorSet, UpdateTemplate,
                      ShaderModule, Pipeline, PipelineCache, RenderPass, Framebuffer, ShaderObject,
                      AccelerationStructure, PipelineLayout, DeferredOperation>(type);
    object->type = type;
    return object;
}

void dispose(Object* object) {
    object->usage.forget_history();
    if (object->type != ObjectType::CommandBuffer) {
        delete object;
        return;
    }
    object->handle = 0;
    object->end_even_if_pinned(object->generation());
    static_cast<CommandBuffer*>(object)->recording = nullptr;
    const Locked locked(spare_command_buffers.lock);
    object->next_spare = std::exchange(spare_command_buffers.first, object);
}

}  // namespace

void forget_spare_command_buffers() {
    if (spare_command_buffers.lock.opens_within({})) return;
    spare_command_buffers.first = nullptr;
    spare_command_buffers.lock.unlock();
}

Registry::~Registry() {
    for (auto& slot : tables_) {
        const std::unique_ptr<Table> table(slot.load());
        if (!table) continue;
        for (Shard& shard : *table) {
            shard.map.for_each([](uint64_t, Object* object) { dispose(object); });
            while (shard.spare != nullptr) dispose(std::exchange(shard.spare, shard.spare->next_spare));
        }
    }
}

Object* Registry::add(ObjectType type, Handle handle, uint64_t epoch, uint64_t submit) {
    if (shard_of(type, handle) == nullptr) {
        auto table = std::make_unique<Table>();
        Table* none = nullptr;
        if (tables_[static_cast<size_t>(type)].compare_exchange_strong(none, table.get()))
            std::ignore = table.release();
    }
    Shard& shard = *shard_of(type, handle);
    std::unique_lock locked(shard.map);
    if (Object* twin = shard.map.find_locked(handle.value)) {
        twin->muted = true;
        ++twin->twins;
        return nullptr;
    }
    if (shard.spare == nullptr) {
        shard.spare = new_object(type);
        shard.spare->next_spare = nullptr;
    }
    Object* object = shard.spare;
    shard.map.insert(handle.value, object);
    shard.spare = object->next_spare;
    object->begin_life();
    object->recycle();
    object->usage.forget_history();

    object->muted = false;
    object->twins = 0;
    object->marks = {};
    object->born_epoch = epoch;
    object->born_submit = submit;
    object->handle.store(handle.value, std::memory_order_release);
    locked.unlock();
    if (type == CommandPool::kType || type == DescriptorPool::kType) static_cast<Pool*>(object)->forget_children();
    return object;
}

Object* Registry::find_or_add(ObjectType type, Handle handle) {
    const Locked locked(adopting_lock_);
    return find_even_muted(type, handle) != nullptr ? find(type, handle) : add(type, handle, 0, 0);
}

void Registry::unlink_locked(Shard& shard, Object& object) {
    shard.map.erase(object.handle.load(std::memory_order_relaxed));
    object.handle.store(0, std::memory_order_release);
    object.next_spare = std::exchange(shard.spare, &object);
}

void Registry::remove(const Grave& grave) {
    Object& object = *grave.object.object;

    Shard& shard = *shard_of(object.type, grave.object.handle);
    const std::lock_guard locked(shard.map);
    if (shard.map.find_locked(grave.object.handle.value) != &object) return;
    unlink_locked(shard, object);
    if (shard.graves.size() < kGravesPerShard) shard.graves.emplace_back();
    NamedGrave& buried = shard.graves[shard.buried++ % kGravesPerShard];
    static_cast<Grave&>(buried) = grave;
    buried.name.clear();
    if (!object.named) return;
    const Locked name_locked(object.name_lock);
    if (object.named_generation == grave.object.generation) buried.name.swap(*object.name);
    object.named = false;
}

void Registry::remove_if_muted(ObjectType type, Handle handle) {
    Shard* shard = shard_of(type, handle);
    if (shard == nullptr) return;
    const std::lock_guard locked(shard->map);
    Object* object = shard->map.find_locked(handle.value);
    if (object == nullptr || !object->muted) return;
    // A pinned one may be in use under the device lock, so it stays, muted, for the next object with this handle.
    if (object->twins > 0) {
        --object->twins;
    } else if (object->end_unpinned(object->generation())) {
        unlink_locked(*shard, *object);
    }
}

std::optional<Grave> Registry::grave_since(ObjectType type, Handle handle, uint64_t epoch) const {
    Shard* shard = shard_of(type, handle);
    if (shard == nullptr) return std::nullopt;
    const std::lock_guard locked(shard->map);
    for (size_t i = shard->buried - shard->graves.size(); i < shard->buried; ++i) {
        const Grave& grave = shard->graves[i % kGravesPerShard];
        if (grave.object.handle == handle && grave.epoch > epoch) return grave;
    }
    return std::nullopt;
}

std::optional<Grave> Registry::grave_of(const Ref<>& object) const {
    Shard& shard = *shard_of(object.object->type, object.handle);
    const std::lock_guard locked(shard.map);
    const auto grave = std::ranges::find(shard.graves, object, &Grave::object);
    return grave != shard.graves.end() ? std::optional<Grave>(*grave) : std::nullopt;
}

void Registry::for_each(ObjectType type, const std::function<void(Object&)>& visit) const {
    Table* table = tables_[static_cast<size_t>(type)].load(std::memory_order_acquire);
    if (table == nullptr) return;
    for (Shard& shard : *table) {
        const std::lock_guard locked(shard.map);
        shard.map.for_each([&](uint64_t, Object* object) { visit(*object); });
    }
}

void Registry::set_name(Object& object, std::string_view name) {
    const Locked locked(object.name_lock);
    if (!object.name) object.name = std::make_unique<std::string>();
    *object.name = name;
    object.named_generation = object.generation();
    object.named = true;
}

std::string Registry::name_of(const Ref<>& object) const {
    {
        const Locked locked(object.object->name_lock);
        if (object.object->named && object.object->named_generation == object.generation) return *object.object->name;
    }
    Shard* shard = object.alive() ? nullptr : shard_of(object.object->type, object.handle);
    if (shard == nullptr) return {};
    const std::lock_guard locked(shard->map);
    const auto grave = std::ranges::find(shard->graves, object, &Grave::object);
    return grave != shard->graves.end() ? grave->name : std::string();
}

}  // namespace fencepost
