#include "memory/accesses.h"

#include "objects/pipeline.h"

namespace fencepost {
namespace {

constexpr size_t kMostVertexBindings = 32;

class AccessReader {
  public:
    AccessReader(Device& device, Accesses& found) : device_(device), found_(found) {}

    void read(const Op& op, const Place& place) {
        place_ = place;
        switch (op.kind) {
            case OpKind::Access:
            case OpKind::Transfer: {
                const auto& access = op.as<AccessOp>();
                add(op.type, op.handle, access.region, access.access, access.grade);
                break;
            }
            case OpKind::BindPipeline:
                state_of(op).bind_pipeline(op);
                break;
            case OpKind::BindSet:
                excuse_pushes_replaced_by(op);
                state_of(op).bind_set(op.as<BindSetOp>());
                break;
            case OpKind::PushDescriptor:
                state_of(op).push(op.as<PushOp>());
                break;
            case OpKind::BindVertices:
                if (op.slot < vertices_.size()) vertices_[op.slot] = &op.as<BindBufferOp>();
                break;
            case OpKind::BindIndices:
                indices_ = &op.as<BindBufferOp>();
                break;
            default:
                if (runs_shaders(op)) run_shaders(op);
        }
    }

  private:
    BoundState& state_of(const Op& op) { return states_[static_cast<size_t>(op.bind_point)]; }

    void run_shaders(const Op& op) {
        BoundState& state = state_of(op);
        const bool surely_runs = op.kind != OpKind::MayRunShaders && !device_.conditional_rendering;
        const uint32_t changed = state.changed;
        state.take_changed_sets([&](const BindSetOp& bind) {
            uint64_t hash = mix(mix(seed_ + 2 * bind.slot + surely_runs, bind.handle.value), state.pipeline.value);
            for (const uint32_t offset : bind.dynamic_offsets()) hash = mix(hash, offset);
            if (device_.repeats.is_new(hash)) use_set(bind, device_.objects.pin<Pipeline>(state.pipeline), surely_runs);
        });
        if (state.pushes_changed) use_pushes(state, surely_runs);
        if (!surely_runs) {
            state.changed = changed;  // a later command may be sure to use them
        } else if (op.kind == OpKind::DrawIndexed && indices_ != nullptr) {
            const auto& draw = op.as<DrawOp>();
            const uint64_t size = indices_->stride;
            read_bound(*indices_, ByteRange::of(draw.first * size, draw.count * size));
        } else if (op.kind == OpKind::Draw) {
            if (auto* pipeline = device_.objects.pin<Pipeline>(state.pipeline))
                read_vertices(*pipeline, op.as<DrawOp>());
        }
    }

    void use_pushes(BoundState& state, bool surely_runs) {
        state.pushes_changed = !surely_runs;
        Pipeline* pipeline = device_.objects.pin<Pipeline>(state.pipeline);
        if (pipeline == nullptr || !pipeline->interface().known) return excuse_pushes(state);
        const Grade grade = surely_runs && !device_.pushes_partially_bound ? Grade::Declared : Grade::Possible;
        for (const ShaderBinding& used : pipeline->interface().bindings) {
            const PushOp* op = state.pushed_at(used.set, used.binding);
            if (op == nullptr) continue;
            if (used.may_write && op->writable)
                add_once(op->held, op->handle, op->bytes, AccessKind::Write, Grade::Possible);
            use_declared(op->held, op->handle, op->bytes, used, grade);
        }
    }

    void excuse_pushes(const BoundState& state) {
        for (uint32_t rest = state.pushed_bindings; rest != 0; rest &= rest - 1) {
            const PushOp& op = *state.pushed[__builtin_ctz(rest)];
            if (op.writable) add_once(op.held, op.handle, op.bytes, AccessKind::Write, Grade::Possible);
        }
    }

    // A null set only says that the layer has lost track of the slot: what was pushed there may still be used.
    void excuse_pushes_replaced_by(const Op& op) {
        const BoundState& state = state_of(op);
        if (op.as<BindSetOp>().set == nullptr && op.slot == state.push_slot) excuse_pushes(state);
    }

