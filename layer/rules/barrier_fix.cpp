#include "rules/barrier_fix.h"

#include <fmt/format.h>
#include <vulkan/vk_enum_string_helper.h>

#include "findings/strings.h"
#include "rules/wording.h"

namespace fencepost::rules {
namespace {

using Kind = Culprit::Kind;

// Takes the bits that only the second version has to those that hold them in the first.
uint64_t to_version1(uint64_t bits, std::initializer_list<std::pair<uint64_t, uint64_t>> wider) {
    for (const auto& [narrow, wide] : wider) {
        if ((bits & narrow) != 0) bits = (bits & ~narrow) | wide;
    }
    return bits;
}

Stages stages_in(Stages stages, bool version2) {
    if (version2) return stages;
    return to_version1(stages,
                       {{named_stages(VK_PIPELINE_STAGE_TRANSFER_BIT), VK_PIPELINE_STAGE_TRANSFER_BIT},
                        {VK_PIPELINE_STAGE_2_PRE_RASTERIZATION_SHADERS_BIT, VK_PIPELINE_STAGE_VERTEX_SHADER_BIT},
                        {named_stages(VK_PIPELINE_STAGE_VERTEX_INPUT_BIT), VK_PIPELINE_STAGE_VERTEX_INPUT_BIT}});
}

VkAccessFlags2 access_in(VkAccessFlags2 access, bool version2) {
    constexpr VkAccessFlags2 kReads = VK_ACCESS_2_SHADER_SAMPLED_READ_BIT | VK_ACCESS_2_SHADER_STORAGE_READ_BIT |
                                      VK_ACCESS_2_SHADER_BINDING_TABLE_READ_BIT_KHR;
    if (version2) return access;
    return to_version1(access, {{kReads, VK_ACCESS_SHADER_READ_BIT},
                                {VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT, VK_ACCESS_SHADER_WRITE_BIT}});
}

template <typename Name>
std::vector<std::string> enumerants(uint64_t bits, Name name_of_bit) {
    std::vector<std::string> names;
    for (; bits != 0; bits &= bits - 1) {
        const std::string_view name = name_of_bit(bits & -bits);
        names.push_back(name.starts_with("VK_") ? std::string(name) : fmt::format("{:#x}", bits & -bits));
    }
    return names;
}

std::vector<std::string> stage_enumerants(Stages stages, bool version2) {
    return enumerants(stages_in(stages, version2), [&](uint64_t bit) {
        return version2 ? string_VkPipelineStageFlagBits2(bit)
                        : string_VkPipelineStageFlagBits(static_cast<VkPipelineStageFlagBits>(bit));
    });
}

std::vector<std::string> access_enumerants(VkAccessFlags2 access, bool version2) {
    return enumerants(access_in(access, version2), [&](uint64_t bit) {
        return version2 ? string_VkAccessFlagBits2(bit) : string_VkAccessFlagBits(static_cast<VkAccessFlagBits>(bit));
    });
}

std::vector<std::string> shortened(std::vector<std::string> names, std::string_view prefix) {
    for (std::string& name : names) {
        if (!name.starts_with(prefix)) continue;
        const size_t start = prefix.size() + (name[prefix.size()] == '2' ? 2 : 0);
        name = name.substr(start, name.rfind("_BIT") - start);
    }
    return names;
}

std::string expression(const std::vector<std::string>& names) { return names.empty() ? "0" : join(names, " | "); }

// Without synchronization2 a mask must not be 0, and an end of the pipe stands for no stage.
std::string stage_mask(Stages stages, Stages none, bool version2) {
    return expression(stage_enumerants(stages != 0 || version2 ? stages : none, version2));
}

// The four fields, as C.
struct Fields {
    Fields(const BarrierMasks& masks, bool version2)
        : source_stages(stage_mask(masks.source_stages, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, version2)),
          source_access(expression(access_enumerants(masks.source_access, version2))),
          destination_stages(stage_mask(masks.destination_stages, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, version2)),
          destination_access(expression(access_enumerants(masks.destination_access, version2))) {}

