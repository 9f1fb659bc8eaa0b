#include "scene/procedural.h"

#include <cmath>
#include <glm/common.hpp>
#include <glm/geometric.hpp>
#include <glm/packing.hpp>
#include <glm/vec2.hpp>
#include <glm/vec3.hpp>
#include <glm/vec4.hpp>
#include <numbers>

namespace renderer {
namespace {

constexpr float kPi = std::numbers::pi_v<float>;

glm::vec3 revolve(float angle, float radius, float height) {
    return {radius * std::cos(angle), height, radius * std::sin(angle)};
}

glm::vec3 knot(float around, float tube) {
    const auto path = [](float t) { return revolve(2 * t, 0.55F + 0.24F * std::cos(3 * t), 0.3F * std::sin(3 * t)); };
    const glm::vec3 along = glm::normalize(path(around + 0.01F) - path(around - 0.01F));
    const glm::vec3 outward = glm::normalize(glm::cross(glm::vec3(0, 1, 0), along));
    return path(around) + 0.17F * (std::cos(tube) * outward + std::sin(tube) * glm::cross(along, outward));
}

glm::vec3 surface(uint32_t mesh, glm::vec2 at) {
    const float around = 2 * kPi * at.x;
    const float tube = 2 * kPi * at.y;
    const float width = std::sin(kPi * at.y);
    const float height = -std::cos(kPi * at.y);
    const glm::vec3 sphere = revolve(around, width, height);
    switch (mesh) {
        case 0:
            return {0.7F * (2 * at.y - 1), 0, 0.7F * (1 - 2 * at.x)};
        case 1:
            return 0.8F * sphere;
        case 2:
            return revolve(around, 0.68F + 0.3F * std::cos(tube), 0.3F * std::sin(tube));
        case 3:
            return knot(around, tube);
        case 4: {
            const glm::vec3 cubed = sphere * sphere * sphere;
            return 0.65F * sphere / std::pow(glm::dot(cubed, cubed), 1.0F / 6);
        }
        case 5:
            return revolve(around, width * (0.75F + 0.15F * std::cos(5 * around + 3 * height)), 0.8F * height);
        default:
            return revolve(around, width * (0.55F + 0.25F * std::cos(4 * height)), height);
    }
}

// How much of the second colour shows, from -1 to 1. Each pattern tiles.
float pattern(uint32_t material, glm::vec2 at) {
    const glm::vec2 angle = 2 * kPi * at;
    switch (material % 4) {
        case 0:
            return std::sin(angle.x) * std::sin(angle.y) * 4;
        case 1:
            return std::sin(2 * angle.x + 2 * angle.y) - 0.4F;
        case 2:
            return std::cos(3 * angle.x) + std::cos(3 * angle.y) - 1.1F;
        default:
            return std::sin(3 * angle.y + 2 * std::sin(2 * angle.x)) - 0.5F;
    }
}

}  // namespace

std::vector<Vertex> mesh_vertices(uint32_t mesh) {
    const glm::vec2 repeats = mesh == 0 ? glm::vec2(40) : glm::vec2(3, 1);
    constexpr float kStep = 0.002F;
    std::vector<Vertex> vertices;
    for (uint32_t index = 0; index < kMeshVertices; ++index) {
        const glm::vec2 at =
            glm::vec2(index % kGridColumns, index / kGridColumns) / glm::vec2(kGridColumns - 1, kGridRows - 1);
        // A pole has no tangent, so the normal is taken just beside it.
        const glm::vec2 near(at.x, glm::clamp(at.y, 2 * kStep, 1 - 2 * kStep));
        const auto tangent = [&](glm::vec2 step) { return surface(mesh, near + step) - surface(mesh, near - step); };
        const glm::vec3 normal = glm::normalize(glm::cross(tangent({0, kStep}), tangent({kStep, 0})));
        const glm::vec3 position = surface(mesh, at);
        const glm::vec2 uv = at * repeats;
        vertices.push_back({{position.x, position.y, position.z}, uv.x, {normal.x, normal.y, normal.z}, uv.y});
    }
    return vertices;
}

std::vector<uint16_t> mesh_indices() {
    std::vector<uint16_t> indices;
    for (uint32_t row = 0; row + 1 < kGridRows; ++row) {
        for (uint32_t column = 0; column + 1 < kGridColumns; ++column) {
            for (const uint32_t corner : {0U, kGridColumns, 1U, 1U, kGridColumns, kGridColumns + 1}) {
                indices.push_back(static_cast<uint16_t>(row * kGridColumns + column + corner));
            }
        }
    }
    return indices;
}

std::vector<uint32_t> paint_texture(uint32_t material, uint64_t edition) {
    const std::array<glm::vec3, 7> palette{{{0.86F, 0.22F, 0.20F},
                                            {0.10F, 0.58F, 0.62F},
                                            {0.96F, 0.68F, 0.14F},
                                            {0.20F, 0.32F, 0.72F},
                                            {0.93F, 0.44F, 0.16F},
                                            {0.36F, 0.62F, 0.26F},
                                            {0.56F, 0.26F, 0.58F}}};
    const glm::vec3 first = material == 0 ? glm::vec3(0.62F, 0.60F, 0.58F) : palette[(material + edition) % 7];
    const glm::vec3 second = material == 0 ? glm::vec3(0.74F, 0.71F, 0.67F) : glm::vec3(0.96F, 0.93F, 0.86F);
    std::vector<uint32_t> pixels;
    for (uint32_t index = 0; index < kTextureSize * kTextureSize; ++index) {
        const glm::vec2 at = (glm::vec2(index % kTextureSize, index / kTextureSize) + 0.5F) / float{kTextureSize};
        const glm::vec3 color = glm::mix(first, second, glm::smoothstep(-0.1F, 0.1F, pattern(material, at)));
        pixels.push_back(glm::packUnorm4x8(glm::vec4(color, 1)));
    }
    return pixels;
}

}  // namespace renderer
