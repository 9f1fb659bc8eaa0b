#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "shaders/budget.h"
#include "shaders/shader.h"

namespace fencepost::shaders {

using Id = uint32_t;

struct Instruction {
    // Reading beyond the end gives 0, which is no id.
    uint32_t operator[](size_t index) const { return index < operands.size() ? operands[index] : 0; }
    size_t size() const { return operands.size(); }
    bool is_id(size_t index) const { return index >= 32 || (literals >> index & 1) == 0; }

    std::span<const uint32_t> operands;  // after the type and the result
    spv::Op opcode = spv::OpNop;
    Id type = 0;
    Id result = 0;
    uint32_t literals = 0;  // a bit for each operand word that is not an id
    // Not zero if SPIRV-Tools does not know the instruction. All its words are then operands, and `opcode` is OpMax.
    uint16_t foreign_opcode = 0;
    bool is_glsl = false;  // of the extended set GLSL.std.450
};

struct Block {
    Id label = 0;
    std::span<const Instruction> instructions;  // after the label, and never empty
    Id merge = 0;
    Id continue_target = 0;  // set if it heads a loop
};

struct Function {
    std::span<const Instruction> instructions;  // starting with the parameters
    // Those that can be reached. Each comes after its predecessors, back edges aside, and all of a construct comes
    // before its merge block.
    std::vector<Block> blocks;
};

// An index over the instructions that SPIRV-Tools finds in a module. It refers to the words, and trusts none of them.
class Module {
  public:
    static constexpr uint32_t kWhole = ~0U;

    Module(std::span<const uint32_t> words, Budget& budget);

    size_t id_bound() const { return definitions_.size(); }
    // OpNop if there is none.
    const Instruction& definition(Id id) const { return instructions_[id < id_bound() ? definitions_[id] : 0]; }
    const Instruction& type_of(Id value) const { return definition(definition(value).type); }
    // Everything before the first function.
    std::span<const Instruction> globals() const { return std::span(instructions_).first(first_function_); }
    // The decoration's first operand, or 0 if it has none.
    std::optional<uint32_t> decoration(Id id, spv::Decoration kind, uint32_t member = kWhole) const;

    Id entry_point(std::string_view name, VkShaderStageFlagBits stage) const;
    const Function& function(Id id);
    // Of a block, among the blocks of a function that has been asked for.
    uint32_t position(Id label, const Function& function) const;

  private:
    struct Decoration {
        uint32_t member = kWhole;
        uint32_t kind = 0;
        uint32_t value = 0;
        uint32_t next = 0;
    };

    void parse(std::span<const uint32_t> words);
    void decorate(const Instruction& instruction);
    void add_decoration(Id id, Decoration decoration);
    std::vector<Block> ordered(const std::vector<Block>& blocks);

    Budget& budget_;
    std::vector<Instruction> instructions_;
    size_t first_function_ = 0;
    std::vector<uint32_t> definitions_;
    std::vector<uint32_t> first_decorations_;
    std::vector<Decoration> decorations_{1};
    std::vector<uint32_t> positions_;
    std::unordered_map<Id, Function> functions_;
};

}  // namespace fencepost::shaders
