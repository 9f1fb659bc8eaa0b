#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "generated/tables.h"
#include "platform/call_stack.h"
#include "platform/newer_vulkan.h"

// Facts about the Vulkan API. The tables are generated from vk.xml.
namespace fencepost {

struct ObjectTypeFacts {
    const char* name;
    VkObjectType vulkan_type;
};

// All zero for formats whose size in a buffer depends on the aspect.
struct TexelBlock {
    uint32_t bytes = 0;
    uint32_t width = 0;
    uint32_t height = 0;
    uint32_t depth = 0;
};

extern const char* const kCommandNames[];
extern const ObjectTypeFacts kObjectTypes[];
TexelBlock texel_block(VkFormat format);

constexpr size_t kObjectTypeCount = static_cast<size_t>(ObjectType::Count);
constexpr size_t kCommandCount = static_cast<size_t>(Command::Count);

inline const char* name_of(Command command) { return kCommandNames[static_cast<size_t>(command)]; }
inline bool is_recorded(Command command) { return std::string_view(name_of(command)).starts_with("vkCmd"); }
inline const ObjectTypeFacts& facts_of(ObjectType type) { return kObjectTypes[static_cast<size_t>(type)]; }

inline bool is_instance_level(ObjectType type) {
    return type == ObjectType::SurfaceKHR || type == ObjectType::DisplayKHR || type == ObjectType::DisplayModeKHR ||
           type == ObjectType::DebugUtilsMessengerEXT || type == ObjectType::DebugReportCallbackEXT;
}

// Whether recordings can depend on objects of this type.
inline bool can_be_recorded(ObjectType type) {
    switch (type) {
        case ObjectType::Fence:
        case ObjectType::Semaphore:
        case ObjectType::CommandPool:
        case ObjectType::CommandBuffer:
        case ObjectType::DescriptorPool:
        case ObjectType::DescriptorSetLayout:
        case ObjectType::PipelineLayout:
        case ObjectType::PipelineCache:
        case ObjectType::ShaderModule:
            return false;
        default:
            return true;
    }
}

// Any Vulkan handle, as a number.
struct Handle {
    constexpr Handle(uint64_t number = 0) : value(number) {}
    template <typename T>
    Handle(T* pointer) : value(reinterpret_cast<uintptr_t>(pointer)) {}

    template <typename VulkanHandle>
    VulkanHandle as() const {
        return reinterpret_cast<VulkanHandle>(value);
    }
    explicit operator bool() const { return value != 0; }
    bool operator==(const Handle&) const = default;

    uint64_t value;
};

enum class BindPoint : uint8_t { Graphics, Compute, RayTracing, Other, Count };

inline BindPoint bind_point_of(VkPipelineBindPoint point) {
    switch (point) {
        case VK_PIPELINE_BIND_POINT_GRAPHICS:
            return BindPoint::Graphics;
        case VK_PIPELINE_BIND_POINT_COMPUTE:
            return BindPoint::Compute;
        case VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR:
            return BindPoint::RayTracing;
        default:
            return BindPoint::Other;
    }
}

template <typename Visit>
void for_each_bind_point(VkShaderStageFlags stages, Visit visit) {
    constexpr VkShaderStageFlags kGraphics =
        VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
    if ((stages & kGraphics) != 0) visit(BindPoint::Graphics);
    if ((stages & VK_SHADER_STAGE_COMPUTE_BIT) != 0) visit(BindPoint::Compute);
    if ((stages & ~(kGraphics | VK_SHADER_STAGE_COMPUTE_BIT)) != 0) visit(BindPoint::RayTracing);
}

// A command and the place that called it, with the whole stack if one was taken. It is one word, so that other threads
// can read it whole.
class CallSite {
  public:
    constexpr CallSite() = default;
    CallSite(Command command, uintptr_t address)
        : bits_(uint64_t{static_cast<uint16_t>(command)} << kShift | address) {}
    CallSite(Command command, const CallStack& stack)
        : CallSite(command, reinterpret_cast<uintptr_t>(&stack) | kHasStack) {}

    Command command() const { return static_cast<Command>(bits_ >> kShift); }
    uintptr_t address() const { return (bits_ & kHasStack) != 0 ? stack()->site : bits_ & (kHasStack - 1); }
    const CallStack* stack() const {
        return (bits_ & kHasStack) != 0 ? reinterpret_cast<const CallStack*>(bits_ & (kHasStack - 1)) : nullptr;
    }
    CallSite without_stack() const { return {command(), address()}; }
    uint64_t bits() const { return bits_; }
    explicit operator bool() const { return bits_ != 0; }
    bool operator==(const CallSite&) const = default;

  private:
    static constexpr int kShift = 54;
    static constexpr uint64_t kHasStack = uint64_t{1} << (kShift - 1);
    static_assert(kCommandCount <= 1 << (64 - kShift));

    uint64_t bits_ = 0;
};

// Spreads a word's entropy into its high bits.
constexpr uint64_t scramble(uint64_t value) { return value * 0x9E3779B97F4A7C15ULL; }
constexpr uint64_t mix(uint64_t hash, uint64_t value) { return scramble(hash ^ (hash >> 29) ^ scramble(value + 1)); }

}  // namespace fencepost
