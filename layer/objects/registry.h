#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>

#include "objects/handle_map.h"
#include "objects/object.h"

namespace fencepost {

// What is remembered of a destroyed object.
struct Grave {
    Ref<> object;
    CallSite call;
    ThreadId thread = 0;
    uint64_t epoch = 0;
};

// For a forked child, where another thread may have left the list half changed.
void forget_spare_command_buffers();

// The live objects of a device or instance, by type and handle. Thread-safe.
class Registry {
  public:
    Registry() = default;
    Registry(const Registry&) = delete;
    Registry& operator=(const Registry&) = delete;
    ~Registry();

    // Null for a null, unknown or muted handle.
    Object* find(ObjectType type, Handle handle) const {
        Object* object = find_even_muted(type, handle);
        return object != nullptr && !object->muted ? object : nullptr;
    }
    template <typename T>
    T* find(Handle handle) const {
        return static_cast<T*>(find(T::kType, handle));
    }

    // Finds and pins. Needs the device lock.
    Object* pin(ObjectType type, Handle handle) const {
        Object* object = find(type, handle);
        const bool pinned = object != nullptr && object->pin(object->generation()) && object->handle == handle.value;
        return pinned ? object : nullptr;
    }
    template <typename T>
    T* pin(Handle handle) const {
        return static_cast<T*>(pin(T::kType, handle));
    }

    // Null if a live object has the same handle; both are then muted.
    Object* add(ObjectType type, Handle handle, uint64_t epoch, uint64_t submit);

    // For objects that the application can obtain more than once.
    Object* find_or_add(ObjectType type, Handle handle);

    // The object's generation must have been ended.
    void remove(const Grave& grave);
    void remove_if_muted(ObjectType type, Handle handle);

    // The first object with this handle to be destroyed after `epoch`, if it is still remembered.
    std::optional<Grave> grave_since(ObjectType type, Handle handle, uint64_t epoch) const;
    std::optional<Grave> grave_of(const Ref<>& object) const;

    // `visit` must not add, remove or name objects, or ask for a name.
    void for_each(ObjectType type, const std::function<void(Object&)>& visit) const;

    // Names outlive their objects for a while, because reports are often about objects just destroyed.
    static void set_name(Object& object, std::string_view name);
    std::string name_of(const Ref<>& object) const;

  private:
    static constexpr int kShardBits = 4;
    static constexpr size_t kGravesPerShard = 64;

    struct NamedGrave : Grave {
        std::string name;
    };

    struct alignas(64) Shard {
        HandleMap<Object> map;  // its lock guards what follows
        Object* spare = nullptr;
        std::vector<NamedGrave> graves;
        size_t buried = 0;
    };
    using Table = std::array<Shard, 1 << kShardBits>;

    Shard* shard_of(ObjectType type, Handle handle) const {
        Table* table = tables_[static_cast<size_t>(type)].load(std::memory_order_acquire);
        return table != nullptr ? &(*table)[mix(handle.value, 0) >> (64 - kShardBits)] : nullptr;
    }
    Object* find_even_muted(ObjectType type, Handle handle) const {
        const Shard* shard = shard_of(type, handle);
        return shard != nullptr ? shard->map.find(handle.value) : nullptr;
    }
    static void unlink_locked(Shard& shard, Object& object);

    std::array<std::atomic<Table*>, kObjectTypeCount> tables_{};

    Lock adopting_lock_;
};

}  // namespace fencepost
