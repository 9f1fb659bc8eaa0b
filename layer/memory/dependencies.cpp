#include "memory/dependencies.h"

#include "objects/pipeline.h"
#include "objects/render_pass.h"

namespace fencepost {
namespace {

// Visits the objects without which a pinned one cannot be used, and theirs in turn.
template <typename Visit>
void for_each_support(Object& object, Visit& visit) {
    const auto visit_with_supports = [&](const Ref<>& support) {
        if (!support) return;
        visit(support);
        if (Object* live = support.pin()) for_each_support(*live, visit);
    };
    if (is_resource(object.type)) {
        visit_with_supports(static_cast<Resource&>(object).backing);
    } else if (is_view(object.type)) {
        visit_with_supports(static_cast<View&>(object).resource);
    } else if (object.type == ObjectType::Framebuffer) {
        for (const Ref<>& view : static_cast<Framebuffer&>(object).views) visit_with_supports(view);
    }
}

// Visits what the descriptors of one binding hold, with its supports.
template <typename Visit>
void for_each_held(const Registry& objects, const DescriptorSet& set, const Binding& binding, Visit visit) {
    if (!binding.kept()) return;
    for (uint32_t i = 0; i < binding.count; ++i) {
        const Descriptor& descriptor = set.descriptors[binding.first_descriptor + i];
        if (Object* sampler = objects.pin(ObjectType::Sampler, descriptor.sampler)) visit(Ref<>(sampler));
        if (Object* held = objects.pin(resource_type_of(binding.type), descriptor.resource)) {
            visit(Ref<>(held));
            for_each_support(*held, visit);
        }
    }
}

class NameResolver {
  public:
    NameResolver(Device& device, Recording& recording)
        : device_(device),
          found_(recording.dependencies),
          visit_(++device.last_visit),
          has_pushes_(recording.facts.has_pushes && !device.pushes_partially_bound && !device.accesses_unknown) {}

    void read(const Op& op, const Place& place) {
        if (op.kind == OpKind::Context) epoch_ = op.as<ContextOp>().epoch;
        if (op.kind >= OpKind::BindPipeline && has_pushes_) follow_pushes(op, place);
        if (op.type == ObjectType::None) return;
        // Binds repeat the same few handles. Their first place is as good as their last, since draws follow both.
        if (op.kind >= OpKind::BindPipeline &&
            !device_.repeats.is_new(mix(seed_ + uint64_t(op.type), op.handle.value))) {
            return;
        }
        if (op.kind == OpKind::BindSet) {
            const auto& bind = op.as<BindSetOp>();
            add(BoundState::set_of(bind), place, bind.version);
            return;
        }
        add_named(op.type, op.handle, place);
    }

  private:
    void add_named(ObjectType type, Handle handle, const Place& place) {
        Object* object = device_.objects.pin(type, handle);
        if (object != nullptr && object->born_epoch <= epoch_) {
            if (!add(object, place)) return;
            const auto add_support = [&](const Ref<>& support) { add(support, place); };
            for_each_support(*object, add_support);
        } else if (!found_.lost) {
            // With no grave and no successor, it may have come from a command that the layer does not know.
            const auto grave = device_.objects.grave_since(type, handle, epoch_);
            if (grave || object != nullptr) found_.lost = {place, grave};
        }
    }

    // A pushed resource counts as named by the first command whose shaders use it.
    void follow_pushes(const Op& op, const Place& place) {
        BoundState& state = states_[static_cast<size_t>(op.bind_point)];
        state.follow(op);
        if (!runs_shaders(op) || !std::exchange(state.pushes_changed, false)) return;
        Pipeline* pipeline = device_.objects.pin<Pipeline>(state.pipeline);
        if (pipeline == nullptr) return;
        for (const ShaderBinding& used : pipeline->interface().bindings) {
            const PushOp* pushed = used.surely_used ? state.pushed_at(used.set, used.binding) : nullptr;
            if (pushed != nullptr && pushed->handle) add_named(pushed->held, pushed->handle, place);
        }
    }

    // Returns false for a repeat.
    bool add(const Ref<>& object, const Place& place, uint32_t set_version = 0) {
        Object* live = object.pin();
        if (live != nullptr && live->marks.visit == visit_) {
            found_.named[live->marks.visit_index].place = place;
            return false;
        }
        if (live != nullptr) {
            live->marks.visit = visit_;
            live->marks.visit_index = static_cast<uint32_t>(found_.named.size());
        }
        found_.named.push_back({object, place, set_version});
        return true;
    }

