// Accesses to buffers, images and addresses.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <utility>

#include "shaders/tracer.h"

namespace fencepost::shaders {
namespace {

// Newer than the oldest SPIR-V headers that the layer builds with.
constexpr uint32_t kOpCooperativeMatrixLoadKHR = 4457;
constexpr uint32_t kOpCooperativeMatrixStoreKHR = 4458;
constexpr uint32_t kOpCooperativeMatrixLoadTensorNV = 5367;

// Operands of OpTypeImage.
constexpr size_t kDimensions = 1;
constexpr size_t kArrayed = 3;
constexpr size_t kMultisampled = 4;
constexpr size_t kSampled = 5;

bool is_array(const Instruction& type) {
    return type.opcode == spv::OpTypeArray || type.opcode == spv::OpTypeRuntimeArray;
}

bool is_handle(const Instruction& type) {
    return type.opcode == spv::OpTypeImage || type.opcode == spv::OpTypeSampledImage ||
           type.opcode == spv::OpTypeSampler || type.opcode == spv::OpTypeAccelerationStructureKHR;
}

bool samples(spv::Op opcode) {
    return (opcode >= spv::OpImageSampleImplicitLod && opcode <= spv::OpImageDrefGather) ||
           (opcode >= spv::OpImageSparseSampleImplicitLod && opcode <= spv::OpImageSparseDrefGather);
}

bool updates_atomically(spv::Op opcode) {
    return (opcode >= spv::OpAtomicExchange && opcode <= spv::OpAtomicXor) || opcode == spv::OpAtomicFAddEXT ||
           opcode == spv::OpAtomicFMinEXT || opcode == spv::OpAtomicFMaxEXT;
}

// Not counting layers.
size_t axis_count(const Instruction& image) {
    return image[kDimensions] == spv::Dim1D || image[kDimensions] == spv::DimBuffer ? 1
           : image[kDimensions] == spv::Dim3D                                       ? 3
                                                                                    : 2;
}

}  // namespace

Tracer::Pointer Tracer::declare_resource(const Instruction& variable, Id type) {
    Resource resource;
    resource.binding = {module_.decoration(variable.result, spv::DecorationDescriptorSet).value_or(0),
                        module_.decoration(variable.result, spv::DecorationBinding).value_or(0),
                        is_array(module_.definition(type))};
    require(resource.binding.set != Site::kAddress);
    Id inner = type;
    for (; is_array(module_.definition(inner)); inner = part_type(inner, 0)) {
        budget_.spend(1);
        resource.length *= part_count(inner);
    }
    const Instruction& held = module_.definition(inner);
    if (held.opcode == spv::OpTypeStruct) {
        resource.kind = Resource::Kind::Buffer;
        resource.writable =
            variable[0] == spv::StorageClassStorageBuffer || module_.decoration(inner, spv::DecorationBufferBlock);
    } else if (held.opcode == spv::OpTypeImage || held.opcode == spv::OpTypeSampledImage) {
        resource.kind = Resource::Kind::Image;
        resource.writable =
            held.opcode == spv::OpTypeImage && held[kSampled] != 1 && held[kDimensions] != spv::DimSubpassData;
    } else {
        resource.writable = !is_handle(held);
    }
    trace_.resources.push_back(resource);
    return {.space = Pointer::Space::Resource,
            .among_descriptors = resource.binding.is_array,
            .root = static_cast<uint32_t>(trace_.resources.size() - 1),
            .type = type};
}

uint64_t Tracer::locations_of(Id variable, Id type) {
    const auto bits = [](uint32_t first, uint32_t count) {
        return first < 64 && count != 0 ? mask_of(std::min(count, 64U)) << first : 0;
    };
    const auto first = module_.decoration(variable, spv::DecorationLocation);
    return first ? bits(*first, location_count(type)) : 0;
}

// Only what has an offset is captured. The members of a block may have the variable's buffer.
uint32_t Tracer::feedback_buffers_of(Id variable, Id type) {
    const auto own = module_.decoration(variable, spv::DecorationXfbBuffer);
    const auto bit_of = [](std::optional<uint32_t> buffer) { return buffer && *buffer < 32 ? 1U << *buffer : 0; };
    uint32_t buffers = module_.decoration(variable, spv::DecorationOffset) ? bit_of(own) : 0;
    const Instruction& block = module_.definition(type);
    for (uint32_t member = 0; block.opcode == spv::OpTypeStruct && member < block.size(); ++member) {
        if (!module_.decoration(type, spv::DecorationOffset, member)) continue;
        buffers |= bit_of(own ? own : module_.decoration(type, spv::DecorationXfbBuffer, member));
    }
    return buffers;
}

uint32_t Tracer::location_count(Id type) {
    const Budget::Level level(budget_);
    const spv::Op opcode = module_.definition(type).opcode;
    const size_t parts = std::min<size_t>(part_count(type), 64);
    if (opcode == spv::OpTypeVector) return parts > 2 && scalar_width(part_type(type, 0)) == 64 ? 2 : 1;
    uint32_t count = 0;
    for (size_t i = 0; i < parts && count < 64; ++i) count += location_count(part_type(type, i));
    return std::max(count, 1U);
}

// Visits each resource or address that `target`, the value of `id`, may name, on the path on which it does.
void Tracer::each_target(Id id, Value target, const std::function<void(const Pointer&)>& visit) {
    const Budget::Level level(budget_);
    const Node node = nodes_[target];
    const uint32_t outer_path = path_;
    if (node.op == Op::Pointer) {
        const Pointer pointer = pointers_[node.a];
        if (pointer.space == Pointer::Space::Resource || pointer.space == Pointer::Space::Address) visit(pointer);
    } else if (node.op == Op::Select && node.width == 0) {
        path_ = narrowed(outer_path, node.a);
        each_target(id, node.b, visit);
        path_ = narrowed(outer_path, nodes_.negation(node.a));
        each_target(id, node.c, visit);
    } else if (node.op == Op::Composite) {
        // An image and its sampler.
        for (size_t i = 0; i < node.b; ++i) each_target(id, nodes_.part(target, i), visit);
    } else {
        const Instruction& type = module_.type_of(id);
        const bool is_pointer = type.opcode == spv::OpTypePointer;
        const bool to_buffer =
            is_pointer && (type[0] == spv::StorageClassStorageBuffer || type[0] == spv::StorageClassUniform);
        const bool to_handle = is_pointer ? type[0] == spv::StorageClassImage : is_handle(type);
        // It is the result of a foreign instruction, or of a type that is newer than this code.
        const bool to_anything = !is_pointer && !is_handle(type);
        if (!to_buffer && !to_handle && !to_anything) return;
        // It has been lost track of, and has no type to say which bytes or texels.
        path_ = narrowed(outer_path, nodes_.unknown(1, false));
        budget_.spend(trace_.resources.size());
        for (uint32_t root = 0; root < trace_.resources.size(); ++root) {
            const Resource& resource = trace_.resources[root];
            if ((resource.kind == Resource::Kind::Buffer) != to_buffer && !to_anything) continue;
            visit({.space = Pointer::Space::Resource, .among_descriptors = resource.binding.is_array, .root = root});
        }
        if (to_anything) visit({.space = Pointer::Space::Address, .offset = nodes_.unknown(64, false)});
    }
    path_ = outer_path;
}

void Tracer::record(const Pointer& pointer, Access access) {
    budget_.spend(8);
    access.resource = pointer.space == Pointer::Space::Address ? Access::kAddress : pointer.root;
    const bool writes = access.touch == Touch::Write || access.touch == Touch::AtomicWrite;
    if (writes && access.resource != Access::kAddress && !trace_.resources[access.resource].writable) return;
    access.element = pointer.among_descriptors ? nodes_.unknown(64, false) : pointer.element;
    access.path = path_;
    access.loop = loop_;
    trace_.accesses.push_back(access);
}

void Tracer::touch(Id pointer_id, Touch touch) {
    each_target(pointer_id, pointer_value(pointer_id), [&](const Pointer& pointer) {
        if (module_.type_of(pointer_id)[0] == spv::StorageClassImage) {
            touch_texel(pointer, touch, pointer.texel, kZero);
        } else {
            touch_bytes(pointer, touch);
        }
    });
}

// All of what the pointer points to, but for padding.
void Tracer::touch_bytes(const Pointer& pointer, Touch touch) {
    const Budget::Level level(budget_);
    const spv::Op opcode = module_.definition(pointer.type).opcode;
    const size_t count = part_count(pointer.type);
    const unsigned part_size = scalar_width(part_type(pointer.type, 0)) / 8;
    uint32_t size = scalar_width(pointer.type) / 8;
    if (opcode == spv::OpTypeVector && pointer.layout.row_stride == 0 && count <= kMostParts) size = count * part_size;
    if (size != 0) {
        return record(
            pointer,
            {.touch = touch, .shape = Access::Shape::Bytes, .place = {pointer.offset, kZero, kZero}, .size = size});
    }
    if (count == 0 || pointer.among_descriptors) return touch_whole(pointer, touch, Doubt::ComplexOffset);
    const bool is_long = opcode != spv::OpTypeStruct && count > kMostParts;
    for (size_t i = 0; i < (is_long ? 1 : count); ++i) {
        Pointer part = pointer;
        descend(part, is_long ? nodes_.unknown(32, false) : nodes_.constant(i));
        touch_bytes(part, touch);
    }
}

// Some bytes from the pointer on.
void Tracer::touch_onwards(Id pointer_id, Touch touch) {
    each_target(pointer_id, pointer_value(pointer_id), [&](Pointer pointer) {
        if (pointer.type == 0) return touch_whole(pointer, touch, Doubt::ComplexOffset);
        const Value distance = nodes_.make(Op::Index, 64, nodes_.unknown(32, false), kZero);
        record(pointer, {.touch = touch,
                         .shape = Access::Shape::Bytes,
                         .place = {nodes_.add(pointer.offset, distance), kZero, kZero}});
    });
}

void Tracer::touch_whole(const Pointer& pointer, Touch touch, Doubt doubt) {
    if (pointer.space != Pointer::Space::Address) return record(pointer, {.touch = touch, .doubt = doubt});
    const Value distance = nodes_.make(Op::PointerStep, 64, nodes_.unknown(32, false), kTrue);
    record(
        pointer,
        {.touch = touch, .shape = Access::Shape::Bytes, .place = {nodes_.add(pointer.offset, distance), kZero, kZero}});
}

const Instruction& Tracer::image_type(const Pointer& image) const {
    const Instruction& type = module_.definition(image.type);
    return type.opcode == spv::OpTypeSampledImage ? module_.definition(type[0]) : type;
}

void Tracer::touch_texel(const Pointer& image, Touch touch, Value coordinate, Value level) {
    const Instruction& type = image_type(image);
    if (type.opcode != spv::OpTypeImage) return touch_whole(image, touch, Doubt::ComplexOffset);
    if (type[kDimensions] == spv::DimSubpassData) return touch_whole(image, touch, Doubt::Fragments);
    Access access{.touch = touch, .shape = Access::Shape::Texel, .level = level};
    // It touches one sample of the texel.
    if (type[kMultisampled] != 0) access.doubt = Doubt::Sampled;
    const auto component = [&](size_t index) {
        const Value part = nodes_.width(coordinate) != 0 && index == 0 ? coordinate : nodes_.part(coordinate, index);
        return nodes_.make(Op::Index, 64, nodes_.width(part) != 0 ? part : nodes_.unknown(32, nodes_.is_loaded(part)),
                           kZero);
    };
    const size_t axes = axis_count(type);
    for (size_t axis = 0; axis < axes; ++axis) access.place[axis] = component(axis);
    if (axes < 3 && (type[kArrayed] != 0 || type[kDimensions] == spv::DimCube)) access.place[2] = component(axes);
    record(image, access);
}

// A fetch, read or write, whose image and coordinate come first.
void Tracer::access_image(const Instruction& instruction, Touch touch, size_t mask_operand) {
    const uint32_t mask = instruction[mask_operand];
    size_t next = mask_operand + 1;
    Value level = kZero;
    Value coordinate = value(instruction[1]);
    if ((mask & spv::ImageOperandsLodMask) != 0) level = nodes_.make(Op::Resize, 64, value(instruction[next++]));
    if ((mask & (spv::ImageOperandsConstOffsetMask | spv::ImageOperandsOffsetMask)) != 0) {
        const Value offset = value(instruction[next]);
        const bool is_scalar = nodes_.width(coordinate) != 0;
        std::array<Value, 3> parts{};
        for (size_t i = 0; i < parts.size(); ++i) {
            parts[i] = is_scalar ? coordinate : nodes_.part(coordinate, i);
            if (i == 0 && nodes_.width(offset) != 0) {
                parts[i] = nodes_.add(parts[i], offset);
            } else if (i < std::max<size_t>(part_count(module_.definition(instruction[next]).type), 1)) {
                parts[i] = nodes_.add(parts[i], nodes_.part(offset, i));
            }
        }
        coordinate = nodes_.composite(parts);
    }
    each_target(instruction[0], value(instruction[0]),
                [&](const Pointer& image) { touch_texel(image, touch, coordinate, level); });
    define(instruction, kAnythingLoaded);
}

// Whether the instruction is one of those on images, atomics and the like that are understood.
bool Tracer::access_resource(const Instruction& instruction) {
    const Value first = value(instruction[0]);
    const auto read_whole = [&](Id id, Doubt doubt) {
        each_target(id, value(id), [&](const Pointer& pointer) { touch_whole(pointer, Touch::Read, doubt); });
    };
    Value result = kAnythingLoaded;
    switch (instruction.foreign_opcode != 0 ? uint32_t{instruction.foreign_opcode} : uint32_t{instruction.opcode}) {
        case kOpCooperativeMatrixLoadKHR:
            touch_onwards(instruction[instruction.foreign_opcode != 0 ? 2 : 0], Touch::Read);
            define(instruction, result);
            return true;
        case kOpCooperativeMatrixStoreKHR:
            touch_onwards(instruction[0], Touch::Write);
            return true;
        default:
            break;
    }
    switch (instruction.opcode) {
        case spv::OpSampledImage:
            result = nodes_.composite(std::array{first, value(instruction[1])});
            break;
        case spv::OpImage:
            result = nodes_.part_count(first) != 0 ? nodes_.part(first, 0) : first;
            break;
        case spv::OpImageFetch:
        case spv::OpImageRead:
        case spv::OpImageSparseFetch:
        case spv::OpImageSparseRead:
            access_image(instruction, Touch::Read, 2);
            return true;
        case spv::OpImageWrite:
            access_image(instruction, Touch::Write, 3);
            return true;
        case spv::OpImageTexelPointer:
            result = kAnything;
            if (nodes_[first].op == Op::Pointer) {
                Pointer texel = pointers_[nodes_[first].a];
                texel.texel = value(instruction[1]) != kAnything ? value(instruction[1]) : kUndefined;
                result = make_pointer(texel);
            }
            break;
        case spv::OpImageQuerySize:
        case spv::OpImageQuerySizeLod:
            result = image_size(instruction);
            break;
        case spv::OpImageQueryLod:
        case spv::OpImageQueryLevels:
        case spv::OpImageQuerySamples:
            result = kAnything;
            break;
        case spv::OpArrayLength:
            result = array_length(instruction);
            break;
        case spv::OpAtomicLoad:
            touch(instruction[0], Touch::AtomicRead);
            break;
        case spv::OpCooperativeMatrixLoadNV:
            touch_onwards(instruction[0], Touch::Read);
            break;
        case spv::OpCooperativeMatrixStoreNV:
            touch_onwards(instruction[0], Touch::Write);
            break;
        case spv::OpTraceRayKHR:
            read_whole(instruction[0], Doubt::Sampled);
            clobber(instruction[10]);
            break;
        case spv::OpRayQueryInitializeKHR:
            read_whole(instruction[1], Doubt::Sampled);
            break;
        default:
            if (samples(instruction.opcode)) {
                read_whole(instruction[0], Doubt::Sampled);
            } else if (updates_atomically(instruction.opcode) || instruction.opcode == spv::OpAtomicStore) {
                clobber(instruction[0]);
                touch(instruction[0], Touch::AtomicWrite);
            } else if (instruction.is_glsl && (instruction[1] == GLSLstd450Modf || instruction[1] == GLSLstd450Frexp)) {
                store(instruction[3], kAnything);
                result = kAnything;
            } else {
                return false;
            }
    }
    define(instruction, result);
    return true;
}

// An instruction that is not understood may read and write anything that its operands lead to.
void Tracer::assume_the_worst(const Instruction& instruction) {
    const bool only_reads = instruction.opcode == kOpCooperativeMatrixLoadTensorNV ||
                            instruction.foreign_opcode == kOpCooperativeMatrixLoadTensorNV;
    for (size_t i = 0; i < instruction.size(); ++i) {
        if (!instruction.is_id(i)) continue;
        const Id id = instruction[i];
        const Instruction& type = module_.type_of(id);
        if (type.opcode != spv::OpTypePointer && !is_handle(type) && nodes_[value(id)].op != Op::Pointer) continue;
        if (type.opcode == spv::OpTypePointer) clobber(id);
        const uint32_t outer_path = std::exchange(path_, narrowed(path_, nodes_.unknown(1, false)));
        each_target(id, pointer_value(id), [&](const Pointer& pointer) {
            touch_whole(pointer, Touch::Read, Doubt::ComplexOffset);
            if (!only_reads) touch_whole(pointer, Touch::Write, Doubt::ComplexOffset);
        });
        path_ = outer_path;
    }
}

Value Tracer::image_size(const Instruction& query) {
    const Node node = nodes_[value(query[0])];
    if (node.op != Op::Pointer || pointers_[node.a].space != Pointer::Space::Resource) return kAnything;
    const Pointer image = pointers_[node.a];
    const Instruction& type = image_type(image);
    const unsigned width = std::max(scalar_width(query.type), scalar_width(part_type(query.type, 0)));
    std::vector<Value> sizes;
    for (uint32_t axis = 0; axis < axis_count(type); ++axis) {
        Value size = nodes_.make(Op::Size, width, image.element, image.root, axis);
        if (query.opcode == spv::OpImageQuerySizeLod && nodes_.constant_of(value(query[1])) != 0) {
            size = nodes_.make(Op::UnsignedShiftRight, width, size, value(query[1]));
            size = nodes_.make(Op::UnsignedMax, width, size, nodes_.constant(1, width));
        }
        sizes.push_back(size);
    }
    if (type[kArrayed] != 0) {
        const Value layers = nodes_.make(Op::Size, width, image.element, image.root, 2);
        const Value faces = nodes_.constant(type[kDimensions] == spv::DimCube ? 6 : 1, width);
        sizes.push_back(nodes_.make(Op::UnsignedDivide, width, layers, faces));
    }
    return sizes.size() == 1 ? sizes[0] : nodes_.composite(sizes);
}

Value Tracer::array_length(const Instruction& query) {
    const Node node = nodes_[value(query[0])];
    if (node.op != Op::Pointer || pointers_[node.a].space != Pointer::Space::Resource) return kAnything;
    Pointer array = pointers_[node.a];
    descend(array, nodes_.constant(query[1]));
    const Value stride = nodes_.constant(module_.decoration(array.type, spv::DecorationArrayStride).value_or(0));
    const Value size = nodes_.make(Op::Size, 64, array.element, array.root, 0);
    const Value rest = nodes_.make(Op::SignedMax, 64, nodes_.make(Op::Subtract, 64, size, array.offset), kZero);
    return nodes_.resized(nodes_.make(Op::UnsignedDivide, 64, rest, stride), scalar_width(query.type), false);
}

}  // namespace fencepost::shaders
