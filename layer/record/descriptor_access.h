#pragma once

#include "record/summary.h"

namespace fencepost {

AccessType type_of(VkDescriptorType descriptor, uint32_t stage, shaders::Touch touch);
Grade grade_of(const shaders::Footprint& footprint);

// What a shader's site does to the resource behind one descriptor.
struct DescriptorAccess {
    // `resource` is null if the descriptor holds nothing live, or the footprint misses it.
    DescriptorAccess(const Descriptor& descriptor, uint32_t dynamic_offset, const shaders::Footprint& footprint,
                     uint32_t stage, shaders::Touch touch, std::optional<uint32_t> deferring_family = {});

    // Sets what is left of an access that has its resource, region, type and grade.
    void complete(Access& access) const {
        access.layout = layout;
        access.via = Via::Descriptor;
        access.atomic = atomic;
        access.role = type == AccessType::InputAttachmentRead ? PassRole::Input : PassRole::None;
    }

    Resource* resource = nullptr;
    Region region;
    AccessType type{};
    Grade grade;
    Layout layout = kAnyLayout;
    bool atomic = false;
    bool is_deferred = false;  // it reads an image that is quiet for `deferring_family`, and has no region
};

// As shaders::BoundSizes gives it.
std::optional<std::array<uint64_t, 3>> size_of_target(const Descriptor& descriptor);

}  // namespace fencepost
