#include "platform/call_stack.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <string_view>

namespace fencepost {
namespace {

constinit std::array<std::atomic<const CallStack*>, 16384> buckets{};
// Not on the heap, whose pointers may have a tag in the bits that CallSite uses.
constinit std::array<CallStack, size_t{1} << 17> stacks{};
constinit std::atomic<size_t> stack_count{0};

}  // namespace

const CallStack* CallStack::intern(const uintptr_t* frames, size_t depth) {
    const std::string_view bytes(reinterpret_cast<const char*>(frames), depth * sizeof *frames);
    auto& bucket = buckets[std::hash<std::string_view>{}(bytes) % buckets.size()];
    CallStack* fresh = nullptr;
    for (const CallStack* first = bucket.load();;) {
        for (const CallStack* known = first; known != nullptr; known = known->next) {
            if (std::equal(frames, frames + depth, known->frames, known->frames + known->depth)) return known;
        }
        if (fresh == nullptr) {
            const size_t index = stack_count++;
            if (index >= stacks.size()) return nullptr;
            auto* const copy = new uintptr_t[depth];
            std::copy_n(frames, depth, copy);
            fresh = &(stacks[index] = {frames[0], copy, depth});
        }
        fresh->next = first;
        if (bucket.compare_exchange_strong(first, fresh)) return fresh;
    }
}

}  // namespace fencepost
