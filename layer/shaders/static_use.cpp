#include "shaders/static_use.h"

#include <algorithm>

namespace fencepost::shaders {

StaticUse find_static_use(Module& module, Id entry_point, Budget& budget) {
    require(entry_point < module.id_bound());
    std::vector<bool> named(module.id_bound());
    named[entry_point] = true;
    StaticUse use;
    for (std::vector<Id> functions{entry_point}; !functions.empty();) {
        const Function& function = module.function(functions.back());
        functions.pop_back();
        for (const Instruction& instruction : function.instructions) {
            budget.spend(instruction.size() / 8);
            use.has_control_barrier |= instruction.opcode == spv::OpControlBarrier;
            for (size_t i = 0; i < instruction.size(); ++i) {
                const Id id = instruction[i];
                if (!instruction.is_id(i) || id >= named.size() || named[id]) continue;
                named[id] = true;
                const Instruction& definition = module.definition(id);
                if (definition.opcode == spv::OpFunction) functions.push_back(id);
                if (definition.opcode == spv::OpVariable && definition[0] != spv::StorageClassFunction) {
                    use.variables.push_back(id);
                }
            }
        }
    }
    std::ranges::sort(use.variables);
    return use;
}

}  // namespace fencepost::shaders
