#include "sites.h"

#include <algorithm>

namespace fencepost::test {
namespace {

template <typename T>
std::string text_of(const Interval<T>& interval) {
    return std::to_string(interval.begin) + ".." +
           (interval.end == Interval<T>::kMost ? "" : std::to_string(interval.end));
}

std::string text_of(const shaders::Site& site, const shaders::Footprint& footprint) {
    static constexpr const char* kTouches[] = {"read", "write", "atomic-read", "atomic-write"};
    static constexpr const char* kCertainties[] = {"never", "possible", "likely", "certain"};
    static const std::map<Doubt, std::string> kDoubts = {{Doubt::None, ""},
                                                         {Doubt::Sampled, " (sampled)"},
                                                         {Doubt::IndexedVertices, " (indexed)"},
                                                         {Doubt::Fragments, " (fragments)"},
                                                         {Doubt::IndirectSize, " (indirect)"},
                                                         {Doubt::OffsetFromMemory, " (loaded offset)"},
                                                         {Doubt::ComplexOffset, " (complex)"},
                                                         {Doubt::UnknownCondition, " (condition)"},
                                                         {Doubt::EntryFromMemory, " (entry)"},
                                                         {Doubt::AddressFromMemory, " (address)"}};
    std::string text = std::string(site.reads_own_write ? "re" : "") + kTouches[static_cast<int>(site.touch)] + " ";
    if (site.set != shaders::Site::kAddress && site.set != 0) text += std::to_string(site.set) + ".";
    text += site.set == shaders::Site::kAddress ? "@" : std::to_string(site.binding);
    if (footprint.elements != Interval<uint32_t>{0, 1}) text += "[" + text_of(footprint.elements) + "]";
    text += std::string(" ") + kCertainties[static_cast<int>(footprint.certainty)] + (footprint.exact ? " exact" : "");
    if (footprint.bytes != ByteRange{}) text += (footprint.reaches_back ? " ~" : " ") + text_of(footprint.bytes);
    if (const Stripes& stripes = footprint.stripes) {
        text += " " + std::to_string(stripes.width) + "/" + std::to_string(stripes.period) + "+" +
                std::to_string(stripes.phase);
    }
    if (const Interval<uint32_t> all; footprint.x != all || footprint.y != all || footprint.z != all) {
        text += " " + text_of(footprint.x) + "," + text_of(footprint.y) + "," + text_of(footprint.z);
    }
    return text + kDoubts.at(footprint.doubt);
}

}  // namespace

std::optional<std::array<uint64_t, 3>> Work::size_of(uint32_t, uint32_t binding, uint32_t) const {
    const auto found = sizes.find(binding);
    return found != sizes.end() ? std::optional(found->second) : std::nullopt;
}

shaders::Footprint Work::footprint(const shaders::Shader& shader, size_t site) const {
    if (const auto& fixed = shader.sites[site].fixed) return *fixed;
    return shader.evaluate(site, {kind, first, count, std::as_bytes(std::span(push))}, *this);
}

std::shared_ptr<const shaders::Shader> reduce(const Spirv& code, VkShaderStageFlagBits stage,
                                              const Constants& constants) {
    return shaders::reduce({std::make_shared<shaders::Code>(code), "main", stage, constants});
}

std::string describe(const shaders::Shader& shader, const Work& work) {
    if (!shader.known) return "unknown";
    std::vector<std::string> lines;
    for (size_t i = 0; i < shader.sites.size(); ++i) {
        const shaders::Footprint footprint = work.footprint(shader, i);
        if (footprint.certainty != Certainty::Never) lines.push_back(text_of(shader.sites[i], footprint));
    }
    std::ranges::sort(lines);
    std::string text;
    for (const std::string& line : lines) text += (text.empty() ? "" : "; ") + line;
    return text;
}

Compiled::Compiled(Spirv code, VkShaderStageFlagBits stage)
    : plain(std::move(code)), optimized(optimize(plain)), stage(stage) {}

std::string Compiled::operator()(const Work& work, const Constants& constants) const {
    const std::string first = describe(*reduce(plain, stage, constants), work);
    const std::string second = describe(*reduce(optimized, stage, constants), work);
    return first == second ? first : first + " | optimized: " + second;
}

Compiled glsl(const std::string& text, const std::string& stage) {
    static const std::map<std::string, VkShaderStageFlagBits> kStages = {
        {"comp", VK_SHADER_STAGE_COMPUTE_BIT},    {"vert", VK_SHADER_STAGE_VERTEX_BIT},
        {"frag", VK_SHADER_STAGE_FRAGMENT_BIT},   {"geom", VK_SHADER_STAGE_GEOMETRY_BIT},
        {"task", VK_SHADER_STAGE_TASK_BIT_EXT},   {"mesh", VK_SHADER_STAGE_MESH_BIT_EXT},
        {"rgen", VK_SHADER_STAGE_RAYGEN_BIT_KHR}, {"rmiss", VK_SHADER_STAGE_MISS_BIT_KHR}};
    std::string head = "#version 460\n";
    for (const char* name :
         {"buffer_reference2", "buffer_reference_uvec2", "nonuniform_qualifier", "scalar_block_layout",
          "shader_explicit_arithmetic_types", "samplerless_texture_functions"}) {
        head += std::string("#extension GL_EXT_") + name + " : require\n";
    }
    const bool needs_size = stage == "comp" && text.find("local_size") == std::string::npos;
    return Compiled(compile_glsl(head + (needs_size ? "layout(local_size_x = 64) in;\n" : "") + text, stage),
                    kStages.at(stage));
}

Compiled kernel(const std::string& body, const std::string& functions) {
    return glsl(R"(
        layout(binding = 0) buffer Data { uint data[]; };
        layout(binding = 1) buffer Other { uint other[]; };
        layout(push_constant) uniform Push { uint a; uint b; uint c; };
        #define id gl_GlobalInvocationID.x
    )" + functions +
                "\nvoid main() {\n" + body + "\n}\n");
}

}  // namespace fencepost::test
