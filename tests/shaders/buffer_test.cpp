// Which bytes of a buffer, or which addresses, a shader touches.
#include <gtest/gtest.h>

#include "sites.h"

namespace fencepost::test {
namespace {

using Kind = shaders::Launch::Kind;

TEST(ShaderBytes, SliceOfAnArena) {
    const auto shader = kernel("data[a + id] = other[id];");
    EXPECT_EQ(shader(pushing({100})), "read 1 certain exact 0..1024; write 0 certain exact 400..1424");
    EXPECT_EQ(shader(pushing({0}).of(Kind::Groups, {2, 0, 0})),
              "read 1 certain exact 512..1536; write 0 certain exact 512..1536");
    EXPECT_EQ(shader(pushing({})), "read 1 certain exact 0..1024; write 0 certain (complex)");
}

TEST(ShaderBytes, StridesAreKeptAndNeighboursMerged) {
    EXPECT_EQ(kernel("data[2 * id + 1] = 1;")(), "write 0 certain exact 4..2048 4/8+4");
    EXPECT_EQ(kernel("data[2 * id] = 1; data[2 * id + 1] = 2;")(), "write 0 certain exact 0..2048");
    EXPECT_EQ(kernel("data[id << 1] = 1; data[id << 1 | 1] = 2;")(), "write 0 certain exact 0..2048");
    EXPECT_EQ(kernel("data[a * id] = 1;")(pushing({3})), "write 0 certain exact 0..3064 4/12+0");
    EXPECT_EQ(kernel("data[a - id] = 1;")(pushing({300})), "write 0 certain exact 180..1204");
}

TEST(ShaderBytes, FieldsOfAStructArray) {
    const std::string head = R"(
        struct Particle { vec3 position; float mass; vec3 speed; };
        layout(binding = 0) buffer Data { uint count; Particle items[]; };
        #define item items[gl_GlobalInvocationID.x]
    )";
    EXPECT_EQ(glsl(head + "void main() { item.position = vec3(0); item.mass = 1; }")(),
              "write 0 certain exact 16..8192 16/32+16");
    EXPECT_EQ(glsl(head + "void main() { item = Particle(vec3(0), 1, vec3(1)); }")(),
              "write 0 certain exact 16..8204 28/32+16");
}

TEST(ShaderBytes, RowsOfAGrid) {
    const auto shader = glsl(R"(
        layout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 0) buffer Data { uint data[]; };
        layout(push_constant) uniform Push { uvec2 size; uint pitch; };
        void main() {
            if (any(greaterThanEqual(gl_GlobalInvocationID.xy, size))) return;
            data[gl_GlobalInvocationID.y * pitch + gl_GlobalInvocationID.x] = 1;
        })");
    EXPECT_EQ(shader({{2, 2, 1}, {10, 9, 10}}), "write 0 certain exact 0..360");
    EXPECT_EQ(shader({{2, 2, 1}, {10, 9, 16}}), "write 0 certain exact 0..552 40/64+0");
}

TEST(ShaderBytes, EveryKindOfId) {
    EXPECT_EQ(kernel("data[gl_WorkGroupID.x] = 1;")(), "write 0 certain exact 0..16");
    EXPECT_EQ(kernel("data[gl_LocalInvocationIndex] = 1;")(), "write 0 certain exact 0..256");
    EXPECT_EQ(kernel("data[gl_NumWorkGroups.x] = 1;")(), "write 0 certain exact 16..20");
    EXPECT_EQ(kernel("data[gl_WorkGroupID.x * gl_WorkGroupSize.x + gl_LocalInvocationID.x] = 1;")(),
              "write 0 certain exact 0..1024");
    // These two are not independent.
    EXPECT_EQ(kernel("data[id + gl_LocalInvocationID.x] = 1;")(), "write 0 certain 0..1276 (complex)");
}

TEST(ShaderBytes, DivisionAndClamping) {
    EXPECT_EQ(kernel("data[id / 32] = 1;")(), "write 0 certain exact 0..32");
    EXPECT_EQ(kernel("data[id % a] = 1;")(pushing({10})), "write 0 certain exact 0..40");
    EXPECT_EQ(kernel("data[min(id, a)] = 1;")(pushing({10})), "write 0 certain exact 0..44");
    EXPECT_EQ(kernel("data[id * id] = 1;")(), "write 0 certain (complex)");
}

