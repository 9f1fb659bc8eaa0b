#include "record/summary_builder.h"

#include <bit>

namespace fencepost {
namespace {

bool holds_only_quiet(const Catalog& catalog, DescriptorSet& set, uint32_t family) {
    const Bindings* bindings = set.bindings;
    if (bindings == nullptr || bindings->any_table) return false;
    const uint64_t key = mix(mix(catalog.changes.count(), set.version.load(std::memory_order_relaxed)), family) | 1;
    if (set.quiet_key == key) return true;
    bool quiet = true;
    for_each_plain_descriptor(set, [&](const Descriptor& each) {
        quiet = quiet && (!each.sampler || each.sampler.alive()) &&
                (!each.target || (each.target.alive() && is_quiet(catalog, *each.target.object, each.layout, family)));
    });
    if (quiet) set.quiet_key = key;
    return quiet;
}

}  // namespace

bool is_quiet(const Catalog& catalog, Object& object, Layout layout, uint32_t family) {
    if (object.type == DescriptorSet::kType)
        return holds_only_quiet(catalog, static_cast<DescriptorSet&>(object), family);
    const Resource* resource = resource_of(object);
    return resource != nullptr && resource->quiet.get().allows_read(layout, family) && resource->backing.get().alive();
}

bool deferred_is_quiet(const Catalog& catalog, const Recording& recording) {
    return std::ranges::all_of(recording.summary.uses, [&](const Use& use) {
        return !use.deferred || !use.object.alive() ||
               is_quiet(catalog, *use.object.object, use.layout, recording.facts.family);
    });
}

SummaryBuilder::SummaryBuilder(const Catalog& its_catalog, const Recording& its_recording, Summary& its_summary,
                               Detail its_detail)
    : catalog(its_catalog), recording(its_recording), summary(its_summary), detail(its_detail) {
    summary.clear();
    summary.scratch.addressed.clear();
    const size_t fitting = std::bit_ceil(recording.size() / 32 + 1);
    resize_names(std::max<size_t>(std::min(fitting, summary.scratch.names.size()), 16));
}

void SummaryBuilder::resize_names(size_t size) {
    summary.scratch.names.assign(size, Name{});
    names_ = summary.scratch.names.data();
    name_shift_ = 64 - std::countr_zero(size);
}

void SummaryBuilder::remember(const Name& name) {
    if (++name_count_ * 3 > summary.scratch.names.size()) {
        const std::vector<Name> old = std::move(summary.scratch.names);
        resize_names(old.size() * 4);
        for (const Name& each : old) {
            if (each.handle != 0) *slot_of(each.type, each.handle) = each;
        }
    }
    *slot_of(name.type, name.handle) = name;
}

void SummaryBuilder::note_lost(const Ref<>& object) {
    if (!summary.lost) summary.lost = {op, position, object, catalog.objects.grave_of(object)};
}

Object* SummaryBuilder::find(ObjectType type, Handle handle) {
    Object* object = handle ? catalog.objects.pin(type, handle) : nullptr;
    if (object != nullptr && object->born_epoch <= epoch) [[likely]] {
        const bool is_simple =
            type == Buffer::kType || (type == Image::kType && !static_cast<Image*>(object)->disjoint);
        const Ref<> backing = is_simple ? static_cast<Resource*>(object)->backing.get() : Ref<>();
        if (backing.alive()) return object;
        const auto look_at = [&](const Ref<>& support) {
            if (!support.alive()) note_lost(support);
        };
        for_each_support(*object, look_at);
        return object;
    }
    if (!handle || summary.lost) return nullptr;
    // With no grave and no successor, it may have come from a command that the layer does not know.
    const auto grave = catalog.objects.grave_since(type, handle, epoch);
    if (grave || object != nullptr) summary.lost = {op, position, {}, grave};
    return nullptr;
}

Object* SummaryBuilder::name(ObjectType type, Handle handle) {
    Object* object = find(type, handle);
    if (object != nullptr) add_use(object, Via::Name);
    return object;
}

SummaryBuilder::Name SummaryBuilder::first_bind(const Op& bind_op) {
    Name name{bind_op.handle.value, kNoUse, bind_op.type, true};
    if (bind_op.type == ObjectType::None) return name;
    Ref<> object;
    if (bind_op.kind == OpKind::BindSet) {
        const auto& bind = bind_op.as<BindSetOp>();
        object = Ref<DescriptorSet>(bind.set, bind.handle, bind.generation);
        if (object.pin() != nullptr && detail == Detail::Needed) bind.set->bound_by.add(recording.state());
        if (!object.alive() || static_cast<uint16_t>(bind.set->version) != bind.version) note_lost(object);
    } else {
        object = find(bind_op.type, bind_op.handle);
    }
    if (object.alive()) {
        name.use = static_cast<uint32_t>(summary.uses.size());
        Use& use = add_use(object, Via::Name);
        use.op = &bind_op;
        use.deferred = detail == Detail::Needed && bind_op.kind > OpKind::BindShader &&
                       is_quiet(catalog, *object.object, kAnyLayout, recording.facts.family);
        summary.has_deferred |= use.deferred;
        name.expands = !use.deferred;
    }
    remember(name);
    return name;
}

Buffer* SummaryBuilder::buffer_at(uint64_t address, Via& via) {
    constexpr size_t kMostRecent = 16;
    if (const Addressed* recent = recent_buffer_at(address)) {
        via = recent->via;
        return recent->buffer.pin();
    }
    Addressed found{{0, 0}};
    catalog.addresses.for_each_at(ByteRange::of(address, 1), [&](const Placement& each) {
        auto* buffer = static_cast<Buffer*>(each.resource.object);
        // A buffer can outlive its memory, whose addresses then go to another.
        if (const Ref<> memory = buffer->backing.get(); memory && !memory.alive()) return;
        found.via = found.buffer ? Via::SharedAddress : Via::Address;
        // Of several, the one that reaches furthest loses the least.
        if (each.region.span.end <= found.addresses.end) return;
        found.addresses = each.region.span;
        found.buffer = buffer;
    });
    if (!found.buffer) return nullptr;
    auto& recent = summary.scratch.addressed;
    (recent.size() < kMostRecent ? recent.emplace_back() : recent[addresses_looked_up_++ % kMostRecent]) = found;
    via = found.via;
    return found.buffer.pin();
}

bool SummaryBuilder::lengthen_read(const Resource& buffer, ByteRange bytes, AccessType type, Grade grade) {
    constexpr size_t kMostLookedAt = 4;
    const auto open = std::span(summary.accesses).subspan(first_open_read_);
    const auto recent = open.last(std::min(open.size(), kMostLookedAt));
    for (auto each = recent.rbegin(); each != recent.rend() && !each->writes(); ++each) {
        const bool is_alike = each->resource.object == &buffer && each->type == type && each->call == op->call &&
                              each->grade.certainty == grade.certainty && each->grade.extent == Extent::Exact &&
                              !each->atomic && !each->region.stripes;
        if (!is_alike || each->region.span.end != bytes.begin) continue;
        each->region.span.end = bytes.end;
        return true;
    }
    return false;
}

void SummaryBuilder::start_filter() {
    filter_size_ = std::min(std::bit_ceil(recording.size() / 16 + 1), filter_.size());
    std::fill_n(filter_.begin(), filter_size_, 0);
}

}  // namespace fencepost
