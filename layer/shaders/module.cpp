#include "shaders/module.h"

#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace fencepost::shaders {
namespace {

constexpr size_t kHeaderWords = 5;
constexpr size_t kBoundWord = 3;
constexpr uint32_t kNop = 1U << spv::WordCountShift | spv::OpNop;

// One pass of SPIRV-Tools over a module.
struct Pass {
    static spv_result_t take(void* self, const spv_parsed_instruction_t* parsed) {
        static_cast<Pass*>(self)->add(*parsed);
        return SPV_SUCCESS;
    }

    void add(const spv_parsed_instruction_t& parsed) {
        const auto own_words = words.subspan(offset, parsed.num_words);
        offset += parsed.num_words;
        if (offset <= foreign_end) return;
        if (parsed.opcode == spv::OpNop && own_words[0] != kNop) {
            const auto foreign = words.subspan(offset - 1, own_words[0] >> spv::WordCountShift);
            foreign_end = offset - 1 + foreign.size();
            instructions.push_back({.operands = foreign.subspan(1),
                                    .opcode = spv::OpMax,
                                    .foreign_opcode = static_cast<uint16_t>(foreign[0])});
            return;
        }
        if (means_nothing(parsed)) return;
        const size_t first = 1 + (parsed.type_id != 0 ? 1 : 0) + (parsed.result_id != 0 ? 1 : 0);
        uint32_t literals = ~0U;
        for (const spv_parsed_operand_t& operand : std::span(parsed.operands, parsed.num_operands)) {
            const size_t index = operand.offset - first;
            if (operand.type == SPV_OPERAND_TYPE_ID && index < 32) literals &= ~(1U << index);
        }
        instructions.push_back({own_words.subspan(first), static_cast<spv::Op>(parsed.opcode), parsed.type_id,
                                parsed.result_id, literals, 0, parsed.ext_inst_type == SPV_EXT_INST_TYPE_GLSL_STD_450});
    }

    static bool means_nothing(const spv_parsed_instruction_t& parsed) {
        switch (parsed.opcode) {
            case spv::OpNop:
            case spv::OpName:
            case spv::OpMemberName:
            case spv::OpLine:
            case spv::OpNoLine:
                return true;
            default:
                return parsed.ext_inst_type == SPV_EXT_INST_TYPE_DEBUGINFO ||
                       parsed.ext_inst_type == SPV_EXT_INST_TYPE_OPENCL_DEBUGINFO_100 ||
                       parsed.ext_inst_type == SPV_EXT_INST_TYPE_NONSEMANTIC_SHADER_DEBUGINFO_100 ||
                       parsed.ext_inst_type == SPV_EXT_INST_TYPE_NONSEMANTIC_UNKNOWN;
        }
    }

    std::span<const uint32_t> words;
    std::vector<Instruction>& instructions;
    size_t offset = kHeaderWords;
    size_t foreign_end = 0;
};

// Without these, nothing that follows can be trusted.
bool is_essential(uint32_t opcode) {
    switch (opcode) {
        case spv::OpNop:
        case spv::OpFunction:
        case spv::OpFunctionCall:
        case spv::OpLoopMerge:
        case spv::OpSelectionMerge:
        case spv::OpPhi:
        case spv::OpLabel:
        case spv::OpBranch:
        case spv::OpBranchConditional:
        case spv::OpSwitch:
            return true;
        default:
            return false;
    }
}

// Blanks the instruction at `offset`. If its opcode is the trouble, later ones would each cost another pass, so they go
// too.
void hide(std::vector<uint32_t>& words, size_t offset, const std::vector<Instruction>& accepted) {
    const uint32_t opcode = words[offset] & spv::OpCodeMask;
    const auto has_accepted = [&](uint32_t kind) {
        return std::ranges::any_of(accepted,
                                   [&](const Instruction& instruction) { return instruction.opcode == kind; });
    };
    // Only extensions have opcodes this high.
    const bool hides_all =
        opcode >= spv::OpTerminateInvocation && has_accepted(spv::OpFunction) && !has_accepted(opcode);
    require(!is_essential(opcode));
    do {
        const size_t length = words[offset] >> spv::WordCountShift;
        require(length != 0 && length <= words.size() - offset);
        if ((words[offset] & spv::OpCodeMask) == opcode)
            std::ranges::fill(std::span(words).subspan(offset, length), kNop);
        offset += length;
    } while (hides_all && offset < words.size());
}

VkShaderStageFlags stage_of(uint32_t model) {
    switch (model) {
        case spv::ExecutionModelTaskNV:
        case spv::ExecutionModelTaskEXT:
            return VK_SHADER_STAGE_TASK_BIT_EXT;
        case spv::ExecutionModelMeshNV:
        case spv::ExecutionModelMeshEXT:
            return VK_SHADER_STAGE_MESH_BIT_EXT;
        case spv::ExecutionModelRayGenerationKHR:
            return VK_SHADER_STAGE_RAYGEN_BIT_KHR;
        case spv::ExecutionModelIntersectionKHR:
            return VK_SHADER_STAGE_INTERSECTION_BIT_KHR;
        case spv::ExecutionModelAnyHitKHR:
            return VK_SHADER_STAGE_ANY_HIT_BIT_KHR;
        case spv::ExecutionModelClosestHitKHR:
            return VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR;
        case spv::ExecutionModelMissKHR:
            return VK_SHADER_STAGE_MISS_BIT_KHR;
        case spv::ExecutionModelCallableKHR:
            return VK_SHADER_STAGE_CALLABLE_BIT_KHR;
        default:
            // The first six execution models are in the order of the first six stage bits.
            return model <= spv::ExecutionModelGLCompute ? 1U << model : 0;
    }
}

}  // namespace

