#pragma once

#include "resource_uses.h"

// Scenarios that are mostly a list of commands: each helper records into the command buffer that is open.
namespace fencepost::test {

inline constexpr const char* kReadAfterWrite = "barrier.read-after-write";
inline constexpr const char* kWriteAfterRead = "barrier.write-after-read";
inline constexpr const char* kWriteAfterWrite = "barrier.write-after-write";
inline constexpr const char* kUnproved = "barrier.unproved";
inline constexpr const char* kLayoutMismatch = "image.layout-mismatch";
inline constexpr const char* kUndefinedRead = "image.undefined-read";

// One half of a dependency.
struct Scope {
    VkPipelineStageFlags2 stages = 0;
    VkAccessFlags2 access = 0;
};

inline constexpr VkPipelineStageFlags kTop = VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT;
inline constexpr VkPipelineStageFlags kBottom = VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT;
inline constexpr VkPipelineStageFlags kTransfer = VK_PIPELINE_STAGE_TRANSFER_BIT;
inline constexpr VkPipelineStageFlags kCompute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
inline constexpr VkPipelineStageFlags kIndirect = VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT;
inline constexpr VkPipelineStageFlags kVertex = VK_PIPELINE_STAGE_VERTEX_SHADER_BIT;
inline constexpr VkPipelineStageFlags kFragment = VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT;
inline constexpr VkPipelineStageFlags kEarlyTests = VK_PIPELINE_STAGE_EARLY_FRAGMENT_TESTS_BIT;
inline constexpr VkPipelineStageFlags kLateTests = VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT;
inline constexpr VkPipelineStageFlags kColorOutput = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;

inline constexpr Scope kEverything{kAllCommands, VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
inline constexpr Scope kTransferRead{kTransfer, VK_ACCESS_TRANSFER_READ_BIT};
inline constexpr Scope kTransferWrite{kTransfer, VK_ACCESS_TRANSFER_WRITE_BIT};
inline constexpr Scope kComputeRead{kCompute, VK_ACCESS_SHADER_READ_BIT};
inline constexpr Scope kComputeWrite{kCompute, VK_ACCESS_SHADER_WRITE_BIT};
inline constexpr Scope kFragmentRead{kFragment, VK_ACCESS_SHADER_READ_BIT};
inline constexpr Scope kFragmentWrite{kFragment, VK_ACCESS_SHADER_WRITE_BIT};
inline constexpr Scope kInputRead{kFragment, VK_ACCESS_INPUT_ATTACHMENT_READ_BIT};
inline constexpr Scope kVertexRead{VK_PIPELINE_STAGE_VERTEX_INPUT_BIT, VK_ACCESS_VERTEX_ATTRIBUTE_READ_BIT};
inline constexpr Scope kColorWrite{kColorOutput, VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT};
inline constexpr Scope kColorUse{kColorOutput, kColorWrite.access | VK_ACCESS_COLOR_ATTACHMENT_READ_BIT};
inline constexpr Scope kDepthStore{kLateTests, VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT};
inline constexpr Scope kDepthUse{kEarlyTests | kLateTests,
                                 kDepthStore.access | VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_READ_BIT};

inline constexpr VkImageLayout kUndefined = VK_IMAGE_LAYOUT_UNDEFINED;
inline constexpr VkImageLayout kSource = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
inline constexpr VkImageLayout kDestination = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
inline constexpr VkImageLayout kSampled = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
inline constexpr VkImageLayout kColorLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;

inline constexpr VkAttachmentLoadOp kLoad = VK_ATTACHMENT_LOAD_OP_LOAD;
inline constexpr VkAttachmentLoadOp kClear = VK_ATTACHMENT_LOAD_OP_CLEAR;
inline constexpr VkAttachmentLoadOp kLoadAnything = VK_ATTACHMENT_LOAD_OP_DONT_CARE;
inline constexpr VkAttachmentStoreOp kStore = VK_ATTACHMENT_STORE_OP_STORE;
inline constexpr VkAttachmentStoreOp kStoreAnything = VK_ATTACHMENT_STORE_OP_DONT_CARE;
inline constexpr VkAttachmentStoreOp kStoreNothing = VK_ATTACHMENT_STORE_OP_NONE;

inline constexpr VkImageAspectFlags kDepth = VK_IMAGE_ASPECT_DEPTH_BIT;
inline constexpr VkImageAspectFlags kStencil = VK_IMAGE_ASPECT_STENCIL_BIT;

inline constexpr ImageOptions kDepthImage{.format = VK_FORMAT_D32_SFLOAT, .usage = 0x27};
inline constexpr ImageOptions kDepthStencilImage{.format = VK_FORMAT_D24_UNORM_S8_UINT, .usage = 0x27};
inline constexpr ImageOptions kInputImage{.usage = 0x9f};
inline constexpr ImageOptions kMultisampledImage{.usage = 0x13, .samples = VK_SAMPLE_COUNT_4_BIT};
inline constexpr BufferOptions kAddressable{.usage = 0x1ff | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};

inline constexpr uint32_t kOutside = VK_SUBPASS_EXTERNAL;
inline constexpr VkPipelineDepthStencilStateCreateInfo kDepthTest{.depthTestEnable = VK_TRUE,
                                                                  .depthCompareOp = VK_COMPARE_OP_LESS};

inline constexpr std::initializer_list<Api> kSync2{Api::Sync2};

// The part of an image that a copy touches.
struct Texels {
    VkImageLayout layout = kGeneral;
    VkImageAspectFlags aspect = kColor;
    uint32_t level = 0;
    uint32_t layer = 0;
    VkRect2D area{{}, {16U >> level, 16U >> level}};
};

struct Attachment {
    VkImageView view = VK_NULL_HANDLE;
    VkAttachmentLoadOp load = kLoad;
    VkAttachmentStoreOp store = kStore;
    VkImageLayout layout = kGeneral;
    VkImageView resolve = VK_NULL_HANDLE;   // only in dynamic rendering
    VkImageLayout initial_layout = layout;  // only in a render pass, like the next two
    VkImageLayout final_layout = layout;
    VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
    VkAttachmentDescriptionFlags flags = 0;
};

struct Rendering {
    Attachment color;
    Attachment depth;
    bool stencil = false;  // `depth` is of kDepthStencilImage, and serves as both
    VkRenderingFlags flags = 0;
    uint32_t view_mask = 0;
};

// Attachments are colour images, named by their position.
struct Subpass {
    uint32_t color = VK_ATTACHMENT_UNUSED;
    uint32_t input = VK_ATTACHMENT_UNUSED;
    uint32_t resolve = VK_ATTACHMENT_UNUSED;
    std::optional<VkImageLayout> input_layout;  // by default the attachment's
};

struct SubpassDependency {
    uint32_t first = 0;
    Scope source;
    uint32_t second = 0;
    Scope destination;
};

struct RenderPass {
    std::vector<Attachment> attachments;
    std::vector<SubpassDependency> dependencies;
    std::vector<Subpass> subpasses{{.color = 0}};
};

// A bindless table.
struct Table {
    VkDescriptorSetLayout layout = VK_NULL_HANDLE;
    VkDescriptorSet set = VK_NULL_HANDLE;
};

DescriptorWrite storage_image(VkImageView view);
DescriptorWrite input(VkImageView view);
// As push constants.
std::vector<uint32_t> words_of(VkDeviceAddress address);

class Script : public Scenario {
  public:
    // Unless the options choose, a script runs on a late GPU with both barrier versions.
    static bool add(const char* suite, const char* name, const char* file, int line, ScenarioOptions options,
                    const std::string& verdict, Script* (*factory)()) noexcept;

    // Opens one if there is none.
    VkCommandBuffer commands();
    // Submits what was recorded. Later commands go to `queue`, if one is given.
    void flush(const Batch& batch = {}, VkQueue queue = VK_NULL_HANDLE);
    // Submits what was recorded and waits for the device.
    void finish();
    // Has `body` record into a secondary, and executes that.
    void in_secondary(const std::function<void()>& body);

    void sync(Scope source, Scope destination, Barrier of = {});
    void transition(VkImage image, VkImageLayout from, VkImageLayout to, Scope source = kEverything,
                    Scope destination = kEverything);

    // Transfers whose other end is a resource of its own.
    void overwrite(VkBuffer buffer, VkDeviceSize offset = 0, VkDeviceSize size = VK_WHOLE_SIZE);
    void copy_out(VkBuffer buffer, VkDeviceSize offset = 0, VkDeviceSize size = 256);
    void overwrite(VkImage image, const Texels& texels = {});
    void copy_out(VkImage image, const Texels& texels = {});
    void blit(VkImage from, VkImage to);
    void resolve(VkImage from, VkImage to);

    // Bindings are numbered by their position.
    void bind_shader(std::string_view file, const std::vector<DescriptorWrite>& bindings,
                     const std::vector<uint32_t>& pushed = {}, const VkSpecializationInfo* constants = nullptr);
    // One group.
    void run_shader(std::string_view file, const std::vector<DescriptorWrite>& bindings,
                    const std::vector<uint32_t>& pushed = {}, const VkSpecializationInfo* constants = nullptr);
    Table table(std::vector<DescriptorWrite> entries);
    void run_shader_on(const Table& table, std::string_view file, uint32_t entry = 0);

    // Each makes a whole pass, with `body` inside it.
    void render(const Rendering& rendering, const std::function<void()>& body = {});
    void render_pass(const RenderPass& pass, const std::function<void()>& body = {});
    // To an image of its own.
    void render_elsewhere(const std::function<void()>& body);
    void next_subpass();
    // Binds a pipeline that suits the pass, its descriptors, and vertices of its own.
    void prepare_draw(GraphicsOptions options = {}, const std::vector<DescriptorWrite>& bindings = {});
    void draw(const GraphicsOptions& options = {}, const std::vector<DescriptorWrite>& bindings = {});
    void bind_vertices(VkBuffer buffer, VkDeviceSize offset = 0);

  protected:
    // Finishes, and checks that the one finding is the verdict, or that a legal twin has none. It runs after the body
    // too. A barrier.unproved note counts unless it is tolerated.
    LoggedFinding verify(const char* file = __builtin_FILE(), int line = __builtin_LINE());

    bool buggy = false;
    std::string verdict;
    bool tolerates_unproved = false;

  private:
    virtual void program() = 0;
    void TestBody() final;
    Table set_of(const std::vector<DescriptorWrite>& bindings);

    VkCommandBuffer open_ = VK_NULL_HANDLE;
    VkQueue queue_ = VK_NULL_HANDLE;
    GraphicsOptions pass_;
};

}  // namespace fencepost::test

#define FENCEPOST_ADD_SCRIPT(type, suite, name, verdict, ...)                                \
    ::fencepost::test::Script::add(suite, #name, __FILE__, __LINE__, {__VA_ARGS__}, verdict, \
                                   []() -> ::fencepost::test::Script* { return new type; })

#define FENCEPOST_SCRIPT(type, registration)                   \
    namespace {                                                \
    struct type : ::fencepost::test::Script {                  \
        void program() override;                               \
    };                                                         \
    [[maybe_unused]] const bool type##_added = (registration); \
    }                                                          \
    void type::program()

// TWINS(Suite, Name, verdict, optional ScenarioOptions) { body }
// runs as Suite.Name with `buggy` true, and as SuiteLegal.Name with it false.
#define TWINS(suite, name, verdict, ...)                                                                         \
    FENCEPOST_SCRIPT(suite##_##name, FENCEPOST_ADD_SCRIPT(suite##_##name, #suite, name, verdict, __VA_ARGS__) && \
                                         FENCEPOST_ADD_SCRIPT(suite##_##name, #suite "Legal", name, "", __VA_ARGS__))

// One twin alone.
#define BUGGY(suite, name, verdict, ...) \
    FENCEPOST_SCRIPT(suite##_##name, FENCEPOST_ADD_SCRIPT(suite##_##name, #suite, name, verdict, __VA_ARGS__))
#define LEGAL(suite, name, ...) \
    FENCEPOST_SCRIPT(suite##_##name, FENCEPOST_ADD_SCRIPT(suite##_##name, #suite "Legal", name, "", __VA_ARGS__))