    Device& device_;
    Dependencies& found_;
    uint64_t visit_;
    uint64_t seed_ = device_.repeats.fresh_seed();
    uint64_t epoch_ = 0;
    bool has_pushes_;
    BoundStates states_;
};

// Only a likely hit needs to know which pipelines ran with which sets.
const std::vector<Dependencies::SetUse>& set_uses_of(Device& device, Recording& recording) {
    Dependencies& found = recording.dependencies;
    if (std::exchange(found.has_set_uses, true)) return found.set_uses;
    found.set_uses.clear();
    const uint64_t seed = device.repeats.fresh_seed();
    BoundStates states;
    recording.for_each_op([&](const Op& op, const Place& place) {
        if (op.kind < OpKind::BindPipeline) return;
        BoundState& state = states[static_cast<size_t>(op.bind_point)];
        state.follow(op);
        if (!runs_shaders(op)) return;
        state.take_changed_sets([&](const BindSetOp& bind) {
            if (!device.repeats.is_new(mix(mix(seed + bind.slot, bind.handle.value), state.pipeline.value))) return;
            found.set_uses.push_back(
                {BoundState::set_of(bind), device.objects.pin<Pipeline>(state.pipeline), bind.slot, place});
        });
    });
    return found.set_uses;
}

void mark(const Clock& host, const Ref<>& object, Point use) {
    Object* live = object.pin();
    if (live == nullptr) return;
    Object::Marks& marks = live->marks;
    if (marks.last_use.lane != use.lane) {
        marks.used_elsewhere |= !host.covers(marks.last_use);
        marks.last_use = use;
    }
    marks.last_use.tick = std::max(marks.last_use.tick, use.tick);
}

// Everything in a bound set is marked, whether or not a shader uses it: marks only narrow the search.
void mark_execution(Device& device, uint32_t lane, const Execution& execution) {
    const auto mark_used = [&](const Ref<>& object) { mark(device.schedule.host(), object, {lane, execution.end}); };
    for (const auto& named : dependencies_of(device, *execution.recording).named) {
        mark_used(named.object);
        if (named.object.object->type != DescriptorSet::kType) continue;
        const auto* set = static_cast<const DescriptorSet*>(named.object.pin());
        if (set == nullptr || !set->bindings) continue;
        for (const Binding& binding : set->bindings->all) for_each_held(device.objects, *set, binding, mark_used);
    }
}

// Puts off until an object is destroyed or updated the work that other layers do in every submit.
void index_pending_work(Device& device) {
    if (!device.has_unindexed_work.load(std::memory_order_relaxed)) return;
    for (const auto& lane : device.schedule.lanes()) {
        for (auto each = lane->batches.rbegin(); each != lane->batches.rend() && (*each)->end > lane->indexed_until;
             ++each) {
            const Batch& batch = **each;
            for (size_t i = batch.finished; i < batch.executions.size(); ++i) {
                mark_execution(device, lane->index, batch.executions[i]);
            }
        }
        lane->indexed_until = lane->last_tick;
    }
    device.has_unindexed_work.store(false, std::memory_order_release);
}

bool shaders_reach(Device& device, const Dependencies::SetUse& use, const Ref<>& object) {
    const DescriptorSet* set = use.set.pin();
    Pipeline* pipeline = use.pipeline.pin();
    if (set == nullptr || !set->bindings || pipeline == nullptr || device.accesses_unknown) return false;
    return std::ranges::any_of(set->bindings->all, [&](const Binding& binding) {
        bool holds = false;
        for_each_held(device.objects, *set, binding, [&](const Ref<>& held) { holds |= held == object; });
        return holds && std::ranges::any_of(pipeline->interface().bindings, [&](const ShaderBinding& used) {
                   return used.surely_used && used.set == use.slot && used.binding == binding.number;
               });
    });
}

std::optional<PendingUse> find_in(Device& device, Batch& batch, Execution& execution, const Ref<>& object,
                                  UseKind kind) {
    const auto is_pending = [&](const Place& place) {
        return device.schedule.is_pending(execution.at(batch.lane(), place));
    };
    bool binds_sets = false;
    for (const auto& named : dependencies_of(device, *execution.recording).named) {
        binds_sets |= named.object.object->type == DescriptorSet::kType;
        if (kind == UseKind::Any && named.object == object && is_pending(named.place)) {
            return PendingUse{&batch, &execution, named.place};
        }
    }
    if (!binds_sets) return std::nullopt;
    for (const auto& use : set_uses_of(device, *execution.recording)) {
        if (!is_pending(use.place)) continue;
        if (Ref<>(use.set) == object) return PendingUse{&batch, &execution, use.place};
        if (kind == UseKind::Any && shaders_reach(device, use, object))
            return PendingUse{&batch, &execution, use.place, use.set};
    }
    return std::nullopt;
}

}  // namespace

const Dependencies& dependencies_of(Device& device, Recording& recording) {
    Dependencies& found = recording.dependencies;
    if (found.known) return found;
    found.named.clear();
    found.lost.reset();
    found.has_set_uses = false;
    NameResolver resolver(device, recording);
    const auto read = [&](const Op& op, const Place& place) { resolver.read(op, place); };
    if (recording.facts.has_pushes) {
        recording.for_each_op(read);
    } else {
        recording.for_each_naming_op(read);
    }
    found.known = true;
    return found;
}

std::optional<PendingUse> find_pending_use(Device& device, Object& object, UseKind kind) {
    index_pending_work(device);
    const Object::Marks marks = object.marks;
    if (!marks.used_elsewhere && device.schedule.host().covers(marks.last_use)) return std::nullopt;
    for (const auto& lane : device.schedule.lanes()) {
        if (!marks.used_elsewhere && lane->index != marks.last_use.lane) continue;
        for (auto each = lane->batches.rbegin(); each != lane->batches.rend(); ++each) {
            Batch& batch = **each;
            if (batch.withdrawn || (!marks.used_elsewhere && batch.start().tick > marks.last_use.tick)) continue;
            for (size_t i = batch.finished; i < batch.executions.size(); ++i) {
                if (batch.executions[i].reported_in_use) continue;
                if (auto use = find_in(device, batch, batch.executions[i], &object, kind)) return use;
            }
        }
    }
    return std::nullopt;
}

}  // namespace fencepost
