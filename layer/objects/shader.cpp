#include "objects/shader.h"

#include <map>
#include <spirv_cross/spirv_cross.hpp>
#include <unordered_map>

namespace fencepost {
namespace {

using spirv_cross::SPIRType;

// Functions are followed anew from each call, which can take exponential time.
constexpr size_t kMostInstructions = 1 << 21;

bool is_stage(spv::ExecutionModel model, VkShaderStageFlagBits stage) {
    // The first six execution models are in the order of the first six stage bits.
    const bool is_classic = model <= spv::ExecutionModelGLCompute;
    return is_classic ? stage == 1U << model : stage > VK_SHADER_STAGE_COMPUTE_BIT;
}

// Asking for an image's size reads none.
bool reads_texels(spv::Op opcode) {
    return (opcode >= spv::OpImageSampleImplicitLod && opcode <= spv::OpImageRead) ||
           (opcode >= spv::OpImageSparseSampleImplicitLod && opcode <= spv::OpImageSparseDrefGather);
}

// SPIRV-Cross says which members a shader touches, but not whether it loads or stores them, so this follows pointers.
class Reflector : spirv_cross::Compiler {
  public:
    explicit Reflector(const std::vector<uint32_t>& code) : Compiler(code) {}

    ShaderInterface reflect(const std::string& entry_point, VkShaderStageFlagBits stage) {
        for (const auto& entry : get_entry_points_and_stages()) {
            if (entry.name != entry_point || !is_stage(entry.execution_model, stage)) continue;
            set_entry_point(entry.name, entry.execution_model);
            find_variables();
            Follower follower(*this);
            if (!traverse_all_reachable_opcodes(get<spirv_cross::SPIRFunction>(ir.default_entry_point), follower))
                break;
            ShaderInterface found{.known = true};
            if (stage == VK_SHADER_STAGE_VERTEX_BIT) found.vertex_inputs = used_inputs();
            for (auto& [variable, binding] : used_) found.bindings.push_back(merged(std::move(binding)));
            return found;
        }
        return {};
    }

  private:
    // Points into a descriptor's variable.
    struct Pointer {
        uint32_t variable = 0;
        const SPIRType* type = nullptr;  // null once an array or a computed index hides the place
        ByteRange bytes;
    };

    struct Follower : OpcodeHandler {
        explicit Follower(Reflector& owner) : reflector(owner) {}
        bool handle(spv::Op opcode, const uint32_t* arguments, uint32_t count) override {
            reflector.follow(opcode, {arguments, arguments + count});
            return ++followed < kMostInstructions;
        }
        Reflector& reflector;
        size_t followed = 0;
    };

    uint64_t used_inputs() const {
        uint64_t locations = 0;
        for (const auto& input : get_shader_resources(get_active_interface_variables()).stage_inputs) {
            const uint32_t location = get_decoration(input.id, spv::DecorationLocation);
            if (location < 64) locations |= uint64_t{1} << location;
        }
        return locations;
    }

    void find_variables() {
        ir.for_each_typed_id<spirv_cross::SPIRVariable>([&](uint32_t id, const spirv_cross::SPIRVariable& variable) {
            if (!has_decoration(id, spv::DecorationBinding)) return;
            const SPIRType& type = get_variable_data_type(variable);
            pointers_[id] = {id, type.array.empty() ? &type : nullptr, {0, 0}};
        });
    }

    void follow(spv::Op opcode, const std::vector<uint32_t>& operands) {
        if (opcode == spv::OpAccessChain || opcode == spv::OpInBoundsAccessChain || opcode == spv::OpCopyObject) {
            if (const Pointer* base = pointer_at(operands, 2)) {
                Pointer derived = *base;
                for (size_t i = 3; i < operands.size(); ++i) descend(derived, operands[i]);
                pointers_[operands[1]] = derived;
            }
        } else if (opcode == spv::OpSampledImage || opcode == spv::OpImage) {
            if (const Pointer* image = pointer_at(operands, 2)) pointers_[operands[1]] = *image;
        } else if (opcode == spv::OpLoad) {
            const Pointer* pointer = pointer_at(operands, 2);
            access(pointer, AccessKind::Read);
            if (pointer != nullptr && is_sampled_image(*pointer)) pointers_[operands[1]] = *pointer;
        } else if (reads_texels(opcode)) {
            if (const Pointer* image = pointer_at(operands, 2)) use(*image).samples |= image->type != nullptr;
        } else if (opcode == spv::OpStore) {
            access(pointer_at(operands, 0), AccessKind::Write);
            escape(pointer_at(operands, 1));
        } else if ((opcode >= spv::OpAtomicExchange && opcode <= spv::OpAtomicXor) || opcode == spv::OpAtomicFAddEXT) {
            access(pointer_at(operands, 2), AccessKind::Atomic);
        } else if (opcode == spv::OpAtomicStore) {
            if (const Pointer* pointer = pointer_at(operands, 0)) use(*pointer).may_write = true;
        } else if (opcode == spv::OpCopyMemory) {
            access(pointer_at(operands, 0), AccessKind::Write);
            access(pointer_at(operands, 1), AccessKind::Read);
        } else if (opcode == spv::OpArrayLength || opcode == spv::OpAtomicLoad) {
            if (const Pointer* pointer = pointer_at(operands, 2)) use(*pointer);
        } else if (opcode == spv::OpFunctionCall) {
            const auto& parameters = get<spirv_cross::SPIRFunction>(operands.at(2)).arguments;
            for (size_t i = 0; i < parameters.size(); ++i) {
                pointers_.erase(parameters[i].id);
                if (const Pointer* argument = pointer_at(operands, i + 3)) pointers_[parameters[i].id] = *argument;
            }
        } else if (opcode != spv::OpLine && opcode != spv::OpExtInst) {
            // A literal operand can look like a pointer's id, so this must not count as a use.
            for (size_t i = 0; i < operands.size(); ++i) escape(pointer_at(operands, i));
        } else if (opcode == spv::OpExtInst && operands.size() == 6) {
            escape(pointer_at(operands, 5));  // modf and frexp store through their last operand
        }
    }