Module::Module(std::span<const uint32_t> words, Budget& budget) : budget_(budget) {
    require(words.size() > kHeaderWords && words[0] == spv::MagicNumber);
    parse(words);
    // The header's bound can be far above the ids in use.
    const size_t bound = std::ranges::max(instructions_, {}, &Instruction::result).result + size_t{1};
    require(bound <= words[kBoundWord]);
    budget_.spend(bound / 4);
    definitions_.resize(bound);
    first_decorations_.resize(bound);
    positions_.resize(bound);
    first_function_ = std::ranges::find(instructions_, spv::OpFunction, &Instruction::opcode) - instructions_.begin();
    for (uint32_t i = 0; i < instructions_.size(); ++i) {
        if (instructions_[i].result != 0) definitions_[instructions_[i].result] = i;
    }
    for (const Instruction& instruction : globals()) decorate(instruction);
}

// A shader may be newer than the SPIRV-Tools that the layer was built with, which stops at what it does not know. Such
// instructions are hidden from it, and kept as foreign.
void Module::parse(std::span<const uint32_t> words) {
    static const spv_const_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    std::vector<uint32_t> censored;
    instructions_.reserve(std::min<size_t>(words.size() / 4, 1 << 16));
    for (std::span<const uint32_t> shown = words;; shown = censored) {
        budget_.spend(words.size() / 16);
        instructions_.assign(1, {});
        Pass pass{words, instructions_};
        const auto result = spvBinaryParse(context, &pass, shown.data(), shown.size(), nullptr, Pass::take, nullptr);
        budget_.spend(pass.offset / 4);
        if (result == SPV_SUCCESS) return;
        require(instructions_.size() > 1 && pass.offset < words.size());
        if (censored.empty()) censored.assign(words.begin(), words.end());
        hide(censored, pass.offset, instructions_);
    }
}

void Module::decorate(const Instruction& instruction) {
    if (instruction.opcode == spv::OpDecorate) {
        // A resource of an unknown kind would be accessed unseen.
        const spv::Op target = definition(instruction[0]).opcode;
        require(instruction[1] != spv::DecorationBinding || target == spv::OpVariable ||
                target == spv::OpDecorationGroup);
        add_decoration(instruction[0], {kWhole, instruction[1], instruction[2]});
    } else if (instruction.opcode == spv::OpMemberDecorate) {
        add_decoration(instruction[0], {instruction[1], instruction[2], instruction[3]});
    } else if (instruction.opcode == spv::OpGroupDecorate || instruction.opcode == spv::OpGroupMemberDecorate) {
        const bool of_members = instruction.opcode == spv::OpGroupMemberDecorate;
        require(instruction[0] < id_bound());
        for (size_t i = 1; i < instruction.size(); i += of_members ? 2 : 1) {
            for (uint32_t at = first_decorations_[instruction[0]]; at != 0; at = decorations_[at].next) {
                budget_.spend(1);
                add_decoration(instruction[i], {of_members ? instruction[i + 1] : kWhole, decorations_[at].kind,
                                                decorations_[at].value});
            }
        }
    }
}

