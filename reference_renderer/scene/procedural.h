// Meshes and textures, made by code.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace renderer {

// Every mesh is one grid, bent into a shape that fits the unit sphere, so all share a list of indices.
constexpr uint32_t kGridColumns = 40;
constexpr uint32_t kGridRows = 15;
constexpr uint32_t kMeshVertices = kGridColumns * kGridRows;
constexpr uint32_t kMeshIndices = (kGridColumns - 1) * (kGridRows - 1) * 6;

// Mesh 0 and material 0 are the ground's.
constexpr uint32_t kMeshCount = 7;
constexpr uint32_t kMaterialCount = 8;
constexpr uint32_t kTextureSize = 128;

// Laid out as in shaders/object.glsl.
struct Vertex {
    std::array<float, 3> position;
    float u;
    std::array<float, 3> normal;
    float v;
};

std::vector<Vertex> mesh_vertices(uint32_t mesh);
std::vector<uint16_t> mesh_indices();

// sRGB pixels. Each edition of a material has the same pattern in other colours.
std::vector<uint32_t> paint_texture(uint32_t material, uint64_t edition);

}  // namespace renderer
