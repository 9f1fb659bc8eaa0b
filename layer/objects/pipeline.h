#pragma once

#include <map>
#include <memory>
#include <optional>

#include "objects/object.h"
#include "objects/shader.h"

namespace fencepost {

struct ShaderCode {
    std::vector<uint32_t> words;

    // By entry point and stage, filled on first need. Guarded by the device lock.
    std::map<std::pair<std::string, VkShaderStageFlagBits>, ShaderInterface> interfaces;
};

struct ShaderModule : Object {
    static constexpr ObjectType kType = ObjectType::ShaderModule;
    std::shared_ptr<ShaderCode> code;
};

struct Pipeline : Object {
    static constexpr ObjectType kType = ObjectType::Pipeline;

    struct Stage {
        std::shared_ptr<ShaderCode> code;  // null if the layer has not seen it
        std::string entry_point;
        VkShaderStageFlagBits stage{};
    };
    struct VertexBinding {
        uint32_t number = 0;
        uint32_t stride = 0;
        bool per_instance = false;
        ByteRange attributes;  // the first unbroken run of used ones in a vertex; set by `interface`
    };

    struct VertexAttribute {
        uint32_t location = 0;
        uint32_t binding = 0;
        ByteRange bytes;
    };

    void recycle() override {
        stages.clear();
        vertex_bindings.clear();
        vertex_attributes.clear();
        dynamic_strides = false;
        interface_.reset();
    }

    // What all its shaders do. Needs the device lock.
    const ShaderInterface& interface() { return interface_ ? *interface_ : reflect(); }

    std::vector<Stage> stages;  // empty if they are unknown
    std::vector<VertexBinding> vertex_bindings;
    std::vector<VertexAttribute> vertex_attributes;
    bool dynamic_strides = false;

  private:
    const ShaderInterface& reflect();

    std::optional<ShaderInterface> interface_;
};

struct PipelineCache : Object {
    static constexpr ObjectType kType = ObjectType::PipelineCache;
    VkPipelineCacheCreateFlags flags = 0;
};

}  // namespace fencepost
