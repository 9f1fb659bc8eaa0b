#include "barrier_oracle/describe.h"

#include <sstream>

namespace fencepost::barrier_oracle {
namespace {

using Text = std::ostringstream;

constexpr std::string_view kKindNames[] = {"copy",
                                           "blit",
                                           "resolve",
                                           "fill",
                                           "update",
                                           "clear",
                                           "dispatch: storage read",
                                           "dispatch: storage write",
                                           "dispatch: uniform read",
                                           "dispatch: sample",
                                           "draw",
                                           "clear attachments",
                                           "barrier",
                                           "set event",
                                           "wait event",
                                           "begin render pass",
                                           "begin rendering",
                                           "next subpass",
                                           "suspend and resume",
                                           "end pass",
                                           "batch"};
constexpr std::string_view kRoleNames[] = {
    "access",     "input attachment read", "attachment access", "load", "store", "resolve",
    "transition", "automatic transition",  "ownership transfer"};
constexpr std::string_view kLinkNames[] = {"binary semaphore",        "timeline semaphore", "host wait for a timeline",
                                           "host wait for the fence", "vkQueueWaitIdle",    "vkDeviceWaitIdle"};
constexpr std::string_view kLayoutNames[] = {"UNDEFINED",        "GENERAL",         "COLOR_ATTACHMENT",
                                             "DEPTH_ATTACHMENT", "DEPTH_READ_ONLY", "SHADER_READ_ONLY",
                                             "TRANSFER_SRC",     "TRANSFER_DST"};
constexpr std::string_view kFeedNames[] = {"", "vertices", "indices", "indirect arguments"};

std::string names(uint64_t mask, std::span<const NamedBit> table) {
    std::string text;
    for (const auto& [bit, name] : table) {
        if (mask & bit) text.append(text.empty() ? "" : "|").append(name);
        mask &= ~bit;
    }
    return text.empty() ? "0" : text;
}

std::string text_of(const Masks& masks) {
    return '(' + names(masks.stages, stage_names()) + ", " + names(masks.accesses, access_names()) + ")";
}

std::string span_of(int first, int count) {
    return std::to_string(first) + (count > 1 ? '-' + std::to_string(first + count - 1) : "");
}

std::string text_of(const Place& place) {
    std::string text(kResourceNames[place.resource]);
    if (!place || place == whole(place.resource)) return text;
    if (is_buffer(place.resource)) return text + "[blocks " + span_of(place.first, place.count) + "]";
    const char* half = place.half == Half::Left ? ", left" : place.half == Half::Right ? ", right" : "";
    return text + "[layer " + span_of(place.first, place.count) + ", level " + span_of(place.level, place.levels) +
           half + "]";
}

std::string subpass_name(int subpass) { return subpass == kExternal ? "EXTERNAL" : std::to_string(subpass); }

void write_dependencies(Text& text, const Command& command) {
    for (const Dependency& each : command.dependencies) {
        text << "\n          " << text_of(each.source) << " > " << text_of(each.destination);
        if (command.kind == Kind::BeginPass) {
            text << " from " << subpass_name(each.from_subpass) << " to " << subpass_name(each.to_subpass)
                 << (each.by_region ? " by region" : "");
            continue;
        }
        text << " on " << text_of(each.place);
        if (each.has_transition())
            text << ' ' << kLayoutNames[each.old_layout] << " > " << kLayoutNames[each.new_layout];
        if (each.ownership != Ownership::Kept) text << (each.ownership == Ownership::Release ? " release" : " acquire");
    }
}

void write_attachments(Text& text, const Command& command) {
    constexpr std::string_view kLoads[] = {"LOAD", "CLEAR", "DONT_CARE", "NONE"};
    constexpr std::string_view kStores[] = {"STORE", "DONT_CARE", "NONE"};
    for (const Attachment& each : command.attachments) {
        text << "\n          attachment " << text_of(each.place) << " load " << kLoads[std::min<int>(each.load, 3)]
             << ", store " << kStores[std::min<int>(each.store, 2)] << ", initial " << kLayoutNames[each.initial_layout]
             << ", final " << kLayoutNames[each.final_layout];
    }
}

void write_subpass(Text& text, const Subpass& subpass, const Command& pass) {
    const std::pair<const char*, int> uses[] = {{"colour", subpass.color},
                                                {"depth", subpass.depth},
                                                {"input", subpass.input},
                                                {"colour resolve", subpass.color_resolve},
                                                {"depth resolve", subpass.depth_resolve}};
    for (const auto& [use, attachment] : uses) {
        if (attachment == kNone) continue;
        const Resource resource = pass.attachments[attachment].place.resource;
        text << "; " << use << ' ' << kResourceNames[resource];
        if (pass.kind == Kind::BeginPass) text << " in " << kLayoutNames[subpass.layout_of(attachment, resource)];
    }
    text << (subpass.self_dependency ? "; self-dependency" : "")
         << (subpass.in_secondary ? "; contents in a secondary" : "");
}

void write_draw(Text& text, const Draw& draw) {
    text << (draw.reads_input ? "; reads input" : "") << (draw.tests_depth ? "; tests depth" : "")
         << (draw.writes_depth ? "; writes depth" : "") << (draw.blends ? "; blends" : "")
         << (draw.writes_color ? "; writes colour" : "");
    if (draw.fed_from) text << "; " << kFeedNames[static_cast<size_t>(draw.feed)] << ' ' << text_of(draw.fed_from);
}

void write_batch(Text& text, const Program& program, const Command& batch) {
    text << " on queue " << int{batch.queue} << (batch.joins_submit ? "; may share the last call" : "")
         << (batch.submitted_early ? "; may be submitted early" : "");
    if (program.repeated != kNone && &batch == &program.commands[program.batch_of(program.size() - 1)]) {
        text << "; submits the command buffers of #" << program.repeated << " again";
    }
    for (const Link& link : program.links) {
        if (link.to != batch.id) continue;
        text << "\n        after " << kLinkNames[link.kind] << " of #" << link.from;
        if (link.is_semaphore()) text << ", signal " << names(link.signal, stage_names());
        if (!link.is_host_wait()) text << ", wait " << names(link.wait, stage_names());
    }
}

std::string text_of(const Program& program, const Node& node) {
    return '#' + std::to_string(program.commands[node.command].id) + " " + std::string(name_of(node.role)) + " of " +
           text_of(node.place) + (node.is_unstaged() ? "" : ' ' + text_of(node.masks));
}

}  // namespace

std::string_view name_of(Role role) { return kRoleNames[static_cast<size_t>(role)]; }

std::string describe(const Program& program) {
    Text text;
    text << "    version " << (program.version_2 ? 2 : 1) << (program.late_gpu ? ", late GPU" : "")
         << (program.compute_family ? ", queue 1 of the compute family" : "") << '\n';
    for (int index = 0; index < program.size(); ++index) {
        const Command& command = program.commands[index];
        const bool is_batch = command.kind == Kind::Batch;
        text << (is_batch ? "    #" : "      #") << command.id << ' ' << kKindNames[static_cast<size_t>(command.kind)];
        if (command.from) text << " from " << text_of(command.from);
        if (command.to) text << " to " << text_of(command.to);
        if (command.kind == Kind::SetEvent) text << " for #" << command.wait;
        if (command.begins_pass() || command.kind == Kind::NextSubpass) {
            write_subpass(text, command.subpass, program.commands[program.pass_of(index)]);
        }
        write_draw(text, command.draw);
        if (command.begins_command_buffer) text << "; in a new command buffer";
        if (command.in_secondary) text << "; in a secondary";
        if (is_batch) write_batch(text, program, command);
        write_attachments(text, command);
        write_dependencies(text, command);
        text << '\n';
    }
    return text.str();
}

std::string describe(const Program& program, const Hazard& hazard) {
    return std::string(kRuleNames[hazard.rule]) + ": " + text_of(program, hazard.earlier) + ", then " +
           text_of(program, hazard.later);
}

}  // namespace fencepost::barrier_oracle
