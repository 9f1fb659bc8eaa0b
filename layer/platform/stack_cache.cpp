#include "platform/stack_cache.h"

#include <algorithm>
#include <span>
#include <utility>

#include "platform/compiler.h"
#include "platform/layer_stack.h"
#include "platform/tsan.h"

namespace fencepost {
namespace {

using platform::StackWalk;

constexpr size_t kFewestSlots = 64;
constexpr size_t kMostSlots = 32768;

// Never 0.
uint64_t next_key(uint64_t key, uint64_t value) {
    const uint64_t product = (key ^ value) * 0x9E3779B97F4A7C15ULL;
    return (product ^ product >> 32) | uint64_t{1} << 63;
}

// Kept words are read again with no check, so none may lie outside the stack, in memory that can go away. Some fibers'
// outermost frames lead back to the stack that started them.
bool leaves_the_stack(uintptr_t from, uintptr_t to) {
    constexpr uintptr_t kLargestFrame = 1 << 20;
    return to - from > kLargestFrame;
}

// Others seem to have a caller, whose return address is then whatever lies above the stack.
bool may_end_above_the_stack(const std::vector<platform::StackWord>& words) {
    constexpr uintptr_t kSmallestPage = 4096;
    return words.size() > 1 && words.back().address / kSmallestPage != words.end()[-2].address / kSmallestPage &&
           !platform::unwind_rule_at(words.back().value - 1);
}

}  // namespace

struct StackCache::Miss {
    platform::Registers start;
    uintptr_t return_address;
    const CallersAbove& callers;
    Depth depth;
    uint64_t key;
    bool is_first;  // no path starts as this one does
};

inline StackCache::Path& StackCache::slot_of(uint64_t key) {
    size_t index = key & mask_;
    while (paths_[index].key != key && paths_[index].key != 0) index = (index + 1) & mask_;
    return paths_[index];
}

// Paths that start alike form a tree: where one differs from the stack, the word found there is the key to the next.
// A word is read only after all before it have matched, so it is one that a walk would read too.
FENCEPOST_NOINLINE FENCEPOST_UNSANITIZED StackCache::Found StackCache::find(uintptr_t return_address,
                                                                            const CallersAbove& callers, Depth depth,
                                                                            int64_t& walks_left) {
    const platform::OwnRegisters start;
    uint64_t key = next_key(next_key(return_address << 1 | static_cast<uint64_t>(depth), start.stack_pointer << 17),
                            start.return_address ^ callers.around_layers().begin << 16);
    size_t matched = 0;
    while (count_ != 0) {
        const Path& path = slot_of(key);
        if (path.stack_pointer != start.stack_pointer) break;
        const platform::StackWord* const words = path.words.data();
        const size_t size = path.words.size();
        while (matched < size && *reinterpret_cast<const uintptr_t*>(words[matched].address) == words[matched].value)
            ++matched;
        if (matched >= size) return path.found;
        key = next_key(next_key(key, matched), *reinterpret_cast<const uintptr_t*>(words[matched].address));
        ++matched;
    }
    if (walks_left <= 0) return {};
    --walks_left;
    const Miss miss{start, return_address, callers, depth, key, matched == 0};
    return learn(miss);
}

void StackCache::make_room() {
    if (2 * (count_ + 1) <= paths_.size()) return;
    const bool is_full = paths_.size() >= kMostSlots;
    std::vector<Path> old =
        std::exchange(paths_, std::vector<Path>(is_full ? kMostSlots : std::max(2 * paths_.size(), kFewestSlots)));
    mask_ = paths_.size() - 1;
    if (is_full) count_ = 0;
    for (Path& path : old) {
        if (path.key != 0 && !is_full) slot_of(path.key) = std::move(path);
    }
}

FENCEPOST_NOINLINE StackCache::Found StackCache::learn(const Miss& miss) {
    const tsan::InLayer in_layer;
    Found found;
    on_layer_stack([&] {
        StackWalk walk(miss.start, StackWalk::Owner::ThisThread);
        std::vector<uintptr_t> frames;
        const size_t most = miss.depth == Depth::Whole ? platform::kMostFrames : 1;
        std::vector<platform::StackWord> words;
        bool has_left_the_layer = false;
        for (size_t steps = 0; steps < 2 * platform::kMostFrames; ++steps) {
            const uintptr_t address = walk.return_address();
            has_left_the_layer |= address == miss.return_address;
            if (!frames.empty() || (has_left_the_layer && !miss.callers.contain(address))) frames.push_back(address);
            if (frames.size() == most) break;
            const bool has_caller = walk.step();
            const auto read = std::span(walk.words()).subspan(words.size());
            if (!frames.empty() && !words.empty() && !read.empty() &&
                leaves_the_stack(words.back().address, read.back().address))
                break;
            words.insert(words.end(), read.begin(), read.end());
            if (!has_caller) break;
        }
        if (frames.size() > 1 && may_end_above_the_stack(words)) {
            if (frames.back() == words.back().value) frames.pop_back();
            words.pop_back();
        }
        found.site = frames.empty() ? miss.return_address : frames.front();
        if (miss.depth == Depth::Whole && !frames.empty())
            found.stack = CallStack::intern(frames.data(), frames.size());
        make_room();
        // A branch means nothing once the path that it left has been forgotten.
        if (count_ == 0 && !miss.is_first) return;
        Path path{miss.key, miss.start.stack_pointer, found, {words.begin(), words.end()}};
        Path& slot = slot_of(miss.key);
        if (slot.key == 0) ++count_;
        slot = std::move(path);
    });
    return found;
}

}  // namespace fencepost
