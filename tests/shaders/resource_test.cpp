// Images, descriptor arrays and the stages other than compute.
#include <gtest/gtest.h>

#include "sites.h"

namespace fencepost::test {
namespace {

using Kind = shaders::Launch::Kind;

// The barrier keeps spirv-opt from removing what goes into `sink`.
Compiled tiled(const std::string& declarations, const std::string& body) {
    return glsl(
        "layout(local_size_x = 8, local_size_y = 8) in;\nlayout(push_constant) uniform Push { ivec2 origin; int n; };\n"
        "shared vec4 sink;\n" +
        declarations + "\nvoid main() { ivec2 id = ivec2(gl_GlobalInvocationID.xy);\n" + body +
        "if (length(sink) > 1) barrier(); }");
}

constexpr const char* kImage = "layout(binding = 0, rgba8) uniform image2D image;";
constexpr const char* kTexture = "layout(binding = 0) uniform sampler2D image;";

TEST(ShaderImages, Tiles) {
    EXPECT_EQ(tiled(kImage, "imageStore(image, origin + id, vec4(1));")({{2, 1, 1}, {32, 8}}),
              "write 0 certain exact 32..48,8..16,0..1");
    EXPECT_EQ(
        tiled(kImage,
              "ivec2 size = imageSize(image); if (id.x < size.x && id.y < size.y) imageStore(image, id, vec4(1));")(
            Work({2, 2, 1}).with_size(0, {10, 9, 1})),
        "write 0 certain exact 0..10,0..9,0..1");
    EXPECT_EQ(tiled(kImage, "imageStore(image, id.xx, vec4(1));")({{1, 1, 1}}),
              "write 0 certain 0..8,0..8,0..1 (complex)");
    EXPECT_EQ(tiled(kImage, "imageStore(image, 2 * id, vec4(1));")({{1, 1, 1}}),
              "write 0 certain 0..15,0..15,0..1 (complex)");
}

TEST(ShaderImages, Neighbourhoods) {
    const std::string expected = "read 0 certain exact 0..9,0..9,0..1";
    EXPECT_EQ(
        tiled(
            kImage,
            "for (int y = -1; y <= 1; ++y) for (int x = -1; x <= 1; ++x) sink += imageLoad(image, id + ivec2(x, y));")(
            {{1, 1, 1}}),
        expected);
    EXPECT_EQ(tiled(kTexture,
                    "sink = texelFetch(image, id, 0) + texelFetch(image, id + ivec2(1, 0), 0) +"
                    "texelFetchOffset(image, id, 0, ivec2(0, 1)) + texelFetch(image, id + 1, 0);")({{1, 1, 1}}),
              expected);
    EXPECT_EQ(tiled(kImage, "sink = imageLoad(image, clamp(id - 2, ivec2(0), origin));")({{1, 1, 1}, {3, 100}}),
              "read 0 certain exact 0..4,0..6,0..1");
}

TEST(ShaderImages, LayersLevelsAndSamples) {
    const Work work({1, 1, 1}, {0, 0, 3});
    EXPECT_EQ(tiled("layout(binding = 0, r32ui) uniform uimage2DArray image;",
                    "imageAtomicAdd(image, ivec3(id, n), 1);")(work),
              "atomic-write 0 certain exact 0..8,0..8,3..4");
    EXPECT_EQ(tiled("layout(binding = 0, r32f) uniform image1DArray image;",
                    "imageStore(image, ivec2(id.x, n), vec4(1));")(work),
              "write 0 certain exact 0..8,0..1,3..4");
    EXPECT_EQ(tiled("layout(binding = 0) uniform samplerBuffer texels;", "sink = texelFetch(texels, n + id.x);")(work),
              "read 0 certain exact 3..11,0..1,0..1");
    EXPECT_EQ(tiled(kTexture, "sink = texelFetch(image, id, n);")(work), "read 0 certain (complex)");
    EXPECT_EQ(tiled("layout(binding = 0) uniform sampler2DMS image;", "sink = texelFetch(image, id, n);")(work),
              "read 0 certain 0..8,0..8,0..1 (sampled)");
}

TEST(ShaderImages, SamplingAndQueries) {
    EXPECT_EQ(tiled(kTexture, "sink = textureLod(image, vec2(id), 0) + textureGather(image, vec2(1));")(),
              "read 0 certain (sampled)");
    EXPECT_EQ(tiled("layout(binding = 0) uniform texture2D image; layout(set = 1, binding = 2) uniform sampler how;",
                    "sink = textureLod(sampler2D(image, how), vec2(id), 0);")(),
              "read 0 certain (sampled); read 1.2 certain (sampled)");
    const auto query = tiled(kTexture, "sink.xy = vec2(textureSize(image, 0)) * textureQueryLevels(image);");
    EXPECT_EQ(query(), "");
    EXPECT_EQ(reduce(query.plain)->bindings.size(), 1U);
}

TEST(ShaderTables, Entries) {
    const auto with = [](const std::string& size, const std::string& body) {
        return tiled("layout(binding = 0) buffer Entry { uint data[]; } table[" + size + "];",
                     body)({{2, 1, 1}, {0, 0, 3}});
    };
    EXPECT_EQ(with("", "table[n].data[id.x] = 1;"), "write 0[3..4] certain exact 0..64");
    EXPECT_EQ(with("8", "for (int i = 1; i < n; ++i) table[i].data[0] = 1;"), "write 0[1..3] certain exact 0..4");
    EXPECT_EQ(with("", "table[gl_WorkGroupID.x].data[gl_WorkGroupID.x] = 1;"), "write 0[0..2] certain 0..8 (complex)");
    EXPECT_EQ(with("", "table[2 * gl_WorkGroupID.x].data[0] = 1;"), "write 0[0..3] possible 0..4 (entry)");
    EXPECT_EQ(with("8", "table[nonuniformEXT(int(sink.x))].data[0] = 1;"), "write 0[0..8] possible 0..4 (entry)");
    EXPECT_EQ(with("", "table[nonuniformEXT(int(sink.x))].data[0] = 1;"), "write 0[0..] possible 0..4 (entry)");
}

TEST(ShaderTables, ATextureHandedToAFunction) {
    const auto shader = tiled(
        "layout(binding = 0) uniform sampler2D table[];"
        "vec4 look(sampler2D image) { return textureLod(image, vec2(0), 0); }",
        "sink = look(table[n]);");
    EXPECT_EQ(shader({{1, 1, 1}, {0, 0, 3}}), "read 0[3..4] certain (sampled)");
    EXPECT_TRUE(reduce(shader.plain)->bindings.at(0).is_array);
}

TEST(ShaderStages, Vertex) {
    const auto shader = glsl(R"(
        layout(binding = 0) readonly buffer Vertices { vec4 vertices[]; };
        layout(binding = 1) readonly buffer Instances { mat4 instances[]; };
        layout(location = 1) in mat2 turn;
        layout(location = 4) in vec4 unused;
        layout(location = 5) in dvec4 wide;
        void main() { gl_Position = instances[gl_InstanceIndex] * vertices[gl_VertexIndex] * turn[1].x * float(wide.w); })",
                             "vert");
    EXPECT_EQ(shader(Work({6, 2, 1}).of(Kind::Vertices, {3, 1, 0})),
              "read 0 certain exact 48..144; read 1 certain exact 64..192");
    EXPECT_EQ(shader(Work({6, 2, 1}).of(Kind::IndexedVertices, {3, 1, 0})),
              "read 0 certain (indexed); read 1 certain exact 64..192");
    EXPECT_EQ(shader(Work().of(Kind::Indirect)), "read 0 likely (indirect); read 1 likely (indirect)");
    EXPECT_EQ(reduce(shader.plain, shader.stage)->vertex_inputs, 0b1100110U);
}

TEST(ShaderStages, Fragment) {
    const auto shader = glsl(R"(
        layout(binding = 0) uniform Tint { vec4 tint; };
        layout(binding = 1, input_attachment_index = 0) uniform subpassInput earlier;
        layout(binding = 2) uniform sampler2D image;
        layout(location = 0) out vec4 unused;
        layout(location = 1) out vec4 colors[2];
        void main() {
            colors[0] = tint * subpassLoad(earlier);
            if (colors[0].a < 0.5) discard;
            colors[1] = texture(image, vec2(0));
        })",
                             "frag");
    EXPECT_EQ(shader(),
              "read 0 likely exact 0..16 (fragments); read 1 likely (fragments); read 2 possible (condition)");
    const auto reduced = reduce(shader.plain, shader.stage);
    EXPECT_EQ(reduced->color_outputs, 0b110U);
    EXPECT_TRUE(std::ranges::all_of(reduced->sites, [](const shaders::Site& site) { return site.fixed.has_value(); }));
}

