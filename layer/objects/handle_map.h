#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "api/api.h"
#include "platform/compiler.h"
#include "platform/lock.h"

namespace fencepost {

// A hash map from non-zero numbers to pointers whose readers write nothing and take no lock: they check a version
// and look again if a writer got in the way. It is its own lock; everything but `find` needs that held.
template <typename T>
class HandleMap {
  public:
    T* find(uint64_t key) const {
        const uint32_t version = version_.load(std::memory_order_acquire);
        T* value = find_locked(key);
        if (is_still(version)) [[likely]] {
            return value;
        }
        return find_again(key);
    }

    void lock() {
        for (Backoff backoff;; backoff.pause()) {
            uint32_t version = version_.load(std::memory_order_relaxed) & ~1U;
            if (version_.compare_exchange_strong(version, version + 1, std::memory_order_acquire)) return;
        }
    }
    void unlock() { version_.store(version_.load(std::memory_order_relaxed) + 1, std::memory_order_release); }

    T* find_locked(uint64_t key) const {
        // The mask is read first and written last, so it never exceeds the array.
        const uint32_t mask = mask_.load(std::memory_order_acquire);
        const Slot* slots = slots_.load(std::memory_order_acquire);
        for (uint32_t i = home(key), probes = 0; probes <= mask; ++i, ++probes) {
            const uint64_t found = slots[i & mask].key.load(std::memory_order_acquire);
            if (found == key) return slots[i & mask].value.load(std::memory_order_acquire);
            if (found == 0) break;
        }
        return nullptr;
    }

    // After this, inserting `more` keys cannot fail.
    void reserve(uint32_t more) {
        while (2 * (size_ + more) > mask_.load(std::memory_order_relaxed)) grow();
    }

    // The key must be absent.
    void insert(uint64_t key, T* value) {
        reserve(1);
        place(slots_.load(std::memory_order_relaxed), mask_.load(std::memory_order_relaxed), key, value);
        ++size_;
    }

    // The key must be present. Later entries move up, so that no tombstones build up.
    void erase(uint64_t key) {
        const uint32_t mask = mask_.load(std::memory_order_relaxed);
        Slot* slots = slots_.load(std::memory_order_relaxed);
        uint32_t hole = home(key) & mask;
        while (slots[hole].key.load(std::memory_order_relaxed) != key) hole = (hole + 1) & mask;
        for (uint32_t i = (hole + 1) & mask;; i = (i + 1) & mask) {
            const uint64_t moved = slots[i].key.load(std::memory_order_relaxed);
            if (moved == 0) break;
            if (((i - home(moved)) & mask) < ((i - hole) & mask)) continue;
            slots[hole].set(moved, slots[i].value.load(std::memory_order_relaxed));
            hole = i;
        }
        slots[hole].set(0, nullptr);
        --size_;
    }

    template <typename Visit>
    void for_each(Visit visit) const {
        const Slot* slots = slots_.load(std::memory_order_relaxed);
        for (uint32_t i = 0; i <= mask_.load(std::memory_order_relaxed); ++i) {
            if (T* value = slots[i].value.load(std::memory_order_relaxed)) visit(slots[i].key.load(), value);
        }
    }

  private:
    struct Slot {
        void set(uint64_t new_key, T* new_value) {
            value.store(new_value, std::memory_order_release);
            key.store(new_key, std::memory_order_release);
        }
        std::atomic<uint64_t> key{0};
        std::atomic<T*> value{nullptr};
    };

    // The top bits of the hash are left for choosing between maps.
    static uint32_t home(uint64_t key) { return static_cast<uint32_t>(mix(key, 0) >> 32); }

    bool is_still(uint32_t version) const {
        return (version & 1) == 0 && version_.load(std::memory_order_acquire) == version;
    }

    FENCEPOST_NOINLINE T* find_again(uint64_t key) const {
        for (Backoff backoff;; backoff.pause()) {
            const uint32_t version = version_.load(std::memory_order_acquire);
            T* value = find_locked(key);
            if (is_still(version)) return value;
        }
    }

    static void place(Slot* slots, uint32_t mask, uint64_t key, T* value) {
        uint32_t i = home(key);
        while (slots[i & mask].key.load(std::memory_order_relaxed) != 0) ++i;
        slots[i & mask].set(key, value);
    }

    void grow() {
        const uint32_t mask = (2 * mask_.load(std::memory_order_relaxed) + 1) | 15;
        Slot* slots = arrays_.emplace_back(std::make_unique<Slot[]>(size_t{mask} + 1)).get();
        for_each([&](uint64_t key, T* value) { place(slots, mask, key, value); });
        slots_.store(slots, std::memory_order_release);
        mask_.store(mask, std::memory_order_release);
    }

    std::atomic<uint32_t> version_{0};  // odd while locked
    std::atomic<uint32_t> mask_{0};
    std::atomic<Slot*> slots_{&empty_};
    uint32_t size_ = 0;
    Slot empty_;
    std::vector<std::unique_ptr<Slot[]>> arrays_;  // outgrown ones too: a reader may still be in them
};

}  // namespace fencepost
