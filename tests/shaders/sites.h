#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "compiler.h"
#include "shaders/shader.h"

namespace fencepost::test {

// A launch, with what is pushed and bound.
struct Work : shaders::BoundSizes {
    Work(std::array<uint32_t, 3> count = {4, 1, 1}, std::vector<uint32_t> push = {})
        : count(count), push(std::move(push)) {}

    Work& of(shaders::Launch::Kind launch_kind, std::array<uint32_t, 3> launch_first = {}) {
        kind = launch_kind;
        first = launch_first;
        return *this;
    }
    Work& with_size(uint32_t binding, std::array<uint64_t, 3> size) {
        sizes[binding] = size;
        return *this;
    }

    std::optional<std::array<uint64_t, 3>> size_of(uint32_t set, uint32_t binding, uint32_t element) const override;
    shaders::Footprint footprint(const shaders::Shader& shader, size_t site) const;

    shaders::Launch::Kind kind = shaders::Launch::Kind::Groups;
    std::array<uint32_t, 3> first{};
    std::array<uint32_t, 3> count;
    std::vector<uint32_t> push;
    std::map<uint32_t, std::array<uint64_t, 3>> sizes;
};

inline Work pushing(std::vector<uint32_t> push) { return {{4, 1, 1}, std::move(push)}; }

using Constants = std::vector<shaders::StageSource::Constant>;

std::shared_ptr<const shaders::Shader> reduce(const Spirv& code,
                                              VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                              const Constants& constants = {});

// The sites that are not Never, sorted and joined by "; ", such as "write 0[2..3] certain exact 0..256 4/8+0". That is
// the binding and its elements, the bytes or texels unless they are all, and the stripes' width, period and phase. The
// doubt comes last.
std::string describe(const shaders::Shader& shader, const Work& work = {});

// A shader as its compiler wrote it, and as spirv-opt rewrites it.
class Compiled {
  public:
    explicit Compiled(Spirv code, VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT);

    // As `describe`. If the two forms differ, it gives both.
    std::string operator()(const Work& work = {}, const Constants& constants = {}) const;

    const Spirv plain;
    const Spirv optimized;
    const VkShaderStageFlagBits stage;
};

// GLSL with the common extensions on. A compute shader has groups of 64 unless it says otherwise.
Compiled glsl(const std::string& text, const std::string& stage = "comp");

// A compute shader's main function, after `functions`. It has `id`, the buffers `data` (0) and `other` (1) of words,
// and the push constants `a`, `b` and `c`.
Compiled kernel(const std::string& body, const std::string& functions = {});

}  // namespace fencepost::test
