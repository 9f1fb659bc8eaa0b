#include "objects/pipeline.h"

#include <algorithm>
#include <set>

#include "api/access_type.h"
#include "platform/layer_stack.h"

namespace fencepost {
namespace {

void add_shader(Program& program, std::shared_ptr<const shaders::Shader> shader, bool may_not_run) {
    Program::Traits& traits = program.traits;
    traits.known &= shader->known;
    traits.color_outputs |= static_cast<uint8_t>(shader->color_outputs);
    program.vertex_inputs |= shader->vertex_inputs;
    program.feedback_buffers |= shader->feedback_buffers;
    program.bindings.insert(program.bindings.end(), shader->bindings.begin(), shader->bindings.end());
    std::set<std::pair<uint32_t, uint32_t>> written;
    for (const shaders::Site& site : shader->sites) {
        if (site.reads_own_write || (site.fixed && site.fixed->certainty == Certainty::Never)) continue;
        const bool writes = site.touch == shaders::Touch::Write || site.touch == shaders::Touch::AtomicWrite;
        // Across a control barrier, a read can see what the command itself has written.
        const bool may_read_own = !writes && written.contains({site.set, site.binding});
        if (writes && shader->has_control_barrier) written.emplace(site.set, site.binding);
        program.sites.push_back(
            {shader.get(), &site, index_of_stage(shader->stage), writes, may_not_run || may_read_own});
        traits.always_expands |= writes || site.set == shaders::Site::kAddress;
        traits.depends_on_launch |= !site.fixed;
        if (site.fixed) traits.doubt = std::max(traits.doubt, site.fixed->doubt);
    }
    program.shaders.push_back(std::move(shader));
}

Program read_program(const PipelineSource& source) {
    Program program{.traits = {.is_read = true, .known = source.complete}};
    const bool discards = (source.state & ~source.dynamic_state & draw_state::kDiscards) != 0;
    // The binding table picks one of them.
    const bool has_rival_generators =
        std::ranges::count(source.stages, VK_SHADER_STAGE_RAYGEN_BIT_KHR, &shaders::StageSource::stage) > 1;
    for (const shaders::StageSource& stage : source.stages) {
        program.traits.stages |= static_cast<uint8_t>(stage.stage);
        if (!discards || stage.stage != VK_SHADER_STAGE_FRAGMENT_BIT)
            add_shader(program, shaders::reduce(stage), has_rival_generators);
    }
    // Where a command both reads and writes, the read is the one to report.
    std::stable_partition(program.sites.begin(), program.sites.end(),
                          [](const Program::Site& site) { return !site.writes; });
    const auto key = [](const shaders::UsedBinding& each) { return std::pair(each.set, each.binding); };
    std::ranges::sort(program.bindings, {}, [&](const auto& each) { return std::pair(key(each), ~each.length); });
    const auto are_same = [&](const auto& one, const auto& other) { return key(one) == key(other); };
    program.bindings.erase(std::unique(program.bindings.begin(), program.bindings.end(), are_same),
                           program.bindings.end());
    program.vertex_reads = source.attributes;
    keep_used_attributes(program.vertex_reads, program.vertex_inputs);
    program.traits.reads_vertices = program.vertex_inputs != 0;
    if (!program.traits.known) {
        program.traits.always_expands = true;
        program.traits.doubt = Doubt::UnreadShader;
    }
    const bool is_compute = source.stages.size() == 1 && source.stages[0].stage == VK_SHADER_STAGE_COMPUTE_BIT;
    if (is_compute && program.shaders[0]->uses_group_z && !source.stages[0].is_flat) {
        PipelineSource flat = source;
        flat.stages[0].is_flat = true;
        auto sharper = std::make_shared<const Program>(read_program(flat));
        if (sharper->traits.known) program.flat = std::move(sharper);
    }
    return program;
}

}  // namespace

void keep_used_attributes(std::vector<VertexRead>& attributes, uint64_t used_locations) {
    std::erase_if(attributes, [&](const VertexRead& each) {
        if (each.location >= 64) reach(Cap::VertexInputs);
        return each.bytes.empty() || each.location >= 64 || (used_locations >> each.location & 1) == 0;
    });
    std::ranges::sort(attributes, {}, [](const VertexRead& each) { return std::pair(each.binding, each.bytes.begin); });
    size_t kept = 0;
    for (const VertexRead& each : attributes) {
        VertexRead* last = kept > 0 ? &attributes[kept - 1] : nullptr;
        if (last != nullptr && last->binding == each.binding && last->bytes.end >= each.bytes.begin) {
            last->bytes = last->bytes.joined_with(each.bytes);
        } else {
            attributes[kept++] = each;
        }
    }
    attributes.resize(kept);
}

void Pipeline::describe(PipelineSource&& source) {
    state = source.state;
    dynamic_state = source.dynamic_state;
    const Locked locked(lock_);
    source_ = std::move(source);
}

PipelineSource Pipeline::source() {
    const Locked locked(lock_);
    return source_;
}

std::shared_ptr<const Program> Pipeline::program() {
    {
        const Locked locked(lock_);
        if (program_) return program_;
    }
    const uint32_t own_generation = generation();
    std::shared_ptr<const Program> made;
    on_deep_layer_stack([&] { made = std::make_shared<const Program>(read_program(source())); });
    const Locked locked(lock_);
    if (generation() != own_generation) return made;
    // Another thread was first, and may have let go of the code before this one could copy it.
    if (program_) return program_;
    source_ = {};
    traits = made->traits;
    return program_ = std::move(made);
}

void Pipeline::release() {
    traits = Program::Traits{};
    state = 0;
    dynamic_state = 0;
    const Locked locked(lock_);
    source_ = {};
    program_.reset();
}

}  // namespace fencepost
