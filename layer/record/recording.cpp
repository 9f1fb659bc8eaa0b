#include "record/recording.h"

#include <algorithm>

namespace fencepost {

bool Recording::try_clear() {
    uint64_t state = state_.load(std::memory_order_acquire);
    if ((state & (kSealed - 1)) != 0) return false;
    const uint32_t version = std::max(static_cast<uint32_t>(state >> 32) + 1, 1U);
    if ((state & kSealed) == 0) {
        state_.store(uint64_t{version} << 32, std::memory_order_relaxed);
    } else if (!state_.compare_exchange_strong(state, uint64_t{version} << 32)) {
        return false;
    }
    end_ = bytes_.get();
    index_.clear();
    first_bind_count_ = 0;
    facts.secondaries.clear();
    facts = {.secondaries = std::move(facts.secondaries)};
    last_primary = nullptr;
    runs = 0;
    abandoned = false;
    dependencies.known = false;
    accesses.depth = Accesses::Depth::None;
    accesses.knows_drawn = false;
    return true;
}

void Recording::seal() {
    size_t end = size();
    for (auto offset = index_.rbegin(); offset != index_.rend(); ++offset) {
        const Op& op = op_at(*offset);
        if (*offset + op.size != end || op.kind > OpKind::EndLabel) break;
        end = *offset;
    }
    // Even an empty recording takes a tick, so that it is pending until its batch has been seen to finish.
    facts.span = std::max<Tick>(end + facts.secondary_ticks, 1);
    state_.store(state_.load(std::memory_order_relaxed) | kSealed, std::memory_order_release);
}

bool Recording::try_hold(uint32_t version) {
    uint64_t state = state_.load(std::memory_order_acquire);
    return (state & kSealed) != 0 && state >> 32 == version && state_.compare_exchange_strong(state, state + 1);
}

void Recording::grow(size_t more) {
    const size_t used = size();
    const size_t capacity = std::max<size_t>(2 * (used + more), 1024);
    auto bytes = std::make_unique_for_overwrite<std::byte[]>(capacity);
    auto first_binds = std::make_unique_for_overwrite<uint32_t[]>(capacity / sizeof(Op));
    std::copy_n(bytes_.get(), used, bytes.get());
    std::copy_n(first_binds_.get(), first_bind_count_, first_binds.get());
    first_binds_ = std::move(first_binds);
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
    const bool unwanted = recording.abandoned && recording.holds() == 1;
    recording.release();
    if (!unwanted) return;
    recording.try_clear();
    const Locked locked(lock_);
    spare_.push_back(&recording);
}

}  // namespace fencepost
