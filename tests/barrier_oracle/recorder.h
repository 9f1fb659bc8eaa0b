#pragma once

#include <map>
#include <memory>

#include "barrier_oracle/call_sites.h"
#include "barrier_oracle/pass_objects.h"

namespace fencepost::barrier_oracle {

template <typename Item>
uint32_t count(const std::vector<Item>& items) {
    return static_cast<uint32_t>(items.size());
}

// Turns a program's commands into command buffers. Each has the debug label "#id"; a pass's is around all of it.
class Recorder {
  public:
    Recorder(Objects& objects, const Program& program, const CallSites& call)
        : objects_(objects), program_(program), call_(call) {}

    // Takes the index of a Batch.
    std::vector<VkCommandBuffer> record_batch(int batch);
    // Brings the images that have been used so far into their initial layouts. Null if there is nothing to do.
    VkCommandBuffer record_initial_layouts();

  private:
    VkCommandBuffer current() const { return secondary_ ? secondary_ : primaries_.back(); }
    VkCommandBufferUsageFlags usage() const { return program_.repeated != kNone ? test::kSimultaneous : 0; }
    bool is_dynamic() const { return pass_->begin.kind == Kind::BeginRendering; }
    bool has_secondary_contents() const { return pass_->subpass(subpass_).in_secondary && !is_pass_in_secondary_; }

    void begin_primary();
    void begin_secondary();
    void end_secondary();
    void choose_command_buffer(const Command& command);
    void begin_label(const Command& command);
    void end_label() { objects_.fixtures.end_label(current()); }

    void record(int index);
    void record_labelled(const Command& command);
    void copy(const Command& command);
    void blit_or_resolve(const Command& command);
    void clear(const Command& command);
    void dispatch(const test::Pipeline& pipeline, Binding binding, const Place& place, VkImageLayout layout);
    void draw(const Command& command);
    void clear_attachments(const Draw& draw);

    VkEvent event(int wait_id);
    std::pair<uint32_t, uint32_t> families_of(const Dependency& dependency) const;
    template <typename Barriers>
    void fill(Barriers& barriers, const std::vector<Dependency>& dependencies);
    void synchronize_1(Kind kind, const Command& holder);
    void synchronize_2(Kind kind, const Command& holder);

    void begin_pass(int index);
    void begin_rendering(int index);
    VkSubpassContents contents() const;
    void next_subpass();
    void suspend_and_resume(int index);
    void end_pass();

    Objects& objects_;
    const Program& program_;
    const CallSites& call_;
    uint8_t queue_ = 0;
    VkCommandPool pool_ = VK_NULL_HANDLE;
    std::vector<VkCommandBuffer> primaries_;
    VkCommandBuffer secondary_ = VK_NULL_HANDLE;
    std::map<int, VkEvent> events_;
    std::unique_ptr<PassObjects> pass_;
    int subpass_ = 0;
    bool is_pass_in_secondary_ = false;
    VkRenderingFlags rendering_flags_ = 0;
};

}  // namespace fencepost::barrier_oracle
