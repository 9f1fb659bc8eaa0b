#pragma once

#include "harness/scenario.h"

// Every way for a command to reach a buffer or an image, so that each rule can be tried against them all.
namespace fencepost::test {

// Likely accesses happen if the command does any work.
enum class Grade : uint8_t { Possible, Likely, Exact };

template <typename Resource>
struct Use {
    // What a rule about memory reports for it.
    std::string verdict(const std::string& rule) const { return grade == Grade::Exact ? error(rule) : warning(rule); }

    std::string name;  // begins with the command that makes the access
    Grade grade{};
    VkDeviceSize bytes = 0;  // of a buffer: it touches this many from kUsedOffset on, and no others
    std::function<void(App&, VkCommandBuffer, const Resource&)> record;
};

inline constexpr const char* kDestroyed = "lifetime.destroyed-in-use";
inline constexpr const char* kInvalidated = "command-buffer.invalidated";

inline constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;
inline constexpr VkImageAspectFlags kColor = VK_IMAGE_ASPECT_COLOR_BIT;
inline constexpr VkImageSubresourceLayers kFirstLevel{kColor, 0, 0, 1};

inline constexpr VkDeviceSize kUsedOffset = 256;
inline constexpr VkDeviceSize kUsedBufferSize = 1024;
inline constexpr size_t kUsedWord = kUsedOffset / sizeof(uint32_t);

inline Buffer mapped_buffer(App& app, VkDeviceSize size = kUsedBufferSize) {
    return app.buffer({.size = size, .mapped = true});
}

// Exact and likely accesses.
std::vector<Use<Buffer>> buffer_reads();
std::vector<Use<Buffer>> buffer_writes();
std::vector<Use<Image>> image_reads();
std::vector<Use<Image>> image_writes();

// They read at an unknown place from kUsedOffset on, which only a write of all that is sure to meet.
std::vector<Use<Buffer>> unplaced_buffer_reads();

// The buffer is bound, and nothing proves that it is touched.
std::vector<Use<Buffer>> possible_buffer_reads();
std::vector<Use<Buffer>> possible_buffer_writes();

// A dispatch with `count` pushed storage descriptors, which replace those of another buffer.
Use<Buffer> pushed(const std::string& shader, Grade grade, VkDeviceSize bytes, uint32_t count = 1);

// A compute shader with one descriptor.
struct Kernel {
    Kernel(App& app, std::string_view shader, const DescriptorWrite& what, Binding binding = {});
    void dispatch(VkCommandBuffer commands, const std::vector<uint32_t>& dynamic_offsets = {}) const {
        app.dispatch(commands, pipeline, {set}, dynamic_offsets);
    }
    operator App::Commands() const {
        return [kernel = *this](VkCommandBuffer commands) { kernel.dispatch(commands); };
    }

    App& app;
    VkDescriptorSetLayout layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    Pipeline pipeline;
};

DescriptorWrite storage(VkBuffer buffer, VkDeviceSize offset = 0);
DescriptorWrite sampled(App& app, VkImageView view);
VkImageView view_of(App& app, VkImage image, const VkImageSubresourceRange& range);
VkSemaphore exported_timeline(App& app);

// Calls `draw` inside a new render pass, with a pipeline and a vertex buffer bound.
void in_pass(App& app, VkCommandBuffer commands, const std::function<void()>& draw);
void draw_vertices(App& app, VkCommandBuffer commands, VkBuffer vertices, VkDeviceSize offset, uint32_t first = 0);
void copy_from(App& app, VkCommandBuffer commands, VkBuffer source, VkDeviceSize offset = 0, VkDeviceSize size = 16);
void clear(VkCommandBuffer commands, VkImage image, const VkImageSubresourceRange& range = kWholeImage);
// Takes a swapchain image from any layout, and leaves it ready to present.
void clear_for_present(App& app, VkCommandBuffer commands, VkImage image);
void render_to(VkCommandBuffer commands, VkImageView view, VkAttachmentLoadOp load, VkAttachmentStoreOp store,
               VkRect2D area = {{}, {16, 16}});

// Fails the test unless a side's command is the first word of `command`.
const LoggedSide& side_of(const LoggedFinding& finding, std::string_view command);
int line_of(const LoggedSide& side);
void expect_mentions(const LoggedFinding& finding, const std::vector<std::string>& texts);

}  // namespace fencepost::test

// Runs the statement that follows once for each item, in a run of its own, and names the item if it fails.
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declaration.
#define FOR_EACH_CASE(item, items) \
    for (const auto& item : items) \
        if (const ::testing::ScopedTrace trace(__FILE__, __LINE__, item.name); restart(), true)
// NOLINTEND(bugprone-macro-parentheses)
