#pragma once

#include "record/summary_builder.h"

namespace fencepost {

// Turns render passes of both kinds into transitions, loads, resolves and stores.
class PassReplay {
  public:
    explicit PassReplay(SummaryBuilder& builder) : builder_(builder), planes_(builder.summary.scratch.planes) {}

    void begin_render_pass(const BeginRenderPassOp& op);
    void next_subpass();
    void begin_rendering(const BeginRenderingOp& op);
    void end();

  private:
    using Plane = Summary::Scratch::Plane;

    Plane resolve(Handle view, uint16_t aspects, const BeginRenderPassOp& op, uint32_t view_mask);
    bool are_aliases(uint32_t first, uint32_t second) const;
    bool is_superseded(uint32_t index) const;
    void enter_final_layouts();
    void transition(uint32_t index, Layout layout, uint32_t to);
    void load(const Plane& plane, VkAttachmentLoadOp load, VkAttachmentStoreOp store, bool resolves_depth);
    void store(const Plane& plane, VkAttachmentLoadOp load, VkAttachmentStoreOp store);
    void resolve_samples(const Plane& from, bool from_is_loaded, const Plane& to, bool to_is_loaded);
    void read_map(const Plane& plane, AttachmentRole role);
    void enter_subpass();
    void leave_subpass();
    void end_rendering();

    SummaryBuilder& builder_;
    std::vector<Plane>& planes_;
    const PassDescription* pass_ = nullptr;
    uint32_t subpass_ = 0;
    const BeginRenderingOp* rendering_ = nullptr;
};

}  // namespace fencepost
