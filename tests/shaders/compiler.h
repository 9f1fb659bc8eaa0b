#pragma once

#include <cstdint>
#include <string>
#include <vector>

// These run the tools, and throw with what a tool printed if it fails.
namespace fencepost::test {

using Spirv = std::vector<uint32_t>;

// `stage` is a file extension, such as "comp".
Spirv compile_glsl(const std::string& text, const std::string& stage = "comp", const std::string& options = {});
Spirv compile_hlsl(const std::string& text, const std::string& stage = "comp");
Spirv assemble(const std::string& text);
Spirv optimize(const Spirv& code);

}  // namespace fencepost::test
