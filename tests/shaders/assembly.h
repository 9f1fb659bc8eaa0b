#pragma once

#include <string>

#include "compiler.h"

namespace fencepost::test {

// A compute shader of one invocation, from the rest of its first block and any further blocks and functions. It has:
// - %first and %second, buffers of words at bindings 0 and 1, and %first_word and %second_word, their first words;
// - %a, a push constant, and %loaded, a word of shared memory;
// - %c0 to %c7, and the types %uint, %float, %bool and %word_pointer.
inline Spirv assemble_kernel(const std::string& body, const std::string& globals = {}) {
    std::string constants;
    for (const char digit : std::string("01234567"))
        constants += std::string("%c") + digit + " = OpConstant %uint " + digit + "\n";
    return assemble(R"(
        OpCapability Shader
        OpCapability VariablePointers
        %glsl = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %first %second %push %shared
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %words ArrayStride 4
        OpDecorate %word_pointer ArrayStride 4
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %push_block Block
        OpMemberDecorate %push_block 0 Offset 0
        OpDecorate %first DescriptorSet 0
        OpDecorate %first Binding 0
        OpDecorate %second DescriptorSet 0
        OpDecorate %second Binding 1
        %void = OpTypeVoid
        %main_type = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        %bool = OpTypeBool
        %words = OpTypeRuntimeArray %uint
        %block = OpTypeStruct %words
        %push_block = OpTypeStruct %uint
        %block_pointer = OpTypePointer StorageBuffer %block
        %word_pointer = OpTypePointer StorageBuffer %uint
        %push_pointer = OpTypePointer PushConstant %push_block
        %shared_pointer = OpTypePointer Workgroup %uint
        %first = OpVariable %block_pointer StorageBuffer
        %second = OpVariable %block_pointer StorageBuffer
        %push = OpVariable %push_pointer PushConstant
        %shared = OpVariable %shared_pointer Workgroup
    )" + constants + globals +
                    R"(
        %main = OpFunction %void None %main_type
        %entry = OpLabel
        %first_word = OpAccessChain %word_pointer %first %c0 %c0
        %second_word = OpAccessChain %word_pointer %second %c0 %c0
        %pushed = OpLoad %push_block %push
        %a = OpCompositeExtract %uint %pushed 0
        %loaded = OpLoad %uint %shared
    )" + body + "\nOpReturn\nOpFunctionEnd\n");
}

// Stores seven times, through a pointer that starts at %first_word and then becomes `next`.
inline Spirv pointer_loop(const std::string& next) {
    return assemble_kernel(R"(
        OpBranch %loop
        %loop = OpLabel
        %pointer = OpPhi %word_pointer %first_word %entry %next %loop
        %index = OpPhi %uint %c0 %entry %next_index %loop
        OpStore %pointer %c1
        %next = )" + next + R"(
        %next_index = OpIAdd %uint %index %c1
        %more = OpULessThan %bool %next_index %c7
        OpLoopMerge %end %loop None
        OpBranchConditional %more %loop %end
        %end = OpLabel)");
}

}  // namespace fencepost::test
