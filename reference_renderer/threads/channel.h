// The one way that work passes between threads. Its lock is held only to move an item in or out.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "threads/spin.h"

namespace renderer {

template <typename Item>
class Channel {
  public:
    void push(Item item) {
        {
            const std::lock_guard lock(mutex_);
            items_.push_back(std::move(item));
            has_items_ = true;
        }
        changed_.notify_one();
    }

    void close() {
        {
            const std::lock_guard lock(mutex_);
            closed_ = true;
        }
        changed_.notify_all();
    }

    // Waits for an item. Gives nothing once the channel is closed and empty.
    std::optional<Item> pop() {
        spin_briefly_until([this] { return has_items_.load(); });
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return closed_ || !items_.empty(); });
        return items_.empty() ? std::nullopt : take_locked();
    }

    // Takes the first item if there is one and it is ready.
    template <typename Predicate>
    std::optional<Item> try_pop(Predicate ready) {
        const std::lock_guard lock(mutex_);
        return items_.empty() || !ready(items_.front()) ? std::nullopt : take_locked();
    }

  private:
    std::optional<Item> take_locked() {
        std::optional<Item> item(std::move(items_.front()));
        items_.pop_front();
        has_items_ = !items_.empty();
        return item;
    }

    std::mutex mutex_;  // Guards items_ and closed_.
    std::condition_variable changed_;
    std::deque<Item> items_;
    bool closed_ = false;
    std::atomic<bool> has_items_ = false;  // A hint, read without the lock.
};

}  // namespace renderer