void Module::add_decoration(Id id, Decoration decoration) {
    if (id >= id_bound()) return;
    decoration.next = std::exchange(first_decorations_[id], decorations_.size());
    decorations_.push_back(decoration);
}

std::optional<uint32_t> Module::decoration(Id id, spv::Decoration kind, uint32_t member) const {
    size_t visited = 0;
    uint32_t at = id < id_bound() ? first_decorations_[id] : 0;
    for (; at != 0 && (decorations_[at].kind != kind || decorations_[at].member != member); ++visited) {
        at = decorations_[at].next;
    }
    budget_.spend(visited / 32);
    return at != 0 ? std::optional(decorations_[at].value) : std::nullopt;
}

Id Module::entry_point(std::string_view name, VkShaderStageFlagBits stage) const {
    for (const Instruction& instruction : globals()) {
        if (instruction.opcode != spv::OpEntryPoint || stage_of(instruction[0]) != stage) continue;
        const auto bytes = std::as_bytes(instruction.operands.subspan(2));
        const std::string_view rest(reinterpret_cast<const char*>(bytes.data()), bytes.size());
        if (rest.substr(0, rest.find('\0')) == name) return instruction[1];
    }
    throw Unreadable{};
}

const Function& Module::function(Id id) {
    if (const auto found = functions_.find(id); found != functions_.end()) return found->second;
    require(definition(id).opcode == spv::OpFunction);
    const auto rest = std::span<const Instruction>(instructions_).subspan(definitions_[id] + 1);
    const auto end = std::ranges::find(rest, spv::OpFunctionEnd, &Instruction::opcode);
    require(end != rest.end());
    const std::span<const Instruction> body(rest.begin(), end);
    budget_.spend(body.size() / 4);

    std::vector<Block> blocks;
    for (auto label = std::ranges::find(body, spv::OpLabel, &Instruction::opcode); label != body.end();) {
        const auto next = std::ranges::find(label + 1, body.end(), spv::OpLabel, &Instruction::opcode);
        require(next - label > 1);
        Block block{label->result, {label + 1, next}};
        const Instruction& merge = *(next - 2);
        if (merge.opcode == spv::OpSelectionMerge || merge.opcode == spv::OpLoopMerge) block.merge = merge[0];
        if (merge.opcode == spv::OpLoopMerge) block.continue_target = merge[1];
        positions_[block.label] = blocks.size();
        blocks.push_back(block);
        label = next;
    }
    require(!blocks.empty());
    return functions_[id] = {body, ordered(blocks)};
}

// Reverse post-order. Visiting the merge block first, and then the continue target, puts them last.
std::vector<Block> Module::ordered(const std::vector<Block>& blocks) {
    struct Visit {
        Id label;
        bool leaving;
    };
    std::vector<Block> order;
    std::vector<bool> seen(blocks.size());
    for (std::vector<Visit> stack{{blocks[0].label, false}}; !stack.empty();) {
        const Visit visit = stack.back();
        stack.pop_back();
        require(visit.label < id_bound());
        const uint32_t index = positions_[visit.label];
        require(index < blocks.size() && blocks[index].label == visit.label);
        const Block& block = blocks[index];
        if (visit.leaving) order.push_back(block);
        if (seen[index]) continue;
        seen[index] = true;
        stack.push_back({visit.label, true});
        const Instruction& branch = block.instructions.back();
        if (branch.opcode == spv::OpBranch) {
            stack.push_back({branch[0], false});
        } else if (branch.opcode == spv::OpBranchConditional) {
            stack.insert(stack.end(), {{branch[1], false}, {branch[2], false}});
        } else if (branch.opcode == spv::OpSwitch) {
            const size_t step = type_of(branch[0])[0] > 32 ? 3 : 2;
            for (size_t i = 1; i < branch.size(); i += step) stack.push_back({branch[i], false});
        }
        if (block.continue_target != 0) stack.push_back({block.continue_target, false});
        if (block.merge != 0) stack.push_back({block.merge, false});
    }
    std::ranges::reverse(order);
    for (uint32_t i = 0; i < order.size(); ++i) positions_[order[i].label] = i;
    return order;
}

uint32_t Module::position(Id label, const Function& function) const {
    require(label < id_bound() && positions_[label] < function.blocks.size());
    require(function.blocks[positions_[label]].label == label);
    return positions_[label];
}

}  // namespace fencepost::shaders
