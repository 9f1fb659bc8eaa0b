#include "platform/call_stack.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <string_view>
#include <vector>

namespace fencepost {
namespace {

constexpr size_t kMostStacks = size_t{1} << 17;

constinit std::array<std::atomic<const CallStack*>, 16384> buckets{};
constinit std::atomic<size_t> stack_count{0};

struct OwningStack : CallStack {
    std::vector<uintptr_t> storage;
};

}  // namespace

const CallStack* CallStack::intern(const uintptr_t* frames, size_t depth) {
    const std::string_view bytes(reinterpret_cast<const char*>(frames), depth * sizeof *frames);
    auto& bucket = buckets[std::hash<std::string_view>{}(bytes) % buckets.size()];
    for (const CallStack* first = bucket.load();;) {
        for (const CallStack* known = first; known != nullptr; known = known->next) {
            if (std::equal(frames, frames + depth, known->frames, known->frames + known->depth)) return known;
        }
        if (stack_count >= kMostStacks) return nullptr;
        auto fresh = std::make_unique<OwningStack>();
        fresh->storage.assign(frames, frames + depth);
        static_cast<CallStack&>(*fresh) = {frames[0], fresh->storage.data(), depth, first};
        if (!bucket.compare_exchange_strong(first, fresh.get())) continue;
        ++stack_count;
        return fresh.release();
    }
}

}  // namespace fencepost
