#pragma once

#include <vector>

#include "api/stages.h"
#include "objects/resources.h"

namespace fencepost {

struct RenderPass : Object {
    static constexpr ObjectType kType = ObjectType::RenderPass;

    struct Operations {
        VkAttachmentLoadOp load{};
        VkAttachmentStoreOp store{};
    };
    struct Attachment {
        Operations main;  // colour or depth
        Operations stencil;
        bool used = false;
        bool changes_layout = false;
        bool discards = false;  // it starts from VK_IMAGE_LAYOUT_UNDEFINED
    };
    struct Dependency {
        Stages source = 0;
        Stages destination = 0;
    };

    std::vector<Attachment> attachments;
    std::vector<Dependency> dependencies;
    bool multiview = false;
};

struct Framebuffer : Object {
    static constexpr ObjectType kType = ObjectType::Framebuffer;

    std::vector<Ref<>> views;  // empty if it is imageless
    uint32_t layers = 1;
};

}  // namespace fencepost