    void use_declared(ObjectType type, Handle resource, ByteRange window, const ShaderBinding& used, Grade grade) {
        if (used.samples && type == ObjectType::ImageView) add_once(type, resource, {}, AccessKind::Read, grade);
        if (type != ObjectType::Buffer) return;
        for (const auto& member : used.members)
            add_once(type, resource, member.bytes.inside(window), member.kind, grade);
    }

    void read_vertices(Pipeline& pipeline, const DrawOp& draw) {
        if (!pipeline.vertex_bindings.empty()) pipeline.interface();
        for (const auto& binding : pipeline.vertex_bindings) {
            const BindBufferOp* bind = binding.number < vertices_.size() ? vertices_[binding.number] : nullptr;
            if (bind == nullptr || (pipeline.dynamic_strides && bind->stride == BindBufferOp::kPipelineStride))
                continue;
            const uint64_t stride = pipeline.dynamic_strides ? bind->stride : binding.stride;
            const uint64_t first = binding.per_instance ? draw.first_instance : draw.first;
            const uint64_t last = first + (binding.per_instance ? draw.instances : draw.count) - 1;
            const ByteRange head = binding.attributes.moved_by(first * stride);
            const ByteRange tail = binding.attributes.moved_by(last * stride);
            // Bytes between attributes are not read, so with gaps the first and last vertex stand for the rest.
            if (binding.attributes.size() >= stride) {
                read_bound(*bind, {head.begin, tail.end});
            } else {
                read_bound(*bind, head);
                read_bound(*bind, tail);
            }
        }
    }

    void read_bound(const BindBufferOp& bind, ByteRange bytes) {
        add_once(ObjectType::Buffer, bind.handle, bytes.inside(bind.bytes), AccessKind::Read, Grade::Certain);
    }

    void use_set(const BindSetOp& bind, Pipeline* pipeline, bool surely_runs) {
        const DescriptorSet* set = BoundState::set_of(bind).pin();
        if (set == nullptr || !set->bindings) return;
        if (pipeline == nullptr || !pipeline->interface().known) {
            for (const Binding& binding : set->bindings->all)
                use_binding(bind, *set, binding, {.may_write = true}, false);
            return;
        }
        for (const ShaderBinding& used : pipeline->interface().bindings) {
            const Binding* binding = used.set == bind.slot ? set->bindings->find(used.binding) : nullptr;
            if (binding != nullptr) use_binding(bind, *set, *binding, used, surely_runs);
        }
    }

    void use_binding(const BindSetOp& bind, const DescriptorSet& set, const Binding& binding, const ShaderBinding& used,
                     bool surely_runs) {
        if (!binding.kept()) return;
        const ObjectType type = resource_type_of(binding.type);
        const Grade grade = surely_runs ? Grade::Declared : Grade::Possible;
        for (uint32_t i = 0; i < binding.count; ++i) {
            const Descriptor& descriptor = set.descriptors[binding.first_descriptor + i];
            ByteRange window;
            if (type == ObjectType::Buffer) {
                window = ByteRange::of(descriptor.offset, descriptor.range);
                const size_t dynamic = binding.first_dynamic_offset + i;
                if (binding.dynamic() && dynamic >= bind.dynamic_offsets().size()) continue;
                if (binding.dynamic()) window = window.moved_by(bind.dynamic_offsets()[dynamic]);
            }
            if (used.may_write && is_writable(binding.type)) {
                add_once(type, descriptor.resource, window, AccessKind::Write, Grade::Possible);
            }
            if (i == 0) use_declared(type, descriptor.resource, window, used, grade);
        }
    }

    // Draws mostly repeat each other's accesses.
    void add_once(ObjectType type, Handle handle, ByteRange span, AccessKind kind, Grade grade) {
        const uint64_t what =
            static_cast<uint64_t>(type) << 16 | static_cast<uint64_t>(kind) << 8 | static_cast<uint64_t>(grade);
        if (device_.repeats.is_new(mix(mix(mix(seed_ + what, handle.value), span.begin), span.end))) {
            add(type, handle, {.span = span}, kind, grade);
        }
    }

