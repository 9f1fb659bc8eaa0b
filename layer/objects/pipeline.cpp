#include "objects/pipeline.h"

namespace fencepost {

const ShaderInterface& Pipeline::reflect() {
    ShaderInterface all{.known = !stages.empty()};
    for (const Stage& each : stages) {
        if (each.code == nullptr) {
            all.known = false;
            continue;
        }
        const auto [found, is_new] = each.code->interfaces.try_emplace({each.entry_point, each.stage});
        if (is_new) found->second = reflect_shader(each.code->words, each.entry_point, each.stage);
        all.known &= found->second.known;
        all.vertex_inputs |= found->second.vertex_inputs;
        all.bindings.insert(all.bindings.end(), found->second.bindings.begin(), found->second.bindings.end());
    }

    std::ranges::sort(vertex_attributes, {}, [](const VertexAttribute& each) { return each.bytes.begin; });
    for (VertexBinding& binding : vertex_bindings) {
        ByteRange& run = binding.attributes = {0, 0};
        for (const VertexAttribute& each : vertex_attributes) {
            const bool used = each.location < 64 && (all.vertex_inputs >> each.location & 1) != 0;
            if (!used || each.binding != binding.number) continue;
            if (run.empty()) run = each.bytes;
            if (each.bytes.begin <= run.end) run.end = std::max(run.end, each.bytes.end);
        }
    }
    std::erase_if(vertex_bindings, [](const VertexBinding& binding) { return binding.attributes.empty(); });
    return interface_.emplace(all.known ? std::move(all) : ShaderInterface{});
}

}  // namespace fencepost
