#pragma once

#include <atomic>

#include <memory>
#include <string>
#include "api/api.h"
#include "api/clock.h"

#include "threads/usage.h"

namespace fencepost {

// A live Vulkan object. Its memory is only ever reused for another object of the same type, so a stale pointer is
// harmless; the generation tells the two apart.
//
// Creating and destroying an object takes no device lock unless it has been *pinned*, which lasts for its life.
// Whatever a recording depends on, and whatever code under the device lock looks at, is pinned first.
struct Object {
    Object() = default;
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;
    virtual ~Object() = default;

    // Drops what the previous object in this memory left behind.
    virtual void recycle() {}

    // Even while it lives, so that no reference can be made to it between its end and its memory's reuse.
    uint32_t generation() const { return life_.load() >> 1; }
    bool pinned() const { return (life_.load() & 1) != 0; }

    void begin_life() { life_.store(((generation() + 1) & ~1U) << 1, std::memory_order_release); }
    bool pin(uint32_t expected_generation) {
        if (expected_generation % 2 != 0) return false;
        uint32_t life = life_.load();
        if (life == expected_generation << 1 && life_.compare_exchange_strong(life, life | 1)) return true;
        return life == (expected_generation << 1 | 1);
    }

    // Each returns false if another thread has ended this generation first, or pinned it first.
    bool end_unpinned(uint32_t generation) {
        uint32_t life = generation << 1;
        return generation % 2 == 0 && life_.compare_exchange_strong(life, life + 2);
    }
    // Needs the device lock, unless nothing that holds the lock can reach the object.
    bool end_even_if_pinned(uint32_t generation) {
        if (!pin(generation)) return false;
        life_.store((generation << 1) + 2, std::memory_order_release);
        return true;
    }

    std::atomic<uint64_t> handle{0};  // 0 once destroyed
    ObjectType type{};

    Relaxed<bool> muted;  // several live objects share the handle value, so nothing is known of any

  private:
    std::atomic<uint32_t> life_{0};  // generation << 1 | pinned

  public:
    Usage usage;
    Relaxed<uint64_t> born_epoch;
    Relaxed<uint64_t> born_submit;

    // What tells it apart in a report if it has no name.
    struct Traits {
        Published<CallSite> created_by;
        Relaxed<uint64_t> size;  // bytes; for an image, width << 32 | height
        Relaxed<uint32_t> usage;
        Relaxed<VkFormat> format;
    } traits;

    Relaxed<bool> named;
    Lock name_lock;  // guards what follows
    uint32_t named_generation = 0;
    std::unique_ptr<std::string> name;

    // Guarded by the registry.
    uint32_t twins = 0;
    Object* next_spare = nullptr;

    // Guarded by the device lock.
    struct Marks {
        Point last_use;               // no pending work names the object if the host has seen this finish...
        bool used_elsewhere = false;  // ...unless another lane still did when this was set
    } marks;
};

// Names one object for good, whether or not it still exists.
template <typename T = Object>
struct Ref {
    Ref() = default;
    Ref(T* live) {
        if (live == nullptr) return;
        object = live;
        handle = live->handle.load(std::memory_order_relaxed);
        generation = live->generation();
    }
    Ref(T* memory, Handle its_handle, uint32_t its_generation)
        : object(memory), handle(its_handle), generation(its_generation) {}
    template <typename Derived>
    Ref(const Ref<Derived>& other) : object(other.object), handle(other.handle), generation(other.generation) {}

    explicit operator bool() const { return object != nullptr; }
    bool operator==(const Ref& other) const { return object == other.object && generation == other.generation; }
    bool alive() const { return object != nullptr && object->generation() == generation && generation % 2 == 0; }

    // Null if it has been destroyed. It then lives for as long as the device lock is held.
    T* pin() const { return object != nullptr && object->pin(generation) ? object : nullptr; }

    T* object = nullptr;
    Handle handle;
    uint32_t generation = 0;
};

// A Ref that a legal program can read on one thread while it replaces it on another.
class SharedRef {
  public:
    SharedRef& operator=(const Ref<>& ref) {
        object_ = ref.object;
        handle_ = ref.handle;
        generation_ = ref.generation;
        return *this;
    }
    Ref<> get() const { return {object_, handle_, generation_}; }

  private:
    Published<Object*> object_;
    Relaxed<Handle> handle_;
    Relaxed<uint32_t> generation_;
};

}  // namespace fencepost
