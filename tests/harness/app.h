#pragma once

#include <functional>
#include <mutex>
#include <string_view>

#include "harness/app_types.h"

namespace fencepost::test {

// Throws unless the result is VK_SUCCESS.
void check(VkResult result);

// A compiled shader, by its file name in one of the shaders folders.
std::vector<uint32_t> spirv(std::string_view file);

#define FENCEPOST_DEVICE_OBJECTS(X)                                               \
    X(VkFence, FENCE, vkDestroyFence)                                             \
    X(VkSemaphore, SEMAPHORE, vkDestroySemaphore)                                 \
    X(VkEvent, EVENT, vkDestroyEvent)                                             \
    X(VkQueryPool, QUERY_POOL, vkDestroyQueryPool)                                \
    X(VkCommandPool, COMMAND_POOL, vkDestroyCommandPool)                          \
    X(VkDeviceMemory, DEVICE_MEMORY, vkFreeMemory)                                \
    X(VkBuffer, BUFFER, vkDestroyBuffer)                                          \
    X(VkBufferView, BUFFER_VIEW, vkDestroyBufferView)                             \
    X(VkImage, IMAGE, vkDestroyImage)                                             \
    X(VkImageView, IMAGE_VIEW, vkDestroyImageView)                                \
    X(VkSampler, SAMPLER, vkDestroySampler)                                       \
    X(VkDescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, vkDestroyDescriptorSetLayout) \
    X(VkDescriptorPool, DESCRIPTOR_POOL, vkDestroyDescriptorPool)                 \
    X(VkShaderModule, SHADER_MODULE, vkDestroyShaderModule)                       \
    X(VkPipelineCache, PIPELINE_CACHE, vkDestroyPipelineCache)                    \
    X(VkPipelineLayout, PIPELINE_LAYOUT, vkDestroyPipelineLayout)                 \
    X(VkPipeline, PIPELINE, vkDestroyPipeline)                                    \
    X(VkRenderPass, RENDER_PASS, vkDestroyRenderPass)                             \
    X(VkFramebuffer, FRAMEBUFFER, vkDestroyFramebuffer)                           \
    X(VkSwapchainKHR, SWAPCHAIN_KHR, vkDestroySwapchainKHR)

#define FENCEPOST_OBJECT_TYPE(Type, TYPE, ...) \
    constexpr VkObjectType object_type(Type) { return VK_OBJECT_TYPE_##TYPE; }
FENCEPOST_DEVICE_OBJECTS(FENCEPOST_OBJECT_TYPE)
FENCEPOST_OBJECT_TYPE(VkQueue, QUEUE, )
FENCEPOST_OBJECT_TYPE(VkCommandBuffer, COMMAND_BUFFER, )
FENCEPOST_OBJECT_TYPE(VkDescriptorSet, DESCRIPTOR_SET, )
FENCEPOST_OBJECT_TYPE(VkSurfaceKHR, SURFACE_KHR, )
FENCEPOST_OBJECT_TYPE(VkDebugUtilsMessengerEXT, DEBUG_UTILS_MESSENGER_EXT, )
#undef FENCEPOST_OBJECT_TYPE

// A Vulkan application in few words: an instance, a device with every feature it offers, and helpers that each make
// valid calls through the loader. They may be called from any thread, and take no lock around a Vulkan call.
// What they create is destroyed on close, unless `destroy` did so earlier.
class App {
  public:
    using Commands = std::function<void(VkCommandBuffer)>;

    App() = default;
    explicit App(const AppOptions& options) { open(options); }
    App(const App&) = delete;
    App& operator=(const App&) = delete;
    ~App() { close(); }

    void open(const AppOptions& options);
    // Waits for the device to be idle first.
    void close();

    VkInstance instance = VK_NULL_HANDLE;
    VkPhysicalDevice physical_device = VK_NULL_HANDLE;
    VkDevice device = VK_NULL_HANDLE;
    // Each has its variable's name as its debug name. graphics2 is of the graphics family; the last two have families
    // of their own. On a device with too few queues, some are the same queue.
    VkQueue graphics = VK_NULL_HANDLE;
    VkQueue graphics2 = VK_NULL_HANDLE;
    VkQueue compute = VK_NULL_HANDLE;
    VkQueue transfer = VK_NULL_HANDLE;
    std::vector<std::vector<VkQueue>> queues;  // by family
    // Used by submit, barrier and the event commands.
    Api api = Api::Sync1;

    uint32_t family_of(VkQueue queue) const;

    template <typename Function>
    Function proc(const char* name) const {
        return reinterpret_cast<Function>(vkGetDeviceProcAddr(device, name));
    }

    template <typename Function>
    Function instance_proc(const char* name) const {
        return reinterpret_cast<Function>(vkGetInstanceProcAddr(instance, name));
    }

    VkDebugUtilsMessengerEXT messenger(const VkDebugUtilsMessengerCreateInfoEXT& info);

    // Sets the debug name.
    template <typename Handle>
    Handle named(Handle handle, const std::string& name) {
        set_name(object_type(handle), reinterpret_cast<uint64_t>(handle), name);
        return handle;
    }
    // Has an object destroyed on close.
    template <typename Handle>
    Handle own(Handle handle) {
        remember({object_type(handle), reinterpret_cast<uint64_t>(handle)});
        return handle;
    }
    template <typename Handle>
    void destroy(Handle handle) {
        forget_and_destroy({object_type(handle), reinterpret_cast<uint64_t>(handle)});
    }
    // Calls a vkCreate function, and owns the result.
    template <typename Info, typename Handle>
    Handle create(VkResult (*function)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                  const std::type_identity_t<Info>& info) {
        Handle handle = VK_NULL_HANDLE;
        check(function(device, &info, nullptr, &handle));
        return own(handle);
    }

    // Synchronization objects, and the host's side of them.
    VkFence fence(bool signaled = false);
    VkSemaphore semaphore();
    VkSemaphore timeline(uint64_t initial_value = 0);
    VkEvent event(VkEventCreateFlags flags = 0);
    VkQueryPool query_pool(uint32_t count = 1, VkQueryType type = VK_QUERY_TYPE_TIMESTAMP);
    VkResult wait(VkFence fence, uint64_t timeout_ns = UINT64_MAX);
    VkResult wait(VkSemaphore timeline, uint64_t value, uint64_t timeout_ns = UINT64_MAX);
    VkResult reset(VkFence fence);
    VkResult signal(VkSemaphore timeline, uint64_t value);
    uint64_t counter(VkSemaphore timeline);

    // Recording.
    VkCommandPool command_pool(VkQueue queue = VK_NULL_HANDLE,
                               VkCommandPoolCreateFlags flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT);
    VkCommandBuffer command_buffer(const Recording& how = {});
    VkResult begin(VkCommandBuffer commands, const Recording& how = {});
    // Allocates, begins, calls `body` and ends.
    VkCommandBuffer record(const Commands& body = {}, const Recording& how = {});
    VkCommandBuffer rerecord(VkCommandBuffer commands, const Commands& body = {}, const Recording& how = {});

    // Only Sync2 uses a set's `destination`; there, a wait must repeat both masks of its set.
    void set_event(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags source = kAllCommands,
                   VkPipelineStageFlags destination = kAllCommands);
    void wait_event(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags source = kAllCommands,
                    VkPipelineStageFlags destination = kAllCommands);
    void reset_event(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags stages = kAllCommands);
    void barrier(VkCommandBuffer commands, const Barrier& barrier = {});
    // The two halves of a split barrier.
    void set_event(VkCommandBuffer commands, VkEvent event, const Barrier& barrier);
    void wait_event(VkCommandBuffer commands, VkEvent event, const Barrier& barrier);
    void begin_label(VkCommandBuffer commands, const std::string& text);
    void end_label(VkCommandBuffer commands);
    void begin_label(VkQueue queue, const std::string& text);
    void end_label(VkQueue queue);
    void insert_label(VkQueue queue, const std::string& text);

    // Submitting.
    VkResult submit(VkQueue queue, const Batch& batch);
    VkResult submit(VkQueue queue, VkCommandBuffer commands, VkFence fence = VK_NULL_HANDLE);
    VkResult submit_batches(VkQueue queue, const std::vector<Batch>& batches);
    VkResult bind_sparse(VkQueue queue, const Batch& batch);
    // Records `body` into a new command buffer, and submits it as the last of `batch`.
    VkCommandBuffer run(VkQueue queue, const Commands& body, Batch batch = {});

    // Resources. All memory can be mapped, except that of images.
    VkDeviceMemory memory(VkDeviceSize size);
    uint32_t* map(VkDeviceMemory memory);
    Buffer buffer(const BufferOptions& options = {});
    VkDeviceAddress address_of(VkBuffer buffer);
    Image image(const ImageOptions& options = {});
    VkSampler sampler();
    void copy(VkCommandBuffer commands, const Buffer& from, const Buffer& to);
    void fill(VkCommandBuffer commands, VkBuffer buffer, uint32_t word = 0);

    // Descriptors and pipelines.
    VkDescriptorSetLayout set_layout(const std::vector<Binding>& bindings = {Binding{}});
    VkDescriptorPool descriptor_pool(uint32_t sets = 16);
    VkDescriptorSet descriptor_set(VkDescriptorSetLayout layout, VkDescriptorPool pool = VK_NULL_HANDLE);
    void write(VkDescriptorSet set, const DescriptorWrite& what);
    VkShaderModule shader(std::string_view file);
    VkPipelineLayout pipeline_layout(const std::vector<VkDescriptorSetLayout>& sets);
    Pipeline compute_pipeline(std::string_view file = "nothing.comp",
                              const std::vector<VkDescriptorSetLayout>& sets = {},
                              const VkSpecializationInfo* constants = nullptr);
    // Takes one vec4 for each vertex, from binding 0.
    Pipeline graphics_pipeline(const RenderTarget& target, const std::vector<VkDescriptorSetLayout>& sets = {},
                               std::string_view fragment = "white.frag", std::string_view vertex = "position.vert");
    Pipeline graphics_pipeline(const GraphicsOptions& options);
    RenderTarget render_target();
    void begin_pass(VkCommandBuffer commands, const RenderTarget& target,
                    VkSubpassContents contents = VK_SUBPASS_CONTENTS_INLINE);
    void bind(VkCommandBuffer commands, const Pipeline& pipeline, const std::vector<VkDescriptorSet>& sets = {},
              const std::vector<uint32_t>& dynamic_offsets = {});
    void push(VkCommandBuffer commands, const Pipeline& pipeline, const std::vector<uint32_t>& words);
    // Binds, then dispatches one group.
    void dispatch(VkCommandBuffer commands, const Pipeline& pipeline, const std::vector<VkDescriptorSet>& sets = {},
                  const std::vector<uint32_t>& dynamic_offsets = {});

    // Presenting.
    Swapchain swapchain(const SwapchainOptions& options = {});
    // Throws if there is no image; call vkAcquireNextImageKHR to see a failure.
    uint32_t acquire(VkSwapchainKHR swapchain, VkSemaphore semaphore, VkFence fence = VK_NULL_HANDLE);
    VkResult present(VkQueue queue, VkSwapchainKHR swapchain, const Present& what);

  private:
    struct Owned {
        VkObjectType type;
        uint64_t handle;
        bool operator==(const Owned&) const = default;
    };

    void create_instance(const AppOptions& options);
    void create_device(const AppOptions& options);
    void choose_queues(const std::vector<VkQueueFamilyProperties>& families);
    void set_name(VkObjectType type, uint64_t handle, const std::string& name);
    void remember(Owned object);
    void forget_and_destroy(Owned object);
    VkDeviceMemory allocate(VkDeviceSize size, uint32_t allowed_types, VkMemoryPropertyFlags wanted,
                            bool addressable = false);
    void set_layout_on_host(VkImage image, VkImageAspectFlags aspects, VkImageLayout layout);
    void write_on_host(VkImage image, const ImageOptions& options);
    void make_presentable(const Swapchain& swapchain);
    std::vector<uint32_t> sharing_families(bool concurrent) const;

    bool host_image_copy_ = false;
    std::mutex owned_mutex_;
    std::vector<Owned> owned_;
};

}  // namespace fencepost::test