TEST(ShaderStages, ThoseThatNeedNotRun) {
    const std::string data = "layout(binding = 0) buffer Data { uint data[]; };\n";
    const std::string mesh = "#extension GL_EXT_mesh_shader : require\nlayout(local_size_x = 2) in;\n" + data;
    const std::string rays = "#extension GL_EXT_ray_tracing : require\n" + data;
    EXPECT_EQ(
        glsl(data + "layout(points) in; layout(points, max_vertices = 1) out; void main() { data[0] = 1; }", "geom")(),
        "write 0 likely exact 0..4 (condition)");
    EXPECT_EQ(glsl(mesh + "void main() { data[gl_GlobalInvocationID.x] = 1; EmitMeshTasksEXT(1, 1, 1); }", "task")(),
              "write 0 likely exact 0..32 (condition)");
    EXPECT_EQ(
        glsl(
            mesh +
                "layout(points, max_vertices = 1, max_primitives = 1) out; void main() { data[gl_WorkGroupID.x] = 1; }",
            "mesh")(),
        "write 0 likely (complex)");
    EXPECT_EQ(glsl(rays + R"(
        layout(binding = 1) uniform accelerationStructureEXT scene;
        layout(location = 0) rayPayloadEXT uint hit;
        void main() { traceRayEXT(scene, 0, 255, 0, 0, 0, vec3(0), 0, vec3(1), 1, 0); data[0] = hit; })",
                   "rgen")(),
              "read 1 likely (sampled); write 0 likely exact 0..4 (condition)");
    EXPECT_EQ(glsl(rays + "void main() { data[0] = 1; }", "rmiss")(), "write 0 possible 0..4 (condition)");
}

}  // namespace
}  // namespace fencepost::test
