#pragma once

#include "objects/object.h"

namespace fencepost {

// The latest changes that can outdate a summary: an object destroyed, a set updated, a quiet resource written. With it,
// submitting a recording again costs as much as has changed, not as much as it names.
class ChangeLog {
  public:
    uint64_t count() const { return count_.load(std::memory_order_acquire); }

    // These need the device lock. A change is added after it is made.
    void add(const Object& object) {
        latest_[count() % latest_.size()] = &object;
        count_.store(count() + 1, std::memory_order_release);
    }
    // Whether any change after the first `seen` may concern the caller. Looks at no more than `most`.
    template <typename Concerns>
    bool any_since(uint64_t seen, size_t most, Concerns concerns) const {
        if (count() - seen > std::min(most, latest_.size())) return true;
        for (; seen < count(); ++seen) {
            if (concerns(latest_[seen % latest_.size()])) return true;
        }
        return false;
    }

  private:
    alignas(64) std::atomic<uint64_t> count_{0};
    std::array<const Object*, 4096> latest_;
};

}  // namespace fencepost
