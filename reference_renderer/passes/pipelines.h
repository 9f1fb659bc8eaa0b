#pragma once

#include <array>

#include "gpu/device.h"

namespace renderer {

constexpr VkFormat kColorFormat = VK_FORMAT_R8G8B8A8_SRGB;
constexpr VkFormat kRadianceFormat = VK_FORMAT_R16G16B16A16_SFLOAT;
constexpr VkFormat kDepthFormat = VK_FORMAT_D32_SFLOAT;
constexpr VkFormat kShadowFormat = VK_FORMAT_D16_UNORM;

// The drawing shaders have one set.
enum DrawBinding : uint8_t { kViewBinding, kShadowMapBinding, kRadianceBinding, kTextureTableBinding };
constexpr VkShaderStageFlags kDrawStages = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;

// Laid out as the Object block in shaders/object.glsl.
struct DrawnObject {
    VkDeviceAddress mesh;
    VkDeviceAddress model;
    uint32_t material;
};

// Laid out as the Job block in shaders/confetti.glsl.
struct ConfettiJob {
    std::array<float, 16> camera;
    float time;
    uint32_t flake_count;
};
constexpr uint32_t kFlakeBytes = 4 * sizeof(float);

// A pass's attachment formats. VK_FORMAT_UNDEFINED stands for none.
struct PassFormats {
    VkFormat color;
    VkFormat depth;

    uint32_t color_count() const { return color == VK_FORMAT_UNDEFINED ? 0 : 1; }
};
constexpr PassFormats kShadowFormats{VK_FORMAT_UNDEFINED, kShadowFormat};
constexpr PassFormats kSceneFormats{kRadianceFormat, kDepthFormat};
constexpr PassFormats kPictureFormats{kColorFormat, VK_FORMAT_UNDEFINED};

struct Pipelines {
    explicit Pipelines(const Device& device);

    Owned<VkDescriptorSetLayout> draw_set;
    Owned<VkDescriptorSetLayout> confetti_set;
    Owned<VkPipelineLayout> draw_layout;
    Owned<VkPipelineLayout> confetti_layout;
    Owned<VkPipeline> shadow;
    Owned<VkPipeline> sky;
    Owned<VkPipeline> confetti;
    Owned<VkPipeline> lighting;
    Owned<VkPipeline> tone_map;
    Owned<VkPipeline> drift;
    Owned<VkPipeline> cull;
};

}  // namespace renderer
