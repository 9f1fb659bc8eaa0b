#include "shaders/static_use.h"

#include <algorithm>

namespace fencepost::shaders {

std::vector<Id> statically_used_variables(Module& module, Id entry_point, Budget& budget) {
    require(entry_point < module.id_bound());
    std::vector<bool> named(module.id_bound());
    named[entry_point] = true;
    std::vector<Id> variables;
    for (std::vector<Id> functions{entry_point}; !functions.empty();) {
        const Function& function = module.function(functions.back());
        functions.pop_back();
        for (const Instruction& instruction : function.instructions) {
            budget.spend(instruction.size() / 8);
            for (size_t i = 0; i < instruction.size(); ++i) {
                const Id id = instruction[i];
                if (!instruction.is_id(i) || id >= named.size() || named[id]) continue;
                named[id] = true;
                const Instruction& definition = module.definition(id);
                if (definition.opcode == spv::OpFunction) functions.push_back(id);
                if (definition.opcode == spv::OpVariable && definition[0] != spv::StorageClassFunction) {
                    variables.push_back(id);
                }
            }
        }
    }
    std::ranges::sort(variables);
    return variables;
}

}  // namespace fencepost::shaders
