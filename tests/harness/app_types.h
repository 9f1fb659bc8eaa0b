#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The arguments and results of App's helpers. Arguments are meant for designated initializers.
namespace fencepost::test {

inline constexpr VkPipelineStageFlags kAllCommands = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
inline constexpr VkPushConstantRange kPushConstants{VK_SHADER_STAGE_ALL, 0, 128};  // of every pipeline layout
inline constexpr VkCommandBufferUsageFlags kSimultaneous = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
inline constexpr VkCommandBufferUsageFlags kOneTime = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;

// vkQueueSubmit and vkCmdSetEvent, or vkQueueSubmit2 and vkCmdSetEvent2, and so on.
enum class Api : uint8_t { Sync1, Sync2 };

struct AppOptions {
    std::vector<const char*> layers;
    std::vector<const char*> instance_extensions;  // besides debug utils and the surface ones
    std::vector<const char*> device_extensions;    // besides swapchain, present and external fd ones
    const void* instance_next = nullptr;
    const void* device_next = nullptr;
    VkDeviceQueueCreateFlags queue_flags = 0;
    uint32_t queues_per_family = 4;   // at most
    bool optional_extensions = true;  // false leaves out surfaces, swapchains, external handles and host image copies
    const char* name = "fencepost-test";
};

struct SemaphoreUse {
    VkSemaphore semaphore = VK_NULL_HANDLE;
    uint64_t value = 0;  // for a timeline
    VkPipelineStageFlags stages = kAllCommands;
};

struct Batch {
    std::vector<VkCommandBuffer> commands;
    std::vector<SemaphoreUse> waits;
    std::vector<SemaphoreUse> signals;
    VkFence fence = VK_NULL_HANDLE;  // the call's; of several batches, the last one's counts
    const void* next = nullptr;
};

struct RenderTarget;

struct Recording {
    VkQueue queue = VK_NULL_HANDLE;  // chooses the family of a new pool; graphics by default
    VkCommandBufferUsageFlags flags = 0;
    bool secondary = false;
    const RenderTarget* inside = nullptr;  // for a secondary that continues a render pass
    VkCommandPool pool = VK_NULL_HANDLE;   // by default a new one, so that nothing is shared by accident
};

struct BufferOptions {
    VkDeviceSize size = 256;
    bool mapped = false;
    bool concurrent = false;
    VkBufferUsageFlags usage = 0x1ff;        // every use of Vulkan 1.0
    VkDeviceMemory memory = VK_NULL_HANDLE;  // by default its own; `mapped` is then ignored
    VkDeviceSize offset = 0;
};

struct Buffer {
    VkBuffer handle = VK_NULL_HANDLE;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    VkDeviceSize size = 0;
    uint32_t* words = nullptr;  // if mapped
    operator VkBuffer() const { return handle; }
};

struct ImageOptions {
    VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
    uint32_t size = 16;
    uint32_t levels = 1;
    uint32_t layers = 1;
    bool concurrent = false;
    VkImageUsageFlags usage = 0x1f;  // transfers, sampled, storage, colour attachment
    VkImageTiling tiling = VK_IMAGE_TILING_OPTIMAL;
    // The host sets the layout and writes the contents, so no submit is spent on it. With UNDEFINED or PREINITIALIZED,
    // or on a device with no host image copy, the image stays as it was created.
    VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
    bool written = true;  // never, if it is multisampled
    VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
    VkImageCreateFlags flags = 0;
    VkDeviceMemory memory = VK_NULL_HANDLE;  // by default its own
    const void* next = nullptr;
};

inline constexpr VkImageSubresourceRange kWholeImage{VK_IMAGE_ASPECT_COLOR_BIT, 0, VK_REMAINING_MIP_LEVELS, 0,
                                                     VK_REMAINING_ARRAY_LAYERS};

struct Image {
    VkImage handle = VK_NULL_HANDLE;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    VkImageView view = VK_NULL_HANDLE;
    operator VkImage() const { return handle; }
};

// Of a buffer, of an image, or with neither of all memory. Two queues make it half of an ownership transfer.
struct Barrier {
    VkBuffer buffer = VK_NULL_HANDLE;
    VkImage image = VK_NULL_HANDLE;
    VkQueue from = VK_NULL_HANDLE;
    VkQueue to = VK_NULL_HANDLE;
    VkDeviceSize offset = 0;
    VkDeviceSize size = VK_WHOLE_SIZE;
    VkImageLayout old_layout = VK_IMAGE_LAYOUT_GENERAL;
    VkImageLayout new_layout = VK_IMAGE_LAYOUT_GENERAL;
    VkImageSubresourceRange range = kWholeImage;
    VkPipelineStageFlags2 source = kAllCommands;
    VkPipelineStageFlags2 destination = kAllCommands;
    // By default every access of the stages.
    std::optional<VkAccessFlags2> source_access;
    std::optional<VkAccessFlags2> destination_access;
};

// Bindings are numbered by their position.
struct Binding {
    VkDescriptorType type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    VkDescriptorBindingFlags flags = 0;
    uint32_t count = 1;
    VkSampler immutable_sampler = VK_NULL_HANDLE;  // for a count of one
};

struct DescriptorWrite {
    VkDescriptorType type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    uint32_t binding = 0;
    uint32_t element = 0;
    VkBuffer buffer = VK_NULL_HANDLE;
    VkDeviceSize offset = 0;
    VkDeviceSize range = VK_WHOLE_SIZE;
    VkImageView view = VK_NULL_HANDLE;
    VkSampler sampler = VK_NULL_HANDLE;
    VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
};

struct Pipeline {
    VkPipeline handle = VK_NULL_HANDLE;
    VkPipelineLayout layout = VK_NULL_HANDLE;
    VkPipelineBindPoint bind_point = VK_PIPELINE_BIND_POINT_COMPUTE;
    operator VkPipeline() const { return handle; }
};

struct GraphicsOptions {
    std::vector<VkDescriptorSetLayout> sets;
    std::string_view fragment = "white.frag";
    std::string_view vertex = "position.vert";  // or a mesh shader
    VkRenderPass render_pass = VK_NULL_HANDLE;  // by default it is for dynamic rendering
    uint32_t subpass = 0;
    uint32_t colors = 1;  // at most one, in the default format
    VkFormat depth_format = VK_FORMAT_UNDEFINED;
    VkPipelineDepthStencilStateCreateInfo depth_stencil{};  // sType may be left out
    bool blends = false;
    VkBlendFactor destination_factor = VK_BLEND_FACTOR_ONE;
    uint32_t view_mask = 0;
    VkExtent2D extent{16, 16};
    std::vector<VkDynamicState> dynamic;
    std::function<void(VkGraphicsPipelineCreateInfo&)> adjust;  // has the last word
};

// One colour attachment, cleared at the start and left in the general layout.
struct RenderTarget {
    Image image;
    VkRenderPass render_pass = VK_NULL_HANDLE;
    VkFramebuffer framebuffer = VK_NULL_HANDLE;
    VkExtent2D extent{};
};

struct SwapchainOptions {
    uint32_t images = 3;
    VkPresentModeKHR mode = VK_PRESENT_MODE_FIFO_KHR;
    VkSurfaceKHR surface = VK_NULL_HANDLE;  // by default a new headless one
    VkSwapchainKHR old = VK_NULL_HANDLE;
    // Each image is acquired, given the layout for presenting by the host, and released. So a frame that draws nothing
    // is valid. False, or a shared mode, leaves the images as they were created.
    bool presentable = true;
};

struct Swapchain {
    VkSwapchainKHR handle = VK_NULL_HANDLE;
    VkSurfaceKHR surface = VK_NULL_HANDLE;
    std::vector<VkImage> images;
    operator VkSwapchainKHR() const { return handle; }
};

struct Present {
    uint32_t image = 0;
    std::vector<VkSemaphore> waits;
    VkFence fence = VK_NULL_HANDLE;
    uint64_t id = 0;
};

}  // namespace fencepost::test