TEST(ShaderBytes, WrappingIsNotTakenForGrowth) {
    EXPECT_EQ(kernel("data[id * a] = 1;")(pushing({1U << 30})), "write 0 certain (complex)");
    EXPECT_EQ(kernel("if (id - 1 < a) data[id] = 1;")(pushing({5})), "write 0 possible 0..1024 (condition)");
}

TEST(ShaderBytes, LoadedIndex) {
    EXPECT_EQ(kernel("data[other[id]] = 1;")(), "read 1 certain exact 0..1024; write 0 certain (loaded offset)");
    EXPECT_EQ(kernel("data[a + (other[0] & 15)] = 1;")(pushing({10})),
              "read 1 certain exact 0..4; write 0 certain 40..104 (loaded offset)");
    EXPECT_EQ(glsl(R"(
        layout(binding = 0) buffer Data { uint index; uint table[8]; uint rest; };
        void main() { table[index] = 1; })")(),
              "read 0 certain exact 0..4; write 0 certain 4..36 (loaded offset)");
}

TEST(ShaderBytes, Matrices) {
    const auto reading = [](const std::string& layout, const std::string& what) {
        return describe(
            *reduce(glsl("layout(binding = 0, " + layout + ") uniform Data { vec4 first; mat4 m; mat3 n; };\n" +
                         "shared vec4 result; void main() { result = vec4(" + what + "); }")
                        .plain));
    };
    EXPECT_EQ(reading("column_major", "m[0][0]"), "read 0 certain exact 16..20");
    EXPECT_EQ(reading("column_major", "m[1][2]"), "read 0 certain exact 40..44");
    EXPECT_EQ(reading("row_major", "m[1][2]"), "read 0 certain exact 52..56");
    EXPECT_EQ(reading("row_major", "m * first"), "read 0 certain exact 0..80");
    EXPECT_EQ(reading("row_major", "n[1], 0"),
              "read 0 certain exact 100..104; read 0 certain exact 116..120; read 0 certain exact 84..88");
}

TEST(ShaderBytes, ABlockReadInManyPlacesIsFewSites) {
    std::string body;
    for (int i = 0; i < 30; ++i) {
        const std::string read = "total += values[" + std::to_string(i) + "].x;\n";
        body += i % 2 == 0 ? read : "if (total > 1) " + read;
    }
    const auto shader = reduce(glsl("layout(binding = 0) uniform Data { vec4 values[30]; }; shared float total;\n"
                                    "void main() {" +
                                    body + "}")
                                   .plain);
    EXPECT_LE(shader->sites.size(), 4U);
    for (uint64_t i = 0; i < 30; ++i) {
        EXPECT_TRUE(std::ranges::any_of(shader->sites, [&](const shaders::Site& site) {
            return site.fixed && !site.fixed->exact ? site.fixed->bytes.contains({16 * i, 16 * i + 4})
                                                    : site.fixed && site.fixed->bytes == ByteRange{16 * i, 16 * i + 4};
        })) << i;
    }
}

TEST(ShaderBytes, AtomicsAndOwnWrites) {
    EXPECT_EQ(kernel("data[atomicAdd(other[0], 1)] = 1;")(),
              "atomic-write 1 certain exact 0..4; write 0 certain (loaded offset)");
    EXPECT_EQ(describe(*reduce(kernel("data[id] = 1; other[id] = data[id];").plain)),
              "reread 0 certain exact 0..1024; write 0 certain exact 0..1024; write 1 certain exact 0..1024");
    EXPECT_EQ(kernel("data[id] += 1;")(), "read 0 certain exact 0..1024; write 0 certain exact 0..1024");
    EXPECT_EQ(kernel("if (a == 1) data[id] = 1; other[0] = data[id];")(pushing({0})),
              "read 0 certain exact 0..1024; write 1 certain exact 0..4");
}

TEST(ShaderBytes, ArrayLength) {
    const auto shader = kernel("if (id < other.length()) data[id] = 1;");
    EXPECT_EQ(shader(Work().with_size(1, {402})), "write 0 certain exact 0..400");
    EXPECT_EQ(shader(), "write 0 possible 0..1024 (condition)");
    EXPECT_EQ(reduce(shader.plain)->bindings.size(), 2U);
}

