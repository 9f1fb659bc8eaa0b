#pragma once

#include <memory>
#include <vector>

#include "api/guarantee.h"
#include "objects/resources.h"

namespace fencepost {

// What an attachment is used as.
enum class AttachmentRole : uint8_t { Color, DepthStencil, Input, Resolve, Unresolved, ShadingRate, DensityMap };

// A render pass as the application described it. It never changes, and summaries keep it alive.
struct PassDescription {
    // The colour, the depth or the stencil of one attachment: each has its own operations and layouts.
    struct Plane {
        static constexpr uint32_t kUnused = ~0U;

        uint32_t attachment = 0;
        uint16_t aspects = 0;
        VkAttachmentLoadOp load{};
        VkAttachmentStoreOp store{};
        Layout initial_layout = kAnyLayout;
        Layout final_layout = kAnyLayout;
        bool may_alias = false;
        uint32_t first_subpass = kUnused;
        uint32_t last_subpass = kUnused;
    };
    struct Reference {
        uint32_t plane = 0;
        AttachmentRole role{};
        uint32_t slot = 0;  // of a colour attachment; for a resolve, the plane that it reads
        Layout layout = kAnyLayout;
    };
    struct Subpass {
        bool uses(uint32_t plane) const {
            return std::ranges::find(references, plane, &Reference::plane) != references.end();
        }

        std::vector<Reference> references;
        uint32_t view_mask = 0;
        Group group = kNoGroup;
    };
    struct SubpassDependency {
        uint32_t from = 0;
        uint32_t to = 0;
        BarrierMasks masks;
        bool version2 = false;  // its masks are from a VkMemoryBarrier2
        bool by_region = false;
        Dependency scopes;
    };

    // Works out what follows from the subpasses and dependencies.
    void complete();

    std::vector<Plane> planes;
    std::vector<Subpass> subpasses;
    std::vector<SubpassDependency> dependencies;  // in the application's order
    uint32_t all_views = 0;
};

struct RenderPass : Object {
    static constexpr ObjectType kType = ObjectType::RenderPass;

    std::shared_ptr<const PassDescription> description() {
        const Locked locked(lock_);
        return description_;
    }
    void describe(std::shared_ptr<const PassDescription> made) {
        const Locked locked(lock_);
        description_.swap(made);
    }
    void recycle() override { describe(nullptr); }

  private:
    Lock lock_;
    std::shared_ptr<const PassDescription> description_;
};

struct Framebuffer : Object {
    static constexpr ObjectType kType = ObjectType::Framebuffer;

    std::vector<Ref<>> views;  // empty if it is imageless
    uint32_t layers = 1;
};

}  // namespace fencepost