    const Pointer* pointer_at(const std::vector<uint32_t>& operands, size_t index) const {
        const auto found = index < operands.size() ? pointers_.find(operands[index]) : pointers_.end();
        return found != pointers_.end() ? &found->second : nullptr;
    }

    bool is_sampled_image(const Pointer& pointer) const {
        const SPIRType& type = get_type_from_variable(pointer.variable);
        return type.basetype == SPIRType::SampledImage ||
               (type.basetype == SPIRType::Image && (type.image.sampled != 2 || type.image.dim == spv::DimSubpassData));
    }

    void descend(Pointer& pointer, uint32_t index_id) {
        const SPIRType* type = std::exchange(pointer.type, nullptr);
        const auto* index = maybe_get<spirv_cross::SPIRConstant>(index_id);
        if (type == nullptr || index == nullptr || index->specialization) return;
        if (type->basetype == SPIRType::Struct) {
            pointer = member_of({pointer.variable, type, pointer.bytes}, index->scalar());
        } else if (type->columns == 1 && type->vecsize > 1) {
            pointer.bytes = ByteRange::of(pointer.bytes.begin + index->scalar() * type->width / 8, type->width / 8);
            pointer.type = type;
        }
    }

    Pointer member_of(const Pointer& block, uint32_t index) const {
        const SPIRType& type = *block.type;
        if (index >= type.member_types.size()) return {block.variable};
        const SPIRType& member = get_type(type.member_types[index]);
        if (!member.array.empty() || member.pointer) return {block.variable};
        const uint64_t size = member.basetype == SPIRType::Struct ? 0 : get_declared_struct_member_size(type, index);
        return {block.variable, &member,
                ByteRange::of(block.bytes.begin + type_struct_member_offset(type, index), size)};
    }

    ShaderBinding& use(const Pointer& pointer) {
        ShaderBinding& binding = binding_of(pointer);
        binding.surely_used = true;
        return binding;
    }

    ShaderBinding& binding_of(const Pointer& pointer) {
        ShaderBinding& binding = used_[pointer.variable];
        binding.set = get_decoration(pointer.variable, spv::DecorationDescriptorSet);
        binding.binding = get_decoration(pointer.variable, spv::DecorationBinding);
        return binding;
    }

    void access(const Pointer* pointer, AccessKind kind) {
        if (pointer == nullptr) return;
        ShaderBinding& binding = use(*pointer);
        const SPIRType& declared = get_type_from_variable(pointer->variable);
        if (declared.basetype != SPIRType::Struct) {
            const bool storage = declared.basetype == SPIRType::Image && declared.image.sampled == 2;
            binding.may_write |= storage && !has_decoration(pointer->variable, spv::DecorationNonWritable);

        } else if (pointer->type == nullptr) {
            binding.may_write |= kind != AccessKind::Read;
        } else if (pointer->type->basetype == SPIRType::Struct) {
            for (uint32_t i = 0; i < pointer->type->member_types.size(); ++i) {
                const Pointer member = member_of(*pointer, i);
                access(&member, kind);
            }
        } else {
            // Loading what it has stored itself needs nothing of the earlier contents.
            const bool stored = std::ranges::any_of(binding.members, [&](const auto& member) {
                return member.kind == AccessKind::Write && member.bytes.contains(pointer->bytes);
            });
            if (!stored) binding.members.push_back({pointer->bytes, kind});
        }
    }

    // The pointer goes where this cannot follow.
    void escape(const Pointer* pointer) {
        if (pointer == nullptr) return;
        const auto storage = get_storage_class(pointer->variable);
        const auto& type = get_type_from_variable(pointer->variable);
        const bool writable = storage == spv::StorageClassStorageBuffer ||
                              has_decoration(type.self, spv::DecorationBufferBlock) ||
                              (type.basetype == SPIRType::Image && type.image.sampled == 2);
        if (writable) binding_of(*pointer).may_write = true;
    }

    static ShaderBinding merged(ShaderBinding binding) {
        std::ranges::sort(binding.members, {}, [](const auto& m) { return std::pair(m.kind, m.bytes.begin); });
        std::vector<ShaderBinding::Member> members;
        for (const auto& member : binding.members) {
            if (!members.empty() && members.back().kind == member.kind &&
                members.back().bytes.end >= member.bytes.begin) {
                members.back().bytes.end = std::max(members.back().bytes.end, member.bytes.end);
            } else {
                members.push_back(member);
            }
        }
        binding.members = std::move(members);
        return binding;
    }

    std::unordered_map<uint32_t, Pointer> pointers_;
    std::map<uint32_t, ShaderBinding> used_;
};

}  // namespace

bool ShaderInterface::may_write() const {
    const auto is_stored = [](const ShaderBinding::Member& member) { return member.kind != AccessKind::Read; };
    return !known || std::ranges::any_of(bindings, [&](const ShaderBinding& binding) {
        return binding.may_write || std::ranges::any_of(binding.members, is_stored);
    });
}

ShaderInterface reflect_shader(const std::vector<uint32_t>& code, const std::string& entry_point,
                               VkShaderStageFlagBits stage) {
    try {
        return Reflector(code).reflect(entry_point, stage);
    } catch (const std::exception&) {
        return {};
    }
}

}  // namespace fencepost
