#pragma once

#include <memory>
#include <vector>

#include "objects/draw_state.h"
#include "objects/object.h"
#include "shaders/shader.h"

namespace fencepost {

struct ShaderModule : Object {
    static constexpr ObjectType kType = ObjectType::ShaderModule;

    std::shared_ptr<const shaders::Code> code;
};

// One vertex attribute, or several that lie side by side.
struct VertexRead {
    ByteRange bytes;  // within a vertex
    uint32_t location = 0;
    uint32_t binding = 0;
    uint32_t stride = 0;
    bool per_instance = false;
    bool has_divisor = false;
};

// Leaves the attributes that a shader reads, and joins neighbours.
void keep_used_attributes(std::vector<VertexRead>& attributes, uint64_t used_locations);

// What a pipeline was created from.
struct PipelineSource {
    std::vector<shaders::StageSource> stages;
    std::vector<VertexRead> attributes;
    uint64_t state = 0;  // draw_state bits
    uint64_t dynamic_state = 0;
    bool complete = false;  // the layer has seen every stage
};

// What a pipeline's shaders do.
struct Program {
    struct Site {
        const shaders::Shader* shader = nullptr;
        const shaders::Site* site = nullptr;
        uint32_t stage = 0;  // from index_of_stage
        bool writes = false;
        bool is_doubtful = false;  // whatever its footprint says, it is only Possible
    };

    // All that a replay needs of it while nothing that it reads has a write pending.
    struct Traits {
        bool is_read = false;            // the rest is valid
        bool known = false;              // every shader could be read
        bool always_expands = false;     // it writes, or uses an address
        bool depends_on_launch = false;  // some footprint does
        bool reads_vertices = false;
        Doubt doubt = Doubt::None;  // the gravest of its fixed footprints
        uint8_t color_outputs = 0;
        uint8_t stages = 0;  // the first eight shader stage bits
    };

    Traits traits;
    std::vector<std::shared_ptr<const shaders::Shader>> shaders;
    std::vector<Site> sites;
    std::vector<shaders::UsedBinding> bindings;
    std::vector<VertexRead> vertex_reads;
    uint64_t vertex_inputs = 0;
    uint32_t feedback_buffers = 0;
    // A sharper reading for dispatches one group deep, if the shader uses a group's z, as for planes or batches.
    std::shared_ptr<const Program> flat;
};

struct Pipeline : Object {
    static constexpr ObjectType kType = ObjectType::Pipeline;

    void recycle() override { release(); }

    // Thread-safe.
    void describe(PipelineSource&& source);
    PipelineSource source();
    // The first call parses the shaders and lets go of their code, so it must hold no lock and needs a large stack.
    std::shared_ptr<const Program> program();
    void release();

    Relaxed<Program::Traits> traits;
    Relaxed<uint64_t> state;
    Relaxed<uint64_t> dynamic_state;

  private:
    Lock lock_;  // guards what follows
    PipelineSource source_;
    std::shared_ptr<const Program> program_;
};

// A pipeline of one stage, with all of its state dynamic.
struct ShaderObject : Pipeline {
    static constexpr ObjectType kType = ObjectType::ShaderEXT;
};

struct DeferredOperation : Object {
    static constexpr ObjectType kType = ObjectType::DeferredOperationKHR;

    // Those that it is creating. The driver writes their handles when it finishes.
    struct Pipelines {
        std::vector<PipelineSource> sources;
        const VkPipeline* handles = nullptr;
    };

    void recycle() override { take(); }
    void put(Pipelines&& pipelines) {
        const Locked locked(lock_);
        pipelines_ = std::move(pipelines);
    }
    Pipelines take() {
        const Locked locked(lock_);
        return std::exchange(pipelines_, {});
    }

  private:
    Lock lock_;
    Pipelines pipelines_;
};

struct PipelineCache : Object {
    static constexpr ObjectType kType = ObjectType::PipelineCache;

    VkPipelineCacheCreateFlags flags = 0;
};

}  // namespace fencepost
