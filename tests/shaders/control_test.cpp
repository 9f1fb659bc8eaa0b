// Guards, loops and calls.
#include <gtest/gtest.h>

#include <bit>

#include "sites.h"

namespace fencepost::test {
namespace {

using Kind = shaders::Launch::Kind;

TEST(ShaderGuards, EarlyReturn) {
    const auto shader = kernel("if (id >= a) return; data[id] = 1;");
    EXPECT_EQ(shader(pushing({100})), "write 0 certain exact 0..400");
    EXPECT_EQ(shader(pushing({~0U})), "write 0 certain exact 0..1024");
    EXPECT_EQ(shader(pushing({0})), "");
    EXPECT_EQ(shader(pushing({100}).of(Kind::Indirect)), "write 0 likely 0..400 (indirect)");
}

TEST(ShaderGuards, ShortCircuits) {
    EXPECT_EQ(kernel("if (id < a || id >= b) return; data[id] = 1;")(pushing({10, 20})),
              "write 0 certain exact 40..80");
    EXPECT_EQ(kernel("if (id > a && id <= b) data[id] = 1;")(pushing({10, 20})), "write 0 certain exact 44..84");
    EXPECT_EQ(kernel("if (id < a || id >= b) data[id] = 1;")(pushing({10, 20})), "write 0 certain 0..1024 (complex)");
    EXPECT_EQ(kernel("if (id < a || id >= b) data[id] = 1;")(pushing({0, 300})),
              "write 0 possible 0..1024 (condition)");
    const auto optional = kernel("if (a != 0) { if (id >= b) return; } data[id] = 1;");
    EXPECT_EQ(optional(pushing({1, 20})), "write 0 certain exact 0..80");
    EXPECT_EQ(optional(pushing({0, 20})), "write 0 certain exact 0..1024");
}

TEST(ShaderGuards, OneInvocation) {
    EXPECT_EQ(kernel("if (id == a) data[id] = 1;")(pushing({7})), "write 0 certain exact 28..32");
    EXPECT_EQ(kernel("if (gl_LocalInvocationIndex == 0) data[gl_WorkGroupID.x] = 1;")(), "write 0 certain exact 0..16");
    EXPECT_EQ(kernel("if (id != a) data[id] = 1;")(pushing({7})), "write 0 certain 0..1024 (complex)");
    EXPECT_EQ(kernel("if (id % 2 == 0) data[id] = 1;")(), "write 0 certain 0..1024 (complex)");
}

TEST(ShaderGuards, BranchesThatPushConstantsChoose) {
    const auto branch = kernel("if (a == 1) data[0] = 1; else other[0] = 1;");
    EXPECT_EQ(branch(pushing({1})), "write 0 certain exact 0..4");
    EXPECT_EQ(branch(pushing({2})), "write 1 certain exact 0..4");
    const auto cases =
        kernel("uint at = 0; switch (a) { case 1: at = 5; case 2: at += 2; break; case 3: return; } data[at] = 1;");
    EXPECT_EQ(cases(pushing({0})), "write 0 certain exact 0..4");
    EXPECT_EQ(cases(pushing({1})), "write 0 certain exact 28..32");
    EXPECT_EQ(cases(pushing({2})), "write 0 certain exact 8..12");
    EXPECT_EQ(cases(pushing({3})), "");
    const auto by_float = kernel("if (uintBitsToFloat(a) > 0.5) data[0] = 1;");
    EXPECT_EQ(by_float(pushing({std::bit_cast<uint32_t>(1.0F)})), "write 0 certain exact 0..4");
    EXPECT_EQ(by_float(pushing({0})), "");
    EXPECT_EQ(kernel("if (a != 0) data[10 / a] = 1;")(pushing({0})), "");
}

TEST(ShaderGuards, ASwitchWithManyCases) {
    std::string cases;
    for (int i = 0; i < 100; ++i)
        cases += "case " + std::to_string(i) + (i == 90 ? ": data[0] = 1; break;" : ": barrier(); break;");
    const auto shader = kernel("switch (a) {" + cases + "}");
    EXPECT_EQ(shader(pushing({90})), "write 0 certain exact 0..4");
    EXPECT_EQ(shader(pushing({95})), "");
}

TEST(ShaderGuards, ConditionsFromMemory) {
    EXPECT_EQ(kernel("if (id < other[0]) data[id] = 1;")(),
              "read 1 certain exact 0..4; write 0 likely 0..1024 (condition)");
    EXPECT_EQ(kernel("if (other[0] > 0) data[id] = 1;")(),
              "read 1 certain exact 0..4; write 0 possible 0..1024 (condition)");
    EXPECT_EQ(kernel("if (other[0] > 0) barrier(); data[id] = 1;")(),
              "read 1 certain exact 0..4; write 0 certain exact 0..1024");
    EXPECT_EQ(kernel("if (other[0] > 0 && a != 0) data[id] = 1;")(pushing({0})), "read 1 certain exact 0..4");
}

TEST(ShaderGuards, OnASum) {
    EXPECT_EQ(kernel("uint i = gl_WorkGroupID.x * 64 + gl_LocalInvocationID.x; if (i < a) data[b + i] = 1;")(
                  pushing({70, 1})),
              "write 0 certain exact 4..284");
}

TEST(ShaderLoops, Counted) {
    EXPECT_EQ(kernel("for (uint i = 0; i < 4; ++i) data[4 * id + i] = 1;")(), "write 0 certain exact 0..4096");
    const auto upwards = kernel("for (uint i = a; i < b; i += c) data[i] = 1;");
    EXPECT_EQ(upwards(pushing({2, 9, 3})), "write 0 certain exact 8..36 4/12+8");
    EXPECT_EQ(upwards(pushing({9, 9, 1})), "");
    EXPECT_EQ(kernel("for (int i = int(a); i >= 0; --i) data[i] = 1;")(pushing({5})), "write 0 certain exact 0..24");
    EXPECT_EQ(kernel("for (uint i = 0; i != a; ++i) data[i] = 1;")(pushing({5})), "write 0 certain exact 0..20");
    EXPECT_EQ(kernel("for (uint i = id * 2; i < id * 2 + 2; ++i) data[i] = 1;")(), "write 0 certain exact 0..2048");
    EXPECT_EQ(kernel("for (uint y = 0; y < a; ++y) for (uint x = 0; x < b; ++x) data[y * b + x] = 1;")(pushing({3, 5})),
              "write 0 certain exact 0..60");
}

TEST(ShaderLoops, TestedAtTheEnd) {
    const auto shader = kernel("uint i = 0; do { data[i] = 1; } while (++i < a);");
    EXPECT_EQ(shader(pushing({5})), "write 0 certain exact 0..20");
    EXPECT_EQ(shader(pushing({0})), "write 0 certain exact 0..4");
}

TEST(ShaderLoops, GridStride) {
    const auto shader = kernel("for (uint i = id; i < a; i += gl_NumWorkGroups.x * 64) data[i] = 1;");
    EXPECT_EQ(shader(pushing({1000})), "write 0 certain exact 0..4000");
    EXPECT_EQ(shader(pushing({10})), "write 0 certain exact 0..40");
}

TEST(ShaderLoops, NotCounted) {
    EXPECT_EQ(kernel("for (uint i = 0; i < 8; ++i) { data[i] = 1; if (other[0] == i) break; } data[20] = 1;")(),
              "read 1 certain exact 0..4; write 0 certain 0..32 (complex); write 0 certain exact 80..84");
    EXPECT_EQ(kernel("for (uint i = 0; i < other[0]; ++i) data[i] = 1;")(),
              "read 1 certain exact 0..4; write 0 likely (complex)");
    EXPECT_EQ(kernel("for (uint i = 1; i < 64; i *= 2) data[i] = 1;")(),
              "write 0 certain exact 4..8; write 0 possible (condition)");
    // Only the last value is used, not all of them.
    EXPECT_EQ(kernel("uint i = 0; while (i < a) ++i; data[i] = 1;")(pushing({5})), "write 0 certain (complex)");
}

// Compilers of WGSL add such a count, so that no loop is endless.
TEST(ShaderLoops, WithASecondCountThatNeverRunsOut) {
    EXPECT_EQ(kernel(R"(
        uvec2 left = uvec2(~0u);
        for (uint i = 0;; ++i) {
            if (all(equal(left, uvec2(0)))) break;
            left -= uvec2(left.y == 0, 1);
            if (i >= a) break;
            data[i] = 1;
        })")(pushing({5})),
              "write 0 certain exact 0..20");
}

TEST(ShaderLoops, AnEarlierIterationMayHaveLeft) {
    EXPECT_EQ(kernel("for (uint i = 0; i < 8; ++i) { if (i < 2 && other[0] > 0) break; if (i >= 4) data[i] = 1; }")(),
              "read 1 certain exact 0..4; write 0 possible 16..32 (condition)");
}

TEST(ShaderCalls, ParametersAndResults) {
    EXPECT_EQ(kernel("uint at = id; advance(at, a); if (inside(at)) put(at); put(1000);", R"(
        void advance(inout uint at, uint by) { at += by; }
        bool inside(uint at) { if (at < b) return false; if (at >= c) return false; return true; }
        void put(uint at) { data[at] = 1; })")(pushing({5, 10, 20})),
              "write 0 certain exact 40..80; write 0 certain exact 4000..4004");
}

TEST(ShaderCalls, AReturnLeavesOnlyItsFunction) {
    EXPECT_EQ(kernel("maybe(); data[id] = 1;", "void maybe() { if (other[0] == 0) return; barrier(); }")(),
              "read 1 certain exact 0..4; write 0 certain exact 0..1024");
}

TEST(ShaderCalls, AGlobalChangedInALoop) {
    EXPECT_EQ(
        kernel("at = a; for (int i = 0; i < 3; ++i) put();", "uint at; void put() { data[at++] = 1; }")(pushing({5})),
        "write 0 certain exact 20..32");
}

}  // namespace
}  // namespace fencepost::test
