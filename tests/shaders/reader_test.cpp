// Unusual and malformed SPIR-V, and the cache.
#include <gtest/gtest.h>

#include <thread>

#include "assembly.h"
#include "sites.h"

namespace fencepost::test {
namespace {

std::string sites_of(const Spirv& code, uint32_t pushed = 0) { return describe(*reduce(code), {{1, 1, 1}, {pushed}}); }

TEST(ShaderPointers, AdvancedByALoop) {
    EXPECT_EQ(sites_of(pointer_loop("OpPtrAccessChain %word_pointer %pointer %c1")), "write 0 certain exact 0..28");
}

TEST(ShaderPointers, MovedToAnotherBufferByALoop) {
    EXPECT_EQ(sites_of(pointer_loop("OpCopyObject %word_pointer %second_word")),
              "write 0 possible (condition); write 1 possible (condition)");
}

TEST(ShaderPointers, Selected) {
    const auto by = [](const std::string& value) {
        return assemble_kernel("%which = OpIEqual %bool " + value + R"( %c1
            %chosen = OpSelect %word_pointer %which %first_word %second_word
            %moved = OpPtrAccessChain %word_pointer %chosen %c2
            OpStore %moved %c1)");
    };
    EXPECT_EQ(sites_of(by("%a"), 1), "write 0 certain exact 8..12");
    EXPECT_EQ(sites_of(by("%a"), 0), "write 1 certain exact 8..12");
    EXPECT_EQ(sites_of(by("%loaded")), "write 0 possible 8..12 (condition); write 1 possible 8..12 (condition)");
}

TEST(ShaderPointers, KeptInAVariable) {
    EXPECT_EQ(sites_of(assemble_kernel(
                  "OpStore %kept %second_word\n %again = OpLoad %word_pointer %kept\n OpStore %again %c1",
                  "%kept_type = OpTypePointer Private %word_pointer\n %kept = OpVariable %kept_type Private")),
              "write 1 certain exact 0..4");
}

TEST(ShaderInstructions, CopyMemory) {
    EXPECT_EQ(sites_of(assemble_kernel("OpCopyMemory %first_word %second_word")),
              "read 1 certain exact 0..4; write 0 certain exact 0..4");
}

TEST(ShaderInstructions, ModfAndFrexpStore) {
    for (const std::string name : {"Modf", "Frexp"}) {
        EXPECT_EQ(sites_of(assemble_kernel("%part = OpExtInst %float %glsl " + name + " %half %second_word",
                                           "%half = OpConstant %float 0.5")),
                  "write 1 certain exact 0..4");
    }
}

TEST(ShaderInstructions, AtomicLoadsAndStores) {
    EXPECT_EQ(sites_of(assemble_kernel(
                  "%got = OpAtomicLoad %uint %first_word %c1 %c0\n OpAtomicStore %second_word %c1 %c0 %got")),
              "atomic-read 0 certain exact 0..4; atomic-write 1 certain exact 0..4");
}

// `!` gives a raw word: here the length, times 65536, plus the opcode.
TEST(ShaderInstructions, CooperativeMatrices) {
    const std::string expected = "read 0 certain (complex); write 1 certain 16.. (complex)";
    const std::string target = "%target = OpAccessChain %word_pointer %second %c0 %c4\n";
    EXPECT_EQ(sites_of(assemble_kernel(
                  target + "%m = OpCooperativeMatrixLoadNV %matrix %first_word %c4 %no\n"
                           "OpCooperativeMatrixStoreNV %target %m %c4 %no",
                  "%matrix = OpTypeCooperativeMatrixNV %float %c3 %c4 %c4\n %no = OpConstantFalse %bool")),
              expected);
    EXPECT_EQ(sites_of(assemble_kernel(
                  target + "OpNop\n !0x61169 %matrix %m %first_word %c0 %c4\n !0x5116A %target %m %c0 %c4",
                  "OpNop\n !0x71168 %matrix %float %c3 %c4 %c4 %c2\n %after = OpConstantFalse %bool")),
              expected);
}

TEST(ShaderInstructions, OneFromTheFutureMayWrite) {
    EXPECT_EQ(sites_of(assemble_kernel("OpNop\n !0x2FFF0 %second_word\n OpStore %first_word %c1")),
              "read 1 possible (condition); write 0 certain exact 0..4; write 1 possible (condition)");
    // The pointer that it gives could be to anything.
    const std::string text = sites_of(assemble_kernel("OpNop\n !0x3FFF0 %word_pointer %made\n OpStore %made %c1"));
    EXPECT_EQ(text, "write 0 possible (condition); write 1 possible (condition); write @ possible (address)");
}

TEST(ShaderEntryPoints, OneNameInTwoStages) {
    const Spirv code = assemble(R"(
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %vertex "main"
        OpEntryPoint Fragment %fragment "main" %color
        OpDecorate %color Location 2
        %void = OpTypeVoid
        %type = OpTypeFunction %void
        %float = OpTypeFloat 32
        %one = OpConstant %float 1
        %pointer = OpTypePointer Output %float
        %color = OpVariable %pointer Output
        %vertex = OpFunction %void None %type
        %vertex_entry = OpLabel
        OpReturn
        OpFunctionEnd
        %fragment = OpFunction %void None %type
        %fragment_entry = OpLabel
        OpStore %color %one
        OpReturn
        OpFunctionEnd)");
    EXPECT_TRUE(reduce(code, VK_SHADER_STAGE_VERTEX_BIT)->known);
    EXPECT_EQ(reduce(code, VK_SHADER_STAGE_VERTEX_BIT)->color_outputs, 0U);
    EXPECT_EQ(reduce(code, VK_SHADER_STAGE_FRAGMENT_BIT)->color_outputs, 4U);
    EXPECT_FALSE(reduce(code, VK_SHADER_STAGE_COMPUTE_BIT)->known);
}

TEST(ShaderEntryPoints, DebugInformationChangesNothing) {
    const std::string text =
        "#version 460\nlayout(binding = 0) buffer Data { uint data[]; };\n"
        "void main() { uint at = 2; for (uint i = 0; i < 2; ++i) data[at + i] = 1; }";
    EXPECT_EQ(sites_of(compile_glsl(text, "comp", "-gVS")), "write 0 certain exact 8..16");
}

TEST(ShaderLimits, NoCodeOrPartOfIt) {
    EXPECT_FALSE(shaders::reduce({})->known);
    const Spirv code = pointer_loop("OpCopyObject %word_pointer %pointer");
    for (auto end = code.begin(); end != code.end(); ++end) EXPECT_EQ(sites_of({code.begin(), end}), "unknown");
}

TEST(ShaderLimits, CallsThatNeverEnd) {
    std::string doubling = "void f0() { data[id] += 1; }\n";
    for (int i = 1; i <= 40; ++i) {
        const std::string call = "f" + std::to_string(i - 1) + "(); ";
        doubling += "void f" + std::to_string(i) + "() { ";
        doubling.append(call).append(call).append("}\n");
    }
    EXPECT_EQ(sites_of(compile_glsl("#version 460\nlayout(binding = 0) buffer Data { uint data[]; }; uint id;\n" +
                                    doubling + "void main() { f40(); }")),
              "unknown");
    EXPECT_EQ(sites_of(assemble_kernel("%again = OpFunctionCall %void %main")), "unknown");
}

TEST(ShaderLimits, ALongChainOfArithmeticIsOnlyInexact) {
    std::string body = "uint at = id;";
    for (int i = 0; i < 500; ++i) body += "at = at * a + b;";
    EXPECT_EQ(sites_of(kernel(body + "data[at] = 1;").plain), "write 0 certain (complex)");
}

TEST(ShaderLimits, ALongSeriesOfLoopsIsRead) {
    std::string body = "at = id;";
    for (int i = 0; i < 300; ++i) body += "for (uint i = 0; i < a; ++i) wait();";
    EXPECT_EQ(sites_of(kernel(body + "data[at] = 1;", "uint at; void wait() { barrier(); }").plain),
              "write 0 certain exact 0..256");
}

TEST(ShaderCache, SharesWhileHeld) {
    const Spirv code = assemble_kernel("OpStore %first_word %c1");
    std::array<std::shared_ptr<const shaders::Shader>, 4> results;
    {
        std::vector<std::jthread> threads;
        threads.reserve(results.size());
        for (auto& result : results) threads.emplace_back([&] { result = reduce(code); });
    }
    for (const auto& result : results) EXPECT_EQ(result, results[0]);
    EXPECT_NE(reduce(code, VK_SHADER_STAGE_COMPUTE_BIT, {{0, 1}}), results[0]);
    const std::weak_ptr<const shaders::Shader> watched = results[0];
    results = {};
    EXPECT_TRUE(watched.expired());
}

TEST(ShaderCache, DoesNotHoldTheCode) {
    shaders::StageSource source{std::make_shared<shaders::Code>(assemble_kernel("")), "main",
                                VK_SHADER_STAGE_COMPUTE_BIT};
    const auto shader = shaders::reduce(source);
    EXPECT_TRUE(shader->known);
    EXPECT_EQ(source.code.use_count(), 1);
}

}  // namespace
}  // namespace fencepost::test