    std::string sentence() const {
        return text("srcStageMask = ", source_stages, ", srcAccessMask = ", source_access,
                    ", dstStageMask = ", destination_stages, ", dstAccessMask = ", destination_access, ".");
    }
    std::string initializers(bool with_stages) const {
        if (!with_stages)
            return text("    .srcAccessMask = ", source_access, ",\n    .dstAccessMask = ", destination_access, ",\n");
        return text("    .srcStageMask = ", source_stages, ",\n    .srcAccessMask = ", source_access,
                    ",\n    .dstStageMask = ", destination_stages, ",\n    .dstAccessMask = ", destination_access,
                    ",\n");
    }

    std::string source_stages;
    std::string source_access;
    std::string destination_stages;
    std::string destination_access;
};

std::string subpass_name(uint32_t subpass) {
    return subpass == VK_SUBPASS_EXTERNAL ? "VK_SUBPASS_EXTERNAL" : text(subpass);
}

std::string dependency_code(const Culprit& culprit, const Fields& fields) {
    return text("VkSubpassDependency dependency = {\n    .srcSubpass = ", subpass_name(culprit.from),
                ",\n    .dstSubpass = ", subpass_name(culprit.to), ",\n    .srcStageMask = ", fields.source_stages,
                ",\n    .dstStageMask = ", fields.destination_stages, ",\n", fields.initializers(false), "};");
}

// On the part of the resource where the two meet, unless it takes no access scope or the two are aliases.
std::string barrier_code(const DeviceAccess& later, const Conflict& conflict, const Fields& fields, bool version2,
                         bool in_pass) {
    const bool is_global = !conflict.earlier.writes() || conflict.resource != &later.resource || in_pass;
    const bool is_buffer = !is_global && later.resource.type == Buffer::kType;
    const Region& part = conflict.earlier.region;
    const LayoutRecord* layout =
        !is_global && !is_buffer ? later.history().layouts.find(part, [](const auto&) { return true; }) : nullptr;
    const bool is_image = layout != nullptr && layout->layout != kUndefinedLayout;
    const std::string_view kind = is_buffer ? "Buffer" : is_image ? "Image" : "";
    std::string code =
        text("Vk", kind, "MemoryBarrier", version2 ? "2" : "", " barrier = {\n    .sType = VK_STRUCTURE_TYPE_",
             is_buffer  ? "BUFFER_"
             : is_image ? "IMAGE_"
                        : "",
             "MEMORY_BARRIER", version2 ? "_2" : "", ",\n", fields.initializers(version2));
    constexpr std::string_view kNoTransfer =
        "    .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,\n    .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,\n";
    if (is_buffer)
        code += text(kNoTransfer, "    .buffer = buffer,\n    .offset = ", part.span.begin,
                     ",\n    .size = ", part.span.size(), ",\n");
    if (is_image) {
        const std::string name = layout_name(layout->layout);
        const auto aspects = enumerants(part.aspects, [](uint64_t bit) {
            return string_VkImageAspectFlagBits(static_cast<VkImageAspectFlagBits>(bit));
        });
        code += text("    .oldLayout = ", name, ",\n    .newLayout = ", name, ",\n", kNoTransfer,
                     "    .image = image,\n    .subresourceRange = {", expression(aspects), ", ", part.mips.begin, ", ",
                     part.mips.size(), ", ", part.span.begin, ", ", part.span.size(), "},\n");
    }
    code += "};\n";
    if (version2) {
        const std::string_view member = is_buffer ? "bufferMemory" : is_image ? "imageMemory" : "memory";
        return text(code, "VkDependencyInfo dependency = {\n    .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,\n    .",
                    member, "BarrierCount = 1,\n    .p", kind,
                    "MemoryBarriers = &barrier,\n};\nvkCmdPipelineBarrier2(commandBuffer, &dependency);");
    }
    const auto list = [](bool is_ours) { return is_ours ? "1, &barrier" : "0, NULL"; };
    return text(code, "vkCmdPipelineBarrier(commandBuffer, ", fields.source_stages, ", ", fields.destination_stages,
                ", 0,\n    ", list(!is_buffer && !is_image), ", ", list(is_buffer), ", ", list(is_image), ");");
}

std::string changed_fields(const Culprit& culprit, const Fields& fields) {
    std::vector<std::string> lines;
    if (culprit.faults.source_stages) lines.push_back(text("srcStageMask = ", fields.source_stages, ";"));
    if (culprit.faults.source_access) lines.push_back(text("srcAccessMask = ", fields.source_access, ";"));
    if (culprit.faults.destination_stages) lines.push_back(text("dstStageMask = ", fields.destination_stages, ";"));
    if (culprit.faults.destination_access) lines.push_back(text("dstAccessMask = ", fields.destination_access, ";"));
    // The first version takes its stages as arguments.
    const bool is_dependency = culprit.kind == Kind::SubpassDependency && !culprit.version2;
    for (std::string& line : lines) {
        if (culprit.version2 || is_dependency || line.find("Access") == 3)
            line.insert(0, is_dependency ? "dependency." : "barrier.");
    }
    return join(lines, "\n");
}

std::string describe_dependency(const Culprit& culprit) {
    const auto end = [](uint32_t subpass) {
        return text(subpass == VK_SUBPASS_EXTERNAL ? "" : "subpass ", subpass_name(subpass));
    };
    return text("from ", end(culprit.from), " to ", end(culprit.to));
}

}  // namespace

std::vector<std::string> stage_names(Stages stages, bool version2) {
    return shortened(stage_enumerants(stages, version2), "VK_PIPELINE_STAGE_");
}

std::string describe_access_bits(VkAccessFlags2 access, bool version2) {
    return access == 0 ? "0" : join(shortened(access_enumerants(access, version2), "VK_ACCESS_"), "|");
}

MaskFields mask_fields(const BarrierMasks& masks, bool version2) {
    Culprit all;
    all.version2 = version2;
    all.faults.source_stages = all.faults.source_access = true;
    all.faults.destination_stages = all.faults.destination_access = true;
    const Fields fields(masks, version2);
    return {fields.sentence(), changed_fields(all, fields)};
}

std::string describe_faults(const Check& check, const Culprit& culprit) {
    const BarrierMasks& masks = culprit.masks;
    const BarrierMasks& right = culprit.corrected;
    const auto stages = [&](Stages bits) {
        return bits == 0 ? "NONE" : join(stage_names(bits, culprit.version2), "|");
    };
    const auto lacks = [](std::string_view field, const std::string& is, const std::string& missing) {
        return text(field, " is ", is, ", which leaves out ", missing);
    };
    if (culprit.kind == Kind::SemaphoreWait || culprit.kind == Kind::SemaphoreSignal) {
        return text("For ", describe(check, culprit.semaphore), ", ",
                    lacks(culprit.version2 ? "stageMask" : "pWaitDstStageMask", stages(masks.destination_stages),
                          stages(right.destination_stages & ~masks.destination_stages)),
                    culprit.wait_stages != 0 ? ". The mask of its wait is too narrow as well." : ".");
    }
    std::vector<std::string> faults;
    if (culprit.faults.source_stages) {
        faults.push_back(
            lacks("srcStageMask", stages(masks.source_stages), stages(right.source_stages & ~masks.source_stages)));
        if (culprit.awaited != 0)
            faults.back() += text(", where the queue waits for ", describe(check, culprit.semaphore));
    }
    if (culprit.faults.source_access)
        faults.push_back(lacks("srcAccessMask", describe_access_bits(masks.source_access, culprit.version2),
                               describe_access_bits(right.source_access & ~masks.source_access, culprit.version2)));
    if (culprit.faults.destination_stages)
        faults.push_back(lacks("dstStageMask", stages(masks.destination_stages),
                               stages(right.destination_stages & ~masks.destination_stages)));
    if (culprit.faults.destination_access)
        faults.push_back(
            lacks("dstAccessMask", describe_access_bits(masks.destination_access, culprit.version2),
                  describe_access_bits(right.destination_access & ~masks.destination_access, culprit.version2)));
    if (culprit.faults.range)
        faults.push_back(text("range is ", describe_region(*culprit.barrier->resource.object, culprit.barrier->region),
                              ", and the two meet in ",
                              describe_region(*culprit.barrier->resource.object, culprit.meeting)));
    const std::string all = join(faults, "; its ");
    if (culprit.kind == Kind::SubpassDependency)
        return text("In pDependencies[", culprit.dependency_index, "], ", describe_dependency(culprit), ", ", all, ".");
    if (culprit.kind != Kind::ImpliedDependency) return text("Its ", all, ".");
    return text("The render pass has no dependency ", describe_dependency(culprit),
                culprit.is_implied ? text(". In the one that is implied, ", all, ".") : ".");
}

void write_fix(const Check& check, const DeviceAccess& later, const Conflict& conflict, const Blame& blame,
               std::string_view earlier_role, std::string_view later_role, Finding& finding) {
    const Culprit* culprit = blame.culprit ? &*blame.culprit : nullptr;
    if (culprit != nullptr && (culprit->kind == Kind::SemaphoreWait || culprit->kind == Kind::SemaphoreSignal)) {
        const auto mask = [](Stages stages, bool version2) {
            return text("stageMask = ", expression(stage_enumerants(stages, version2)));
        };
        const std::string own = mask(culprit->corrected.destination_stages, culprit->version2);
        if (culprit->wait_stages == 0) {
            finding.fix = text("Give that ", culprit->kind == Kind::SemaphoreWait ? "wait " : "signal ", own, ".");
            finding.fix_code = text(own, ";");
        } else {
            const std::string wait = mask(culprit->wait_stages, culprit->wait_is_version2);
            finding.fix = text("Give that signal ", own, ", and its wait ", wait, ".");
            finding.fix_code = text("signal.", own, ";\nwait.", wait, ";");
        }
        return;
    }
    if (culprit != nullptr && !culprit->faults.range) {
        const Fields fields(culprit->corrected, culprit->version2);
        const bool is_new = culprit->kind == Kind::ImpliedDependency;
        finding.fix = text(is_new ? text("Add a dependency ", describe_dependency(*culprit), " with ")
                           : culprit->kind == Kind::SubpassDependency ? "Give that dependency "
                           : culprit->kind == Kind::EventWait         ? "Give that wait, and its set likewise, "
                                                                      : "Give that barrier ",
                           fields.sentence());
        finding.fix_code = is_new ? dependency_code(*culprit, fields) : changed_fields(*culprit, fields);
        return;
    }
    const bool version2 = culprit != nullptr ? culprit->version2 : check.device().uses_barrier2.get();
    const Fields fields(blame.needed, version2);
    const bool are_alike = earlier_role == later_role;
    const std::string earlier = text(are_alike ? "first " : "", earlier_role);
    finding.fix = text(culprit != nullptr ? "Widen that barrier's range, or record one" : "Record a barrier",
                       " after the ", earlier, " and before the ", are_alike ? "second " : "", later_role,
                       blame.in_one_subpass     ? ", inside the pass, which must allow for it"
                       : blame.later_is_in_pass ? "'s render pass begins"
                                                : "",
                       ", with ", fields.sentence());
    if (culprit == nullptr && blame.event_set_too_early)
        finding.fix += text(" Or give the event those masks, and set it after the ", earlier, ".");
    finding.fix_code = barrier_code(later, conflict, fields, version2, blame.in_one_subpass);
}

}  // namespace fencepost::rules
