#pragma once

#include <map>
#include <memory>
#include <optional>

#include "model/object.h"
#include "model/shader.h"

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
        ByteRange attributes;  // the first unbroken run of them in one vertex
    };

    void recycle() override {
        stages.clear();
        vertex_bindings.clear();
        dynamic_strides = false;
        interface_.reset();
    }

    // What all its shaders do. Needs the device lock.
    const ShaderInterface& interface() {
        if (interface_) return *interface_;
        ShaderInterface all{.known = !stages.empty()};
        for (const Stage& each : stages) {
            all.known &= each.code != nullptr;
            if (!all.known) break;
            const auto [found, is_new] = each.code->interfaces.try_emplace({each.entry_point, each.stage});
            if (is_new) found->second = reflect_shader(each.code->words, each.entry_point, each.stage);
            all.known &= found->second.known;
            all.bindings.insert(all.bindings.end(), found->second.bindings.begin(), found->second.bindings.end());
        }
        return interface_.emplace(all.known ? std::move(all) : ShaderInterface{});
    }

    std::vector<Stage> stages;  // empty if they are unknown
    std::vector<VertexBinding> vertex_bindings;
    bool dynamic_strides = false;

  private:
    std::optional<ShaderInterface> interface_;
};

struct PipelineCache : Object {
    static constexpr ObjectType kType = ObjectType::PipelineCache;
    VkPipelineCacheCreateFlags flags = 0;
};

}  // namespace fencepost
