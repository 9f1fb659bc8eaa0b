#pragma once

#include <string>
#include <vector>

#include "api/region.h"
#include "platform/newer_vulkan.h"

namespace fencepost {

// What a shader does through one descriptor binding that it may use.
struct ShaderBinding {
    struct Member {
        ByteRange bytes;
        AccessKind kind{};
    };

    uint32_t set = 0;
    uint32_t binding = 0;
    std::vector<Member> members;  // the loads and stores of a block that are known to the byte
    bool surely_used = false;
    bool samples = false;    // it reads an image, not one of an array
    bool may_write = false;  // it writes somewhere that `members` does not say
};

struct ShaderInterface {
    bool may_write() const;
    bool known = false;
    uint64_t vertex_inputs = 0;  // a bit for the first location of each that is used
    std::vector<ShaderBinding> bindings;
};

// Gives an unknown interface for code that cannot be parsed.
ShaderInterface reflect_shader(const std::vector<uint32_t>& code, const std::string& entry_point,
                               VkShaderStageFlagBits stage);

}  // namespace fencepost
