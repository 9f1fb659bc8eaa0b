#include "platform/stack.h"

#include <unwind.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "platform/layer_stack.h"
#include "platform/modules.h"

namespace fencepost {
namespace {

constexpr size_t kMostFrames = 64;

// Calls `visit` with each return address until it returns false.
template <typename Visit>
void unwind(Visit visit) {
    on_layer_stack([&] {
        _Unwind_Backtrace(
            [](_Unwind_Context* context, void* state) {
                const uintptr_t address = _Unwind_GetIP(context);
                return address != 0 && (*static_cast<Visit*>(state))(address) ? _URC_NO_REASON : _URC_END_OF_STACK;
            },
            &visit);
    });
}

}  // namespace

std::vector<uintptr_t> stack_from(uintptr_t site) {
    std::array<uintptr_t, kMostFrames> frames{site};
    size_t count = 0;
    unwind([&](uintptr_t address) {
        if (count > 0 || address == site) frames[count++] = address;
        return count < frames.size();
    });
    return {frames.begin(), frames.begin() + std::max<size_t>(count, 1)};
}

CallersAbove CallersAbove::discover() {
    std::vector<uintptr_t> stack;
    stack.reserve(kMostFrames);
    unwind([&](uintptr_t address) {
        stack.push_back(address);
        return stack.size() < kMostFrames;
    });

    // Whatever lies between this layer's frames and the loader's is a layer, whatever its file is called.
    CallersAbove callers;
    const auto own = platform::module_at(stack.empty() ? 0 : stack.front());
    for (const uintptr_t address : stack) {
        const auto module = callers.contain(address) ? std::nullopt : platform::module_at(address);
        if (!module || module == own) continue;
        callers.code_.push_back({module->begin, module->end});
        if (std::string_view(module->path).substr(module->path.rfind('/') + 1).starts_with("libvulkan.so"))
            return callers;
        callers.include_a_layer_ = true;
    }
    return {};
}

bool CallersAbove::contain(uintptr_t address) const {
    return std::ranges::any_of(code_,
                               [&](const Range& range) { return address >= range.begin && address < range.end; });
}

uintptr_t CallersAbove::application_site(uintptr_t site) const {
    if (!contain(site)) return site;
    uintptr_t found = site;
    bool reached_site = false;
    unwind([&](uintptr_t address) {
        reached_site |= address == site;
        if (!reached_site || contain(address)) return true;
        found = address;
        return false;
    });
    return found;
}

}  // namespace fencepost
