#include "platform/stack.h"

#include <algorithm>

#include "platform/compiler.h"
#include "platform/layer_stack.h"
#include "platform/modules.h"
#include "platform/stack_walk.h"

namespace fencepost {
namespace {

using platform::StackWalk;

// From the frame that returns to `site` outwards; with 0, from a frame of the layer's.
FENCEPOST_NOINLINE std::vector<uintptr_t> walk_from(uintptr_t site) {
    const platform::OwnRegisters start;
    StackWalk walk(start, StackWalk::Owner::ThisThread);
    std::vector<uintptr_t> stack;
    on_layer_stack([&] {
        for (size_t steps = 0; steps < 2 * platform::kMostFrames && stack.size() < platform::kMostFrames; ++steps) {
            if (!stack.empty() || site == 0 || walk.return_address() == site) stack.push_back(walk.return_address());
            if (!walk.step()) break;
        }
    });
    return stack;
}

}  // namespace

std::vector<uintptr_t> stack_from(uintptr_t site) {
    std::vector<uintptr_t> stack = site != 0 ? walk_from(site) : std::vector<uintptr_t>();
    if (stack.empty()) stack.push_back(site);
    return stack;
}

CallersAbove CallersAbove::discover() {
    const std::vector<uintptr_t> stack = walk_from(0);

    // Whatever lies between this layer's frames and the loader's is a layer, whatever its file is called.
    CallersAbove callers;
    const auto own = platform::module_at(stack.front());
    for (const uintptr_t address : stack) {
        const auto module = callers.contain(address) ? std::nullopt : platform::module_at(address);
        if (!module || module == own) continue;
        callers.code_.push_back({module->begin, module->end - module->begin});
        if (module->is_loader() && platform::kLoaderMakesTailCalls) return callers;
        CodeRange& around = callers.around_layers_;
        const uintptr_t begin = around.size == 0 ? module->begin : std::min(around.begin, module->begin);
        around = {begin, std::max(around.begin + around.size, module->end) - begin};
        if (module->is_loader()) return callers;
    }
    return {};
}

}  // namespace fencepost