    void add(ObjectType type, Handle handle, const Region& region, AccessKind kind, Grade grade) {
        Object* object = device_.objects.pin(type, handle);
        if (object == nullptr) return;
        if (!is_view(type)) return add(static_cast<Resource&>(*object), region, kind, grade);
        const auto& view = static_cast<const View&>(*object);
        if (Resource* resource = view.resource.pin())
            add(*resource, view.exact ? region.inside(view.region) : view.region, kind,
                view.exact ? grade : Grade::Possible);
    }

    void add(Resource& resource, const Region& region, AccessKind kind, Grade grade) {
        if ((grade == Grade::Possible && kind == AccessKind::Read) || region.empty()) return;
        // Built in place and clipped only if need be: this is most of what a copy costs.

        Access& added = found_.all.emplace_back();
        added.resource = &resource;
        added.region = region;
        added.place = place_;
        added.kind = kind;
        added.grade = grade;
        if (resource.type != Buffer::kType || !resource.whole.span.contains(region.span)) {
            added.region = region.inside(resource.whole);
            if (added.region.empty()) return found_.all.pop_back();
        }
        if (added.writes()) found_.writes.push_back(static_cast<uint32_t>(found_.all.size() - 1));
        // What shaders did before a transfer says nothing of what they do after it.
        if (added.transfers()) seed_ = device_.repeats.fresh_seed();
    }

    Device& device_;
    Accesses& found_;
    uint64_t seed_ = device_.repeats.fresh_seed();
    Place place_;
    BoundStates states_;
    std::array<const BindBufferOp*, kMostVertexBindings> vertices_{};
    const BindBufferOp* indices_ = nullptr;
};

const DescriptorSet* bound_set(const Op& op) {
    const DescriptorSet* set = op.kind == OpKind::BindSet ? BoundState::set_of(op.as<BindSetOp>()).pin() : nullptr;
    return set != nullptr && set->bindings ? set : nullptr;
}

bool draws_may_write(Device& device, const Recording& recording) {
    // Descriptors come first, because looking at a pipeline means parsing its shaders.
    bool has_writer = recording.facts.pushes_writable;
    if (has_writer || !recording.facts.binds_writable) return has_writer;
    recording.for_each_first_bind([&](const Op& op) {
        if (op.kind != OpKind::BindPipeline || has_writer) return;
        Pipeline* pipeline = device.objects.pin<Pipeline>(op.handle);
        has_writer = pipeline == nullptr || pipeline->interface().may_write();
    });
    return has_writer;
}

}  // namespace

const Accesses& accesses_of(Device& device, Recording& recording, Accesses::Depth depth) {
    using Depth = Accesses::Depth;
    Accesses& found = recording.accesses;
    if (found.depth >= depth) return found;
    if (!recording.has_binds() || (depth == Depth::AllWrites && draws_may_write(device, recording)))
        depth = Depth::Full;
    if (found.depth == Depth::None || depth == Depth::Full) {
        found.all.clear();
        found.writes.clear();
        AccessReader reader(device, found);
        const auto read = [&](const Op& op, const Place& place) { reader.read(op, place); };
        if (depth == Depth::Full && recording.has_binds()) {
            recording.for_each_op(read);
        } else {
            recording.for_each_indexed_op(read);
        }
    }
    found.depth = depth;
    return found;
}

const std::vector<Ref<Resource>>& drawn_resources(Device& device, Recording& recording) {
    auto& drawn = recording.accesses.drawn;
    if (std::exchange(recording.accesses.knows_drawn, true)) return drawn;
    drawn.clear();
    const auto add = [&](ObjectType type, Handle handle) {
        Object* object = device.objects.pin(type, handle);
        if (object == nullptr) return;
        drawn.push_back(is_view(type) ? static_cast<View*>(object)->resource : static_cast<Resource*>(object));
    };
    recording.for_each_first_bind([&](const Op& op) {
        if (op.type == Buffer::kType) return add(op.type, op.handle);
        if (op.kind == OpKind::PushDescriptor) return add(op.as<PushOp>().held, op.handle);
        const DescriptorSet* set = bound_set(op);
        if (set == nullptr) return;
        for (const Binding& binding : set->bindings->all) {
            // Only an array's first element is ever known to be read.
            if (binding.kept() && binding.count > 0)
                add(resource_type_of(binding.type), set->descriptors[binding.first_descriptor].resource);
        }
    });
    return drawn;
}

}  // namespace fencepost
