#include "record/pass_replay.h"

#include <bit>

namespace fencepost {
namespace {

using Kind = Step::Kind;

bool is_depth_or_stencil(const Region& region) { return (region.aspects & (kDepthAspect | kStencilAspect)) != 0; }
bool loads(VkAttachmentLoadOp load) { return load != VK_ATTACHMENT_LOAD_OP_NONE_EXT; }
bool stores(VkAttachmentStoreOp store) { return store != VK_ATTACHMENT_STORE_OP_NONE; }
bool is_map(AttachmentRole role) { return role == AttachmentRole::ShadingRate || role == AttachmentRole::DensityMap; }

// A load stands for the pass's writes only if they have its dependencies.
VkAttachmentStoreOp store_beside_load(const PassDescription::Plane& plane) {
    return plane.first_subpass == plane.last_subpass ? plane.store : VK_ATTACHMENT_STORE_OP_NONE;
}

// With gaps in the mask, only its first run of views.
ByteRange layers_of(uint32_t view_mask) {
    const int first = std::countr_zero(view_mask);
    return ByteRange::of(first, std::countr_one(view_mask >> first));
}

}  // namespace

// An attachment is all of its image's aspects, whichever its view names.
PassReplay::Plane PassReplay::resolve(Handle handle, uint16_t aspects, const BeginRenderPassOp& op,
                                      uint32_t view_mask) {
    auto* view = static_cast<ImageView*>(builder_.name(ImageView::kType, handle));
    auto* image = view != nullptr ? static_cast<Image*>(resource_of(*view)) : nullptr;
    if (image == nullptr) return {};
    Plane plane{image, view->region};
    plane.subresources.aspects = (aspects & kColorAspect) != 0 ? view->region.aspects & ~(kDepthAspect | kStencilAspect)
                                                               : aspects & image->whole.aspects;
    const ByteRange layers = view_mask != 0 ? layers_of(view_mask) : ByteRange::of(0, op.layers);
    if (!view->layers_are_slices) plane.subresources.span = layers.inside(view->region.span);
    plane.area = plane.subresources;
    plane.subresources.z = {};
    if (view->layers_are_slices)
        plane.area.z = Interval<uint16_t>::of(layers.begin, layers.size()).inside(plane.area.z);
    plane.area.x = Interval<uint32_t>::of(static_cast<uint32_t>(op.area.offset.x), op.area.extent.width);
    plane.area.y = Interval<uint32_t>::of(static_cast<uint32_t>(op.area.offset.y), op.area.extent.height);
    image->open_edges(plane.area);
    if (plane.subresources.empty()) return {};
    // The views beyond a gap change in ways that are not followed.
    if (view_mask != 0 && layers.size() != static_cast<uint64_t>(std::popcount(view_mask)))
        builder_.add_step(Kind::UnseenAccess, static_cast<size_t>(Route::UnknownCommand), 1);
    return plane;
}

// Slices of a volume are one subresource, but are attached together without the flag that aliases need.
bool PassReplay::are_aliases(uint32_t first, uint32_t second) const {
    const Plane& one = planes_[first];
    const Plane& other = planes_[second];
    if (!one.image || !other.image || pass_->planes[first].attachment == pass_->planes[second].attachment) return false;
    const bool is_declared = pass_->planes[first].may_alias && pass_->planes[second].may_alias;
    if (one.image == other.image)
        return one.subresources.overlaps(other.subresources) && (is_declared || !one.area.overlaps(other.area));
    if (!is_declared) return false;
    const Resource& image = *one.image.object;
    const Resource& other_image = *other.image.object;
    return image.backing.get() == other_image.backing.get() &&
           (image.memory_size == 0 || other_image.memory_size == 0 ||
            image.bytes_in_memory().overlaps(other_image.bytes_in_memory()));
}

// Of attachments that share memory, only the last to be used has anything left to bring into its final layout.
bool PassReplay::is_superseded(uint32_t index) const {
    if (!planes_[index].has_alias) return false;
    // An unused attachment wraps round to come first.
    const auto turn = [&](uint32_t plane) { return std::pair(pass_->planes[plane].last_subpass + 1, plane); };
    for (uint32_t other = 0; other < planes_.size(); ++other) {
        if (turn(other) > turn(index) && are_aliases(index, other)) return true;
    }
    return false;
}

// Between equal layouts it changes nothing, but still says which the image must be in.
void PassReplay::transition(uint32_t index, Layout layout, uint32_t to) {
    Plane& plane = planes_[index];
    const uint32_t from = std::exchange(plane.last_used, to);
    const Layout old_layout = std::exchange(plane.layout, layout);
    // An alias in the same image goes on from here, unless it starts by discarding.
    for (uint32_t other = 0; plane.has_alias && other < planes_.size(); ++other) {
        Plane& alias = planes_[other];
        if (alias.image == plane.image && alias.layout != kUndefinedLayout && are_aliases(index, other))
            alias.layout = layout;
    }
    if (!plane.image || (old_layout == layout && from != VK_SUBPASS_EXTERNAL)) return;
    builder_.note_written(*plane.image.object);
    builder_.summary.transitions.push_back(
        {plane.image, plane.subresources, old_layout, layout, index, from, to, plane.has_alias});
    builder_.extend_step(Kind::Transitions, builder_.summary.transitions.size());
}

void PassReplay::load(const Plane& plane, VkAttachmentLoadOp load, VkAttachmentStoreOp store, bool resolves_depth) {
    if (!plane.image || plane.area.empty() || !loads(load)) return;
    const bool reads = load == VK_ATTACHMENT_LOAD_OP_LOAD;
    const AccessType type = is_depth_or_stencil(plane.area)
                                ? (reads ? AccessType::DepthLoadRead : AccessType::DepthLoadWrite)
                                : (reads ? AccessType::ColorRead : AccessType::ColorWrite);
    Access& access = builder_.add_access(*plane.image.object, plane.area, type, {});
    access.role = PassRole::Load;
    access.discards = load == VK_ATTACHMENT_LOAD_OP_DONT_CARE;
    access.stored_later = stores(store);
    access.resolves_depth = resolves_depth;
}

void PassReplay::store(const Plane& plane, VkAttachmentLoadOp load, VkAttachmentStoreOp store) {
    if (!plane.image || plane.area.empty()) return;
    Access& access =
        builder_.add_access(*plane.image.object, plane.area,
                            is_depth_or_stencil(plane.area) ? AccessType::DepthStoreWrite : AccessType::ColorWrite, {});
    access.role = PassRole::Store;
    access.discards = store != VK_ATTACHMENT_STORE_OP_STORE;
    access.only_if_drawn = !stores(store);
    access.follows_load = loads(load) || !stores(store);
    access.stored_later = !stores(store) || rendering_ != nullptr || pass_->subpasses.size() == 1;
}

// Depth is resolved in the colour stage too.
void PassReplay::resolve_samples(const Plane& from, bool from_is_loaded, const Plane& to, bool to_is_loaded) {
    const auto add = [&](const Plane& plane, AccessType type, bool is_loaded) {
        if (!plane.image || plane.area.empty()) return;
        Access& access = builder_.add_access(*plane.image.object, plane.area, type, {});
        access.role = PassRole::Store;
        access.follows_load = is_loaded;
    };
    add(from, AccessType::ColorRead, from_is_loaded);
    add(to, AccessType::ColorWrite, to_is_loaded);
}

void PassReplay::read_map(const Plane& plane, AttachmentRole role) {
    if (!plane.image) return;
    builder_.add_access(*plane.image.object, plane.subresources,
                        role == AttachmentRole::ShadingRate ? AccessType::ShadingRateRead : AccessType::DensityMapRead,
                        {Certainty::Likely, Extent::Somewhere, Doubt::Fragments});
}

void PassReplay::begin_render_pass(const BeginRenderPassOp& op) {
    auto* pass = static_cast<RenderPass*>(builder_.name(op.type, op.handle));
    std::shared_ptr<const PassDescription> description = pass != nullptr ? pass->description() : nullptr;
    rendering_ = nullptr;
    pass_ = description && !description->subpasses.empty() ? description.get() : nullptr;
    subpass_ = 0;
    if (pass_ == nullptr) {
        builder_.add_step(Kind::Unknown);
        return;
    }
    builder_.add_step(Kind::BeginPass, builder_.summary.passes.size(), 1);
    builder_.summary.passes.push_back(std::move(description));

    const auto views = trailing<Handle>(op, op.slot);
    planes_.clear();
    for (const PassDescription::Plane& plane : pass_->planes) {
        const Handle view = plane.attachment < views.size() ? views[plane.attachment] : Handle();
        planes_.push_back(resolve(view, plane.aspects, op, pass_->all_views));
        planes_.back().layout = plane.initial_layout;
        if (!planes_.back().image) builder_.add_step(Kind::UnseenAccess, static_cast<size_t>(Route::UnknownCommand), 1);
    }
    for (uint32_t index = 1; index < planes_.size(); ++index) {
        for (uint32_t other = 0; other < index; ++other) {
            if (are_aliases(index, other)) planes_[index].has_alias = planes_[other].has_alias = true;
        }
    }
    enter_subpass();
}

// The transitions into a subpass come a tick after the end of the one before, and a tick before its own start.
void PassReplay::enter_subpass() {
    const PassDescription::Subpass& subpass = pass_->subpasses[subpass_];
    ++builder_.position;
    for (const auto& reference : subpass.references) {
        if (planes_[reference.plane].last_used != subpass_) transition(reference.plane, reference.layout, subpass_);
    }
    ++builder_.position;
    builder_.add_step(Kind::BeginSubpass, subpass_);
    const auto resolves_depth = [&](uint32_t index) {
        return is_depth_or_stencil(planes_[index].area) &&
               std::ranges::any_of(subpass.references, [&](const auto& each) {
                   return each.role == AttachmentRole::Resolve && (each.plane == index || each.slot == index);
               });
    };
    for (uint32_t index = 0; index < planes_.size(); ++index) {
        const PassDescription::Plane& plane = pass_->planes[index];
        if (plane.first_subpass == subpass_)
            load(planes_[index], plane.load, store_beside_load(plane), resolves_depth(index));
    }
    ++builder_.position;
    for (const auto& reference : subpass.references) {
        if (is_map(reference.role)) read_map(planes_[reference.plane], reference.role);
    }

    auto& targets = builder_.summary.targets;
    const size_t first = targets.size();
    for (const auto& reference : subpass.references) {
        const Plane& found = planes_[reference.plane];
        const PassDescription::Plane& plane = pass_->planes[reference.plane];
        if (!found.image || found.area.empty() || reference.role > AttachmentRole::Input) continue;
        Region area = found.area;
        if (subpass.view_mask != pass_->all_views)
            area.span = layers_of(subpass.view_mask)
                            .moved_by(area.span.begin - layers_of(pass_->all_views).begin)
                            .clipped_to(area.span);
        targets.push_back({found.image, area, reference.role, static_cast<uint8_t>(reference.slot), loads(plane.load),
                           stores(store_beside_load(plane)) && !resolves_depth(reference.plane),
                           plane.first_subpass != plane.last_subpass || allows_feedback(reference.layout)});
    }
    builder_.add_step(Kind::Targets, first, targets.size() - first);
}

void PassReplay::leave_subpass() {
    for (const auto& reference : pass_->subpasses[subpass_].references) {
        if (reference.role != AttachmentRole::Resolve) continue;
        resolve_samples(planes_[reference.slot], loads(pass_->planes[reference.slot].load), planes_[reference.plane],
                        loads(pass_->planes[reference.plane].load));
    }
    for (uint32_t index = 0; index < planes_.size(); ++index) {
        const PassDescription::Plane& plane = pass_->planes[index];
        if (plane.last_subpass == subpass_) store(planes_[index], plane.load, plane.store);
    }
    builder_.add_step(Kind::EndSubpass, subpass_);
}

void PassReplay::next_subpass() {
    if (pass_ == nullptr || subpass_ + 1 >= pass_->subpasses.size()) return;
    leave_subpass();
    ++subpass_;
    enter_subpass();
}

void PassReplay::begin_rendering(const BeginRenderingOp& op) {
    pass_ = nullptr;
    rendering_ = &op;
    const auto attachments = trailing<RenderingAttachment>(op, op.slot);
    planes_.clear();
    for (const RenderingAttachment& each : attachments) {
        planes_.push_back(resolve(each.view, each.aspects, op, op.view_mask));
        planes_.back().layout = each.layout;
        planes_.push_back(resolve(each.resolve_view, each.aspects, op, op.view_mask));
        planes_.back().layout = each.resolve_layout;
    }
    if (!op.resumes) builder_.add_step(Kind::BeginPass);
    for (uint32_t index = 0; index < planes_.size(); ++index) transition(index, planes_[index].layout, 0);
    if (!op.resumes) builder_.add_step(Kind::BeginSubpass);

    auto& targets = builder_.summary.targets;
    const size_t first = targets.size();
    for (size_t index = 0; index < attachments.size(); ++index) {
        const RenderingAttachment& each = attachments[index];
        const Plane& plane = planes_[2 * index];
        if (is_map(each.role)) {
            read_map(plane, each.role);
        } else if (plane.image && !plane.area.empty()) {
            const bool resolves_depth = each.resolve_view && is_depth_or_stencil(plane.area);
            if (!op.resumes) load(plane, each.load, each.store, resolves_depth);
            targets.push_back({plane.image, plane.area, each.role, each.slot, loads(each.load),
                               stores(each.store) && !resolves_depth, allows_feedback(each.layout)});
        }
    }
    builder_.add_step(Kind::Targets, first, targets.size() - first);
}

void PassReplay::end_rendering() {
    const auto attachments = trailing<RenderingAttachment>(*rendering_, rendering_->slot);
    for (size_t index = 0; index < attachments.size(); ++index) {
        const RenderingAttachment& each = attachments[index];
        if (is_map(each.role)) continue;
        if (each.resolve_view) resolve_samples(planes_[2 * index], loads(each.load), planes_[2 * index + 1], false);
        store(planes_[2 * index], each.load, each.store);
    }
    builder_.add_step(Kind::EndSubpass);
    builder_.add_step(Kind::EndPass);
}

void PassReplay::enter_final_layouts() {
    for (uint32_t index = 0; index < planes_.size(); ++index) {
        if (!is_superseded(index)) continue;
        const Plane& plane = planes_[index];
        builder_.note_written(*plane.image.object);
        builder_.summary.transitions.push_back(
            {.image = plane.image, .region = plane.subresources, .plane = index, .is_superseded = true});
        builder_.extend_step(Kind::Transitions, builder_.summary.transitions.size());
    }
    for (uint32_t index = 0; index < planes_.size(); ++index) {
        if (!is_superseded(index)) transition(index, pass_->planes[index].final_layout, VK_SUBPASS_EXTERNAL);
    }
}

void PassReplay::end() {
    if (rendering_ != nullptr) {
        if (!rendering_->suspends) end_rendering();
    } else if (pass_ != nullptr) {
        leave_subpass();
        ++builder_.position;
        enter_final_layouts();
        builder_.add_step(Kind::EndPass);
    } else {
        builder_.add_step(Kind::Unknown);
    }
    rendering_ = nullptr;
    pass_ = nullptr;
}

}  // namespace fencepost
