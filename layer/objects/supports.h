#pragma once

#include "objects/descriptors.h"
#include "objects/render_pass.h"

// What an object cannot be used without. Each of those was pinned when it was attached.
namespace fencepost {

// Visits the memory of a resource, the resource of a view and the views of a framebuffer, and theirs in turn.
template <typename Visit>
void for_each_support(Object& object, Visit& visit) {
    const auto visit_with_supports = [&](const Ref<>& support) {
        if (!support) return;
        visit(support);
        if (support.object->type != Memory::kType && support.alive()) for_each_support(*support.object, visit);
    };
    if (is_resource(object.type)) {
        visit_with_supports(static_cast<Resource&>(object).backing.get());
        if (object.type != Image::kType) return;
        for (const SharedRef& memory : static_cast<Image&>(object).later_planes) visit_with_supports(memory.get());
    } else if (is_view(object.type)) {
        visit_with_supports(static_cast<View&>(object).resource.get());
    } else if (object.type == Framebuffer::kType) {
        for (const Ref<>& view : static_cast<Framebuffer&>(object).views) visit_with_supports(view);
    }
}

// Visits an object, if there is one, and then its supports.
template <typename Visit>
void with_supports(const Ref<>& object, Visit& visit) {
    if (!object) return;
    visit(object);
    if (object.alive()) for_each_support(*object.object, visit);
}

// Visits every descriptor of a set that is not in a table.
template <typename Visit>
void for_each_plain_descriptor(const DescriptorSet& set, Visit visit) {
    const Bindings* bindings = set.bindings;
    if (bindings == nullptr) return;
    for (const Binding& binding : bindings->all) {
        for (uint32_t i = 0; !binding.is_table() && i < binding.descriptors(); ++i)
            visit(set.at(binding.first_descriptor + i));
    }
}

// The first of an object and its supports to have been destroyed, if any has.
inline Ref<> first_destroyed(const Ref<>& object) {
    Ref<> destroyed;
    const auto look_at = [&](const Ref<>& each) {
        if (!destroyed && !each.alive()) destroyed = each;
    };
    with_supports(object, look_at);
    return destroyed;
}

}  // namespace fencepost
