#pragma once

#include "barrier_oracle/objects.h"

namespace fencepost::barrier_oracle {

inline constexpr VkRect2D kRenderArea{{}, {kImageSize, kImageSize}};
inline constexpr uint32_t kRecordBytes = 16;  // of a vertex, or of an indirect draw's arguments

// The render pass, framebuffer and pipelines of one pass. Dynamic rendering has only views and pipelines.
class PassObjects {
  public:
    PassObjects(Objects& objects, const Program& program, int pass);

    VkPipeline pipeline(int subpass, const Command& draw) const;
    const Subpass& subpass(int number) const { return program_.commands[bounds_[number]].subpass; }
    // UNDEFINED for kNone.
    VkFormat format(int attachment) const;
    VkSampleCountFlagBits samples(int subpass) const;

    const Command& begin;
    std::vector<VkImageView> views;
    VkRenderPass render_pass = VK_NULL_HANDLE;
    VkFramebuffer framebuffer = VK_NULL_HANDLE;

  private:
    struct Version1;
    struct Version2;

    std::vector<Dependency> declared_dependencies() const;
    std::vector<uint32_t> preserved_in(int subpass) const;
    template <typename Version>
    VkRenderPass create_render_pass();

    Objects& objects_;
    const Program& program_;
    std::vector<int> bounds_;
};

}  // namespace fencepost::barrier_oracle
