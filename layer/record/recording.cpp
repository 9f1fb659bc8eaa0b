#include "record/recording.h"

#include <algorithm>

namespace fencepost {
namespace {

constexpr size_t kBytesAlwaysKept = 16 << 10;
constexpr uint32_t kSmallUsesBeforeTrimming = 8;

}  // namespace

bool Recording::try_clear() {
    uint64_t state = state_.load(std::memory_order_acquire);
    if ((state & (kSealed - 1)) != 0) return false;
    const uint32_t version = std::max(static_cast<uint32_t>(state >> 32) + 1, 1U);
    if ((state & kSealed) == 0) {
        state_.store(uint64_t{version} << 32, std::memory_order_relaxed);
        if (size() == 0) return true;
    } else if (!state_.compare_exchange_strong(state, uint64_t{version} << 32)) {
        return false;
    }
    small_uses_ = 8 * size() < static_cast<size_t>(limit_ - bytes_.get()) ? small_uses_ + 1 : 0;
    end_ = bytes_.get();
    facts = {};
    last_primary = nullptr;
    runs = 0;
    abandoned = has_ever_deferred = false;
    summary.clear();
    complete.reset();
    if (small_uses_ >= kSmallUsesBeforeTrimming) trim();
    return true;
}

void Recording::trim() {
    small_uses_ = 0;
    if (static_cast<size_t>(limit_ - bytes_.get()) + summary.bytes_reserved() <= kBytesAlwaysKept) return;
    bytes_.reset();
    end_ = limit_ = nullptr;
    summary = {};
}

bool Recording::try_retain(uint32_t version) {
    uint64_t state = state_.load(std::memory_order_acquire);
    return (state & kSealed) != 0 && state >> 32 == version && state_.compare_exchange_strong(state, state + 1);
}

void Recording::grow(size_t more) {
    const size_t used = size();
    const size_t capacity = std::max<size_t>(2 * (used + more), 1024);
    auto bytes = std::make_unique_for_overwrite<std::byte[]>(capacity);
    std::copy_n(bytes_.get(), used, bytes.get());
    bytes_ = std::move(bytes);
    end_ = bytes_.get() + used;
    limit_ = bytes_.get() + capacity;
}

Recording* RecordingStore::take() {
    const Locked locked(lock_);
    if (spare_.empty()) {
        spare_.push_back(all_.emplace_back(std::make_unique<Recording>()).get());
        spare_.back()->try_clear();
    }
    Recording* recording = spare_.back();
    spare_.pop_back();
    return recording;
}

void RecordingStore::release(Recording& recording) {
    // Read first: once it is released, the recording belongs to its command buffer's thread.
    const bool unwanted = recording.abandoned && recording.retainers() == 1;
    recording.release();
    if (!unwanted) return;
    recording.try_clear();
    recording.trim();
    const Locked locked(lock_);
    spare_.push_back(&recording);
}

}  // namespace fencepost
