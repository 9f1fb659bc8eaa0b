#include "record/launch_replay.h"

#include <bit>
#include <cstring>

#include "platform/compiler.h"

namespace fencepost {
namespace {

using shaders::Footprint;
using shaders::Launch;
using shaders::Touch;

// Of a table, a shader that may reach more entries than this is taken to reach any.
constexpr uint32_t kMostTableEntries = 64;

bool is_empty(const Op& op) { return op.kind == OpKind::LaunchIndirect && LaunchSize{op.slot} == LaunchSize::Empty; }
bool is_indexed(const Op& op) {
    return op.kind == OpKind::DrawIndexed ||
           (op.kind == OpKind::LaunchIndirect && LaunchSize{op.slot} == LaunchSize::UnknownAndIndexed);
}

Launch launch_of(const Op& op) {
    if (op.kind == OpKind::Dispatch)
        return {Launch::Kind::Groups, op.as<DispatchOp>().first, op.as<DispatchOp>().count};
    if (op.kind == OpKind::LaunchIndirect) return {};
    const auto& draw = op.as<DrawOp>();
    return {op.kind == OpKind::Draw ? Launch::Kind::Vertices : Launch::Kind::IndexedVertices,
            {draw.first, draw.first_instance},
            {draw.count, draw.instances, 1}};
}

// One attribute of the vertices in `vertices`.
Region attribute_bytes(const ByteRange& attribute, uint64_t stride, Interval<uint64_t> vertices) {
    if (stride == 0 || vertices.size() == 1) return {.span = attribute.moved_by(vertices.begin * stride)};
    const uint64_t end = vertices.end == vertices.kMost ? vertices.kMost : (vertices.end - 1) * stride + attribute.end;
    const Stripes gaps{static_cast<uint32_t>(stride), static_cast<uint32_t>(attribute.begin % stride),
                       static_cast<uint32_t>(attribute.size())};
    return {.span = {vertices.begin * stride + attribute.begin, end},
            .stripes = attribute.size() < stride ? gaps : Stripes{}};
}

uint64_t hash_of(const Region& region) {
    const uint64_t box = uint64_t{region.x.begin} << 32 ^ uint64_t { region.x.end } << 16 ^ region.y.begin ^
                         uint64_t { region.y.end } << 48 ^ uint64_t { region.z.begin } << 40 ^
                         uint64_t { region.z.end } << 8;
    const uint64_t rest =
        uint64_t{region.stripes.phase} << 32 | region.aspects << 16 | region.mips.begin << 8 | region.mips.end;
    return mix(mix(scramble(region.span.begin) + box, region.span.end), rest);
}

}  // namespace

void LaunchReplay::bind_shader(const Op& op) {
    Bound& bound = bound_at(op);
    if (std::exchange(bound.has_pipeline, false) || bound.stage_count == 0) bound.stages.fill({nullptr, 0});
    bound.stage_count = kShaderStages;
    bound.stages[op.slot].op = op.handle ? &op : nullptr;
    if (!is_sample_) read_stages(bound);
}

void LaunchReplay::read_stages(Bound& bound) {
    if (bound.stage_count == 0) return;
    bound.changed_sets = ~0U;
    bound.traits = {.known = true};
    for (uint32_t i = 0; i < bound.stage_count; ++i) {
        if (bound.stages[i].op == nullptr) continue;
        const Program::Traits traits = read_stage(bound.stages[i]);
        bound.traits.known &= traits.known;
        bound.traits.always_expands |= traits.always_expands;
        bound.traits.reads_vertices |= traits.reads_vertices;
        bound.traits.color_outputs |= traits.color_outputs;
        bound.traits.doubt = std::max(bound.traits.doubt, traits.doubt);
    }
}

const Program& LaunchReplay::program_of(const Stage& stage) {
    auto& programs = builder_.summary.scratch.programs;
    Use& use = builder_.summary.uses[stage.use];
    if (use.program == 0) {
        programs.push_back(static_cast<Pipeline*>(use.object.object)->program());
        use.program = static_cast<uint32_t>(programs.size());
    }
    return *programs[use.program - 1];
}

void LaunchReplay::push_descriptor(const PushOp& op) {
    if (op.slot >= kMostSets) return reach(Cap::BoundSets);
    if (op.index >= kMostPushed) return reach(Cap::PushedDescriptors);
    Bound& bound = bound_at(op);
    const uint32_t bit = 1U << op.slot;
    if (bound.push_slot != op.slot || bound.push_bindings != op.bindings) bound.pushed_descriptors = 0;
    bound.push_slot = op.slot;
    bound.push_bindings = op.bindings;
    bound.pushed[op.index] = &op;
    bound.pushed_descriptors |= uint64_t{1} << op.index;
    bound.bound_sets &= ~bit;
    bound.expanded_sets |= bit;
    bound.changed_sets |= bit;
}

void LaunchReplay::push_constants(const PushConstantsOp& op) {
    if (op.offset > PushConstantsOp::kMostBytes - op.slot) return reach(Cap::PushConstants);
    for_each_bind_point(op.stages, [&](BindPoint point) {
        Bound& bound = bound_[static_cast<size_t>(point)];
        // A valid shader reads nothing that has not been pushed, so a gap may hold anything.
        if (op.offset > bound.constant_bytes)
            std::memset(&bound.constants[bound.constant_bytes], 0, op.offset - bound.constant_bytes);
        std::memcpy(bound.constants.data() + op.offset, &op + 1, op.slot);
        bound.constant_bytes = std::max(bound.constant_bytes, op.offset + op.slot);
    });
}

void LaunchReplay::forget_bindings() {
    for (Bound& bound : bound_) {
        bound.stage_count = bound.bound_sets = bound.constant_bytes = 0;
        bound.push_slot = kMostSets;
        bound.traits = kUnknownShaders;
    }
    expanded_buffers_ = 0;
    feedback_ = {};
}

void LaunchReplay::use_attachments(const Op& op, uint64_t state, uint64_t key) {
    if (is_empty(op)) return;
    last_attachments_ = key;
    attachments_segment_ = builder_.segment;
    if (!builder_.is_new_in_segment(key)) return;
    builder_.add_step(Step::Kind::UseAttachments, builder_.summary.attachment_uses.size());
    const bool is_sure = bound_[0].traits.known && !conditional_;
    builder_.summary.attachment_uses.push_back(is_sure ? AttachmentUse::of_draw(state, bound_[0].traits.color_outputs)
                                                       : AttachmentUse{.unknown = true});
}

void LaunchReplay::finish() {
    for (size_t doubt = 0; doubt < counts_.size(); ++doubt) {
        if (counts_[doubt] != 0) builder_.summary.counts.push_back({static_cast<Doubt>(doubt), counts_[doubt]});
    }
    builder_.summary.scratch.programs.clear();
}

void LaunchReplay::expand(const Op& op, Bound& bound, bool discards) {
    const bool is_draw = op.bind_point == BindPoint::Graphics;
    current_ = &bound;
    launch_ = launch_of(op);
    launch_.push_constants = {bound.constants.data(), bound.constant_bytes};
    may_defer_ = is_draw && builder_.detail == Detail::Needed;
    doubt_ = std::max(bound.traits.known ? Doubt::None : Doubt::UnreadShader,
                      conditional_ ? Doubt::ConditionalRendering : Doubt::None);
    const bool is_flat = op.kind == OpKind::Dispatch && launch_.first[2] == 0 && launch_.count[2] == 1;
    if (std::exchange(bound.was_flat, is_flat) != is_flat) bound.changed_sets = ~0U;
    if (op.kind == OpKind::LaunchIndirect) doubt_ = std::max(doubt_, Doubt::IndirectSize);
    if (std::exchange(bound.segment, builder_.segment) != builder_.segment) bound.changed_sets = ~0U;
    const uint32_t expanded = may_defer_ ? bound.expanded_sets | ~bound.bound_sets : ~0U;
    const uint32_t changed = bound.changed_sets & expanded;
    const auto is_in = [](uint32_t sets, uint32_t set) { return set < kMostSets && (sets >> set & 1) != 0; };

    for (uint32_t i = 0; i < bound.stage_count; ++i) {
        if (bound.stages[i].op == nullptr || bound.stages[i].use == SummaryBuilder::kNoUse) continue;
        const Program& general = program_of(bound.stages[i]);
        const Program& program = is_flat && general.flat ? *general.flat : general;
        doubt_ = std::max(doubt_, program.traits.doubt);
        uint32_t skipped_set = kMostSets;
        uint32_t last_set = kMostSets;
        for (const shaders::UsedBinding& used : program.bindings) {
            if (!is_in(changed, used.set) || is_sample_) continue;
            if (std::exchange(last_set, used.set) != used.set && was_used_statically(used.set, bound.stages[i]))
                skipped_set = used.set;
            if (used.set != skipped_set) use_statically(used);
        }
        if (is_empty(op)) continue;
        for (const Program::Site& site : program.sites) {
            const uint32_t set = site.site->set;
            if (discards && site.shader->stage == VK_SHADER_STAGE_FRAGMENT_BIT) continue;
            if (site.writes || set == shaders::Site::kAddress || is_in(site.site->fixed ? changed : expanded, set))
                touch(site);
        }
    }
    for (uint32_t rest = builder_.detail == Detail::Complete ? changed & bound.bound_sets : 0; rest != 0;
         rest &= rest - 1) {
        const BindSetOp& bind = *bound.sets[std::countr_zero(rest)];
        builder_.add_use(Ref<DescriptorSet>(bind.set, bind.handle, bind.generation), Via::Name).by_shaders = true;
    }
    if (is_empty(op)) return;
    if (!bound.traits.known) excuse_unknown_shaders();
    if (is_draw) read_buffers(bound);
    if ((expanded_buffers_ & kCaptureBit) != 0 && is_draw) [[unlikely]] {
        capture(bound);
    }
    // A later command may be surer to use them.
    if (op.kind != OpKind::LaunchIndirect && !conditional_ && !discards) bound.changed_sets = 0;
    ++counts_[static_cast<size_t>(doubt_)];
}

const Bindings* LaunchReplay::bindings_at(uint32_t set) const {
    if (set >= kMostSets) return nullptr;
    if (set == current_->push_slot) return current_->push_bindings;
    if ((current_->bound_sets >> set & 1) == 0) return nullptr;
    const BindSetOp& bind = *current_->sets[set];
    return bind.set->generation() == bind.generation ? bind.set->bindings.get() : nullptr;
}

Descriptor LaunchReplay::descriptor_at(uint32_t set, uint32_t index) const {
    if (set != current_->push_slot) return current_->sets[set]->set->at(index);
    const bool is_pushed = index < kMostPushed && (current_->pushed_descriptors >> index & 1) != 0;
    return is_pushed ? current_->pushed[index]->descriptor : Descriptor{};
}

std::optional<std::array<uint64_t, 3>> LaunchReplay::size_of(uint32_t set, uint32_t number, uint32_t element) const {
    const Bindings* bindings = bindings_at(set);
    const Binding* binding = bindings != nullptr ? bindings->find(number) : nullptr;
    if (binding == nullptr || binding->updatable_in_use || element >= binding->descriptors()) return std::nullopt;
    return size_of_target(descriptor_at(set, binding->first_descriptor + element));
}

// Unless its descriptors are listed, a set needs one look for each pipeline.
bool LaunchReplay::was_used_statically(uint32_t set, const Stage& stage) {
    if (builder_.detail != Detail::Needed || (current_->bound_sets >> set & 1) == 0) return false;
    return !builder_.is_new(mix(scramble(current_->sets[set]->handle.value), uint64_t{stage.use} << 8 | set));
}

// Every descriptor of a variable that a shader names must be valid, unless the binding is a table.
void LaunchReplay::use_statically(const shaders::UsedBinding& used) {
    const Bindings* bindings = bindings_at(used.set);
    const Binding* binding = bindings != nullptr ? bindings->find(used.binding) : nullptr;
    if (binding == nullptr || binding->is_table()) return;
    const bool is_pushed = used.set == current_->push_slot;
    for (uint32_t i = 0; i < std::min(binding->descriptors(), used.length); ++i) {
        const Descriptor descriptor = descriptor_at(used.set, binding->first_descriptor + i);
        for (const Ref<>& held : {descriptor.target, descriptor.sampler}) {
            if (!held) continue;
            if (const Ref<> destroyed = first_destroyed(held)) builder_.note_lost(destroyed);
            if (builder_.detail != Detail::Complete && !is_pushed) continue;
            if (!builder_.is_new_in_segment(Handle(held.object).value)) continue;
            builder_.add_use(held, is_pushed ? Via::Name : Via::Descriptor).through =
                is_pushed ? nullptr : current_->sets[used.set];
        }
    }
}

void LaunchReplay::add_unseen(Route route, bool writes, AccessType type) {
    if (builder_.is_new_in_segment(~(static_cast<uint64_t>(type) << 8) - 2 * static_cast<uint64_t>(route) - writes))
        builder_.add_step(Step::Kind::UnseenAccess, static_cast<size_t>(route), writes).type = type;
}

// Null if an earlier access stands for this one, or it is deferred.
FENCEPOST_ALWAYS_INLINE inline Access* LaunchReplay::add_once(Resource& resource, const Region& region, AccessType type,
                                                              Grade grade, Layout layout, Via via, bool atomic) {
    if (!is_write(type)) {
        const uint64_t which = mix(Handle(&resource).value, static_cast<uint32_t>(layout));
        if (may_defer_read(resource, layout)) {
            if (!builder_.is_new_in_segment(which)) return nullptr;
            Use& use = builder_.add_use(&resource, via == Via::Address && !grade.happens() ? Via::SharedAddress : via);
            use.layout = layout;
            use.deferred = builder_.summary.has_deferred = true;
            return nullptr;
        }
        const uint64_t how = static_cast<uint64_t>(type) << 16 | static_cast<uint64_t>(grade.certainty) << 8 |
                             static_cast<uint64_t>(grade.extent);
        if (!builder_.is_new_in_segment(mix(which + how, hash_of(region)))) return nullptr;
        builder_.summary.reads_of_draws += may_defer_ ? 1 : 0;
        const bool is_plain =
            resource.type == Buffer::kType && grade.extent == Extent::Exact && !atomic && !region.stripes;
        if (is_plain && builder_.op->bind_point == BindPoint::Graphics &&
            builder_.lengthen_read(resource, region.span, type, grade))
            return nullptr;
    }
    Access& access = builder_.add_access(resource, region, type, grade);
    access.via = via;
    access.atomic = atomic;
    return &access;
}

// Draws mostly push addresses in a few quiet buffers, and one deferred use stands for all their reads of each.
bool LaunchReplay::repeats_deferred_read(const Program::Site& site) {
    const SiteDoubt& last = last_doubt_of(site);
    const uint32_t offset = site.site->pointer_offset;
    uint64_t pointer = 0;
    if (last.site != &site || last.launch != launch_.kind || offset + sizeof(pointer) > launch_.push_constants.size())
        return false;
    std::memcpy(&pointer, &launch_.push_constants[offset], sizeof(pointer));
    const SummaryBuilder::Addressed* recent = builder_.recent_buffer_at(pointer);
    if (recent == nullptr || recent->deferred_in != builder_.segment) return false;
    doubt_ = std::max(doubt_, last.doubt);
    return true;
}

void LaunchReplay::touch(const Program::Site& site) {
    const shaders::Site& facts = *site.site;
    if (facts.pointer_offset != shaders::Site::kNoPointer && may_defer_ && repeats_deferred_read(site)) return;
    Footprint footprint =
        facts.fixed ? *facts.fixed : site.shader->evaluate(&facts - site.shader->sites.data(), launch_, *this);
    if (footprint.certainty == Certainty::Never) return;
    Grade grade = grade_of(footprint);
    if (launch_.kind == Launch::Kind::Indirect) grade.lower_to(Certainty::Likely, Doubt::IndirectSize);
    if (site.is_doubtful) grade.lower_to(Certainty::Possible, Doubt::UnknownCondition);
    if (conditional_) grade.lower_to(Certainty::Possible, Doubt::ConditionalRendering);
    footprint.certainty = grade.certainty;
    footprint.doubt = grade.doubt;
    doubt_ = std::max(doubt_, grade.doubt);
    if (facts.set == shaders::Site::kAddress) return touch_address(site, footprint);

    const Bindings* bindings = bindings_at(facts.set);
    if (const Binding* binding = bindings != nullptr ? bindings->find(facts.binding) : nullptr)
        return touch_binding(facts.set, *binding, footprint, site.stage, facts.touch);
    doubt_ = Doubt::UnseenDescriptors;
    add_unseen(Route::Address, site.writes);
    add_unseen(Route::Table, site.writes);
}

void LaunchReplay::touch_address(const Program::Site& site, const Footprint& footprint) {
    Via via{};
    Buffer* buffer = footprint.bytes.begin != 0 ? builder_.buffer_at(footprint.bytes.begin, via) : nullptr;
    if (buffer == nullptr) {
        doubt_ = std::max(doubt_, Doubt::AddressFromMemory);
        return add_unseen(Route::Address, site.writes, shader_access(site.stage, ShaderAccess::StorageRead));
    }
    const uint64_t base = buffer->address;
    const Stripes stripes = footprint.stripes;
    const ByteRange bytes =
        footprint.reaches_back ? ByteRange{} : ByteRange::of(footprint.bytes.begin - base, footprint.bytes.size());
    const Region region{.span = bytes.clipped_to(buffer->whole.span),
                        .stripes = stripes ? stripes.moved_by(stripes.period - base % stripes.period) : stripes};
    if (!site.writes && !conditional_ && !region.empty() && via == Via::Address &&
        may_defer_read(*buffer, kAnyLayout)) {
        last_doubt_of(site) = {&site, launch_.kind, footprint.doubt};
        if (auto* recent = builder_.recent_buffer_at(footprint.bytes.begin)) recent->deferred_in = builder_.segment;
    }
    const AccessType type =
        shader_access(site.stage, site.writes ? ShaderAccess::StorageWrite : ShaderAccess::StorageRead);
    const bool atomic = site.site->touch == Touch::AtomicRead || site.site->touch == Touch::AtomicWrite;
    if (!region.empty()) add_once(*buffer, region, type, grade_of(footprint), kAnyLayout, via, atomic);
}

FENCEPOST_COLD void LaunchReplay::note_slot(uint32_t set, const Binding& binding, uint32_t element,
                                            const DescriptorAccess& access) {
    builder_.summary.scratch.slots.push_back({access.resource, access.region, builder_.position, access.type, set,
                                              binding.number,
                                              binding.count > 1 ? std::optional(element) : std::nullopt});
}

void LaunchReplay::touch_binding(uint32_t set, const Binding& binding, const Footprint& footprint, uint32_t stage,
                                 Touch touch) {
    const bool writes = touch == Touch::Write || touch == Touch::AtomicWrite;
    const bool is_pushed = set == current_->push_slot;
    const auto elements = footprint.elements.clipped_to({0, binding.descriptors()});
    if (binding.is_table() && !is_pushed && elements.size() > kMostTableEntries) {
        doubt_ = std::max(doubt_, Doubt::EntryFromMemory);
        if (binding.type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT) return add_unseen(Route::Table, writes);
        return add_unseen(Route::Table, writes, type_of(binding.type, stage, touch));
    }
    if (is_pushed && binding.first_descriptor + elements.end > kMostPushed) doubt_ = Doubt::UnseenDescriptors;

    for (uint32_t element = elements.begin; element < elements.end; ++element) {
        const uint32_t index = binding.first_descriptor + element;
        uint32_t dynamic_offset = 0;
        if (binding.dynamic() && !is_pushed) {
            const auto offsets = current_->sets[set]->dynamic_offsets();
            if (binding.first_dynamic_offset + element >= offsets.size()) return;
            dynamic_offset = offsets[binding.first_dynamic_offset + element];
        }
        if (builder_.detail == Detail::Slots) [[unlikely]] {
            note_slot(set, binding, element, {descriptor_at(set, index), dynamic_offset, footprint, stage, touch});
        }
        if (binding.is_table() && !is_pushed) {
            const BindSetOp& bind = *current_->sets[set];
            const uint64_t place =
                hash_of({footprint.bytes, footprint.x, footprint.y}) + footprint.z.begin + dynamic_offset;
            const uint64_t how = uint64_t{index} << 16 | stage << 8 | static_cast<uint64_t>(footprint.certainty);
            if (!writes && !builder_.is_new_in_segment(mix(mix(place, bind.handle.value), how))) continue;
            append(builder_.summary.table_reads, [&] {
                return TableRead{{bind.set, bind.handle, bind.generation},
                                 index,
                                 builder_.op,
                                 builder_.position,
                                 dynamic_offset,
                                 stage,
                                 touch,
                                 footprint};
            });
            if (writes) builder_.close_reads();
            builder_.extend_step(Step::Kind::TableReads, builder_.summary.table_reads.size());
            continue;
        }
        const DescriptorAccess found(descriptor_at(set, index), dynamic_offset, footprint, stage, touch);
        if (found.resource == nullptr) continue;
        reads_feedback_ |= found.type == AccessType::InputAttachmentRead && allows_feedback(found.layout);
        if (found.resource->sparse) doubt_ = std::max(doubt_, Doubt::SparseResource);
        if (Access* access = add_once(*found.resource, found.region, found.type, found.grade, found.layout,
                                      Via::Descriptor, found.atomic)) {
            found.complete(*access);
        }
    }
}

void LaunchReplay::read_bound(const BindBufferOp& bind, const Region& region, AccessType type, Grade grade) {
    auto* buffer = static_cast<Resource*>(builder_.object_of(builder_.bind(bind)));
    if (buffer == nullptr) return;
    const Region bytes = region.inside({.span = bind.bytes.clipped_to(buffer->whole.span)});
    if (launch_.kind == Launch::Kind::Indirect) grade.lower_to(Certainty::Likely, Doubt::IndirectSize);
    if (conditional_) grade.lower_to(Certainty::Possible, Doubt::ConditionalRendering);
    if (!bytes.empty()) add_once(*buffer, bytes, type, grade, kAnyLayout, Via::Name, false);
}

void LaunchReplay::read_buffers(const Bound& bound) {
    const bool indexed = is_indexed(*builder_.op);
    const bool direct = launch_.kind != Launch::Kind::Indirect;
    if (indexed && (expanded_buffers_ & kIndicesBit) != 0) {
        const uint64_t size = indices_->stride;
        read_bound(*indices_,
                   {.span = direct ? ByteRange::of(launch_.first[0] * size, launch_.count[0] * size) : ByteRange{}},
                   AccessType::IndexRead, {.extent = direct ? Extent::Exact : Extent::Somewhere});
    }
    if (!bound.traits.reads_vertices) return;
    if (indexed) doubt_ = std::max(doubt_, Doubt::IndexedVertices);
    if ((expanded_buffers_ & ~kIndicesBit) == 0 || bound.stages[0].op == nullptr ||
        bound.stages[0].use == SummaryBuilder::kNoUse)
        return;

    const Program& program = program_of(bound.stages[0]);
    const std::vector<VertexRead>* reads = &program.vertex_reads;
    const bool input_is_dynamic = (dynamic_state_ & draw_state::kVertexInput) != 0;
    if (input_is_dynamic) {
        if (vertex_input_ == nullptr) return;
        const auto given = trailing<VertexRead>(*vertex_input_, vertex_input_->slot);
        std::vector<VertexRead>& used = builder_.summary.scratch.vertex_reads;
        used.assign(given.begin(), given.end());
        keep_used_attributes(used, program.vertex_inputs);
        reads = &used;
    }
    for (const VertexRead& read : *reads) {
        if (read.binding >= vertices_.size() || (expanded_buffers_ >> read.binding & 1) == 0) continue;
        const BindBufferOp& bind = *vertices_[read.binding];
        // With all of the vertex input dynamic, the later of the two commands that set a stride wins.
        const bool bind_has_stride = bind.stride != BindBufferOp::kPipelineStride;
        const bool takes_stride = input_is_dynamic ? bind_has_stride && static_cast<const Op*>(&bind) > vertex_input_
                                                   : (dynamic_state_ & draw_state::kVertexStrides) != 0;
        if (takes_stride && !bind_has_stride) continue;
        const bool exact = direct && (read.per_instance ? !read.has_divisor : !indexed);
        const size_t axis = read.per_instance ? 1 : 0;
        const auto vertices =
            exact ? Interval<uint64_t>::of(launch_.first[axis], launch_.count[axis]) : Interval<uint64_t>{};
        read_bound(bind, attribute_bytes(read.bytes, takes_stride ? bind.stride : read.stride, vertices),
                   AccessType::VertexRead,
                   exact ? Grade{}
                         : Grade{Certainty::Certain, Extent::Somewhere,
                                 direct ? Doubt::IndexedVertices : Doubt::IndirectSize});
    }
}

}  // namespace fencepost
