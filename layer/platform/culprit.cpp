#include "platform/modules.h"
#include "platform/page_faults.h"

namespace fencepost::platform {

std::span<const uintptr_t> Culprit::stack_of_program() const {
    const auto is_of_a_runtime = [](uintptr_t address) {
        const std::optional<LoadedModule> module = module_at(address - 1);
        return module && module->is_c_runtime();
    };
    size_t first = 0;
    while (first + 1 < depth && is_of_a_runtime(stack[first])) ++first;
    return std::span(stack).subspan(first, depth - first);
}

}  // namespace fencepost::platform