TEST(ShaderBytes, SpecializationConstants) {
    const std::string text = R"(
        layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const uint kBase = 3;
        layout(constant_id = 2) const bool kOn = true;
        const uint kFirst = kBase * 2 + 1;
        layout(binding = 0) buffer Data { uint data[]; };
        void main() { if (kOn) data[kFirst + gl_GlobalInvocationID.x] = 1; })";
    // For Vulkan 1.3 the size is a LocalSizeId.
    for (const auto& shader :
         {glsl(text), Compiled(compile_glsl("#version 460\n" + text, "comp", "--target-env vulkan1.3"))}) {
        EXPECT_EQ(shader(), "write 0 certain exact 28..44");
        EXPECT_EQ(shader({}, {{0, 10}, {1, 0}}), "write 0 certain exact 4..164");
        EXPECT_EQ(shader({}, {{2, 0}}), "");
        EXPECT_EQ(reduce(shader.plain, shader.stage, {{2, 0}})->bindings.size(), 1U);
    }
}

TEST(ShaderBytes, PushConstantsCopiedWhole) {
    EXPECT_EQ(glsl(R"(
        struct Slice { float scale; uint first; uint counts[2]; };
        layout(binding = 0) buffer Data { uint data[]; };
        layout(push_constant) uniform Push { uint which; Slice slice; };
        void fill(Slice given) {
            if (gl_GlobalInvocationID.x < given.counts[which]) data[given.first + gl_GlobalInvocationID.x] = 1;
        }
        void main() { Slice copy = slice; copy.first += 1; fill(copy); })")(pushing({1, 0, 9, 5, 7})),
              "write 0 certain exact 40..68");
}

TEST(ShaderBytes, Hlsl) {
    const Compiled shader(compile_hlsl(R"(
        struct Push { uint first; uint count; };
        [[vk::push_constant]] ConstantBuffer<Push> push;
        [[vk::binding(0)]] RWStructuredBuffer<float4> target;
        [[vk::binding(1)]] RWByteAddressBuffer raw;
        [numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
            if (id.x >= push.count) return;
            target[push.first + id.x] = 1;
            raw.Store2(push.first * 4 + id.x * 8, uint2(1, 2));
        })"));
    EXPECT_EQ(shader(pushing({2, 10})), "write 0 certain exact 32..192; write 1 certain exact 8..88");
}

constexpr const char* kPointers = R"(
    layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
    layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
    layout(binding = 0) buffer Table { Words loaded; uint index; };
    #define id gl_GlobalInvocationID.x
)";

TEST(ShaderAddresses, Pushed) {
    const auto with = [](const std::string& type, const std::string& body) {
        return glsl(kPointers + ("layout(push_constant) uniform Push { " + type + " p; }; void main() {" + body + "}"))(
            pushing({0x80000000, 1}));
    };
    const std::string whole = "write @ certain exact 6442450944..6442451968";
    EXPECT_EQ(with("Words", "p.at[id] = 1;"), whole);
    EXPECT_EQ(with("uvec2", "Words(p).at[id] = 1;"), whole);
    EXPECT_EQ(with("uint64_t", "Words(p).at[id] = 1;"), whole);
    EXPECT_EQ(with("uint64_t", "Word(p + 4 * id).value = 1;"), whole);
    EXPECT_EQ(with("Word", "p[id].value = 1;"), whole);
    EXPECT_EQ(with("Words", "p.at[index] = 1;"),
              "read 0 certain exact 8..12; write @ certain 6442450944.. (loaded offset)");
    EXPECT_EQ(with("Word", "p[int(index)].value = 1;"),
              "read 0 certain exact 8..12; write @ certain ~6442450944.. (loaded offset)");
}

TEST(ShaderAddresses, Loaded) {
    EXPECT_EQ(glsl(kPointers + std::string("void main() { loaded.at[id] = 1; }"))(),
              "read 0 certain exact 0..8; write @ possible (address)");
}

TEST(ShaderAddresses, NotPushedYet) {
    EXPECT_EQ(
        glsl(kPointers + std::string("layout(push_constant) uniform P { Words p; }; void main() { p.at[id] = 1; }"))(),
        "write @ possible (address)");
}

}  // namespace
}  // namespace fencepost::test
