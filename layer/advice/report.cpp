#include "advice/report.h"

#include <map>

#include "findings/stack_frames.h"
#include "findings/strings.h"
#include "platform/layer_stack.h"
#include "report/symbols.h"
#include "rules/barrier_fix.h"

namespace fencepost::advice {
namespace {

using rules::text;

constexpr std::string_view kOnlyThisRun =
    "This covers only what this run did on this device. All of its advice can be taken at once.";

struct Advice {
    const Site* site = nullptr;
    const Part* part = nullptr;            // null if it is about the whole command
    std::optional<BarrierMasks> narrowed;  // or else it is not needed
    uint64_t commands = 0;                 // that it holds back for nothing
    bool shares_line = false;              // with other call stacks
};

// A compiler may make several calls of one line, and only the line can be changed.
std::vector<Site> by_source_line(const std::deque<Site>& sites) {
    std::vector<Site> merged;
    std::map<std::string, size_t> known;
    on_deep_layer_stack([&] {
        for (const Site& site : sites) {
            std::string place = site.side.command;
            for (const StackFrame& frame : platform::resolve_stack(site.side.return_addresses))
                place += text("\n", frame.file, " ", describe_location(frame));
            const auto [entry, is_new] = known.try_emplace(std::move(place), merged.size());
            is_new ? void(merged.push_back(site)) : merged[entry->second].merge(site);
        }
    });
    return merged;
}

// Nothing is gained by telling the stages of one of these groups apart.
Stages with_kin(Stages scope) {
    for (const Stages group :
         {named_stages(VK_PIPELINE_STAGE_2_ALL_TRANSFER_BIT), named_stages(VK_PIPELINE_STAGE_2_VERTEX_INPUT_BIT)}) {
        if ((scope & group) != 0) scope |= group;
    }
    return scope;
}

uint64_t commands_in(const Site& site, Stages stages) {
    uint64_t commands = 0;
    for (const Site::Held& each : site.held) commands += (each.stages & stages) != 0 ? each.commands : 0;
    return commands;
}

std::optional<Advice> narrow(const Site& site, const Part& part, Stages work_after) {
    BarrierMasks masks = part.needed;
    // What a transition is for is not known until something uses it.
    if (part.has_transition && !part.has_used_transition) {
        masks.destination_stages = part.given.destination_stages;
        masks.destination_access = part.given.destination_access;
    }
    const Stages awaited = source_scope(part.given.source_stages) & site.work_before;
    const Stages held = destination_scope(part.given.destination_stages) & work_after;
    const Stages not_awaited = held != 0 ? awaited & ~with_kin(source_scope(masks.source_stages)) : 0;
    const Stages not_held = awaited != 0 ? held & ~with_kin(destination_scope(masks.destination_stages)) : 0;
    if (not_awaited == 0 && not_held == 0) return std::nullopt;
    return Advice{&site, site.version2 ? &part : nullptr, masks, commands_in(site, not_awaited != 0 ? held : not_held)};
}

void judge(const Site& site, Stages work_after, std::vector<Advice>& all) {
    if (site.is_pinned) return;
    if (std::ranges::none_of(site.parts, &Part::is_needed)) {
        Stages held = 0;
        for (const Part& part : site.parts) held |= destination_scope(part.given.destination_stages);
        return all.push_back({&site, nullptr, std::nullopt, commands_in(site, held)});
    }
    for (const Part& part : site.parts) {
        if (site.varies || part.is_pinned) continue;
        if (!part.is_needed()) {
            all.push_back(
                {&site, &part, std::nullopt, commands_in(site, destination_scope(part.given.destination_stages))});
        } else if (const std::optional<Advice> narrower = narrow(site, part, work_after)) {
            all.push_back(*narrower);
        }
    }
}

std::string counted(uint64_t count, std::string_view noun) { return text(count, " ", noun, count == 1 ? "" : "s"); }

std::string element_name(const Part& part) {
    const std::string_view kind = part.type == Buffer::kType ? "Buffer" : part.type == Image::kType ? "Image" : "";
    return text("p", kind, "MemoryBarriers[", part.index, "]");
}

std::string describe_masks(const BarrierMasks& masks, bool version2) {
    const auto names = [&](Stages stages) {
        return stages == 0 ? "NONE" : join(rules::stage_names(stages, version2), "|");
    };
    return text(names(masks.source_stages), " -> ", names(masks.destination_stages));
}

void write(rules::Check& check, const Advice& advice) {
    const Site& site = *advice.site;
    const Part& part = advice.part != nullptr ? *advice.part : site.parts.front();
    // Notes from one line count as repeats, so each stack and barrier needs a key of its own.
    const uint64_t key = mix(mix(site.call.bits(), static_cast<uint64_t>(part.type)), part.index) >> 16;
    rules::Draft draft = check.report(advice.narrowed ? Rule::AdviceBarrierTooWide : Rule::AdviceBarrierUnneeded,
                                      Severity::Note, {}, site.call, CallSite(Command::None, key));
    if (!draft) return;
    Finding& finding = draft.finding();
    const bool is_one = advice.part != nullptr || site.parts.size() == 1;
    if (is_one && part.object.handle != 0) finding.objects.push_back(part.object);
    Side& side = finding.sides.emplace_back(site.side);
    side.role = "barrier";
    side.detail = text("Its first run is shown.");
    if (is_one && !site.varies) side.detail += text(" Its stages are ", describe_masks(part.given, site.version2), ".");

    for (const auto& [role, neighbour] : {std::pair("previous", &site.previous), std::pair("next", &site.next)}) {
        if (!neighbour->command.empty()) finding.sides.emplace_back(*neighbour).role = role;
    }

    const std::string subject =
        advice.part != nullptr ? text(element_name(part), " of ", site.side.command) : site.side.command;
    const std::string cost =
        text("It held back ", counted(advice.commands, "command"), " in ", counted(site.runs, "run"), ".");
    const std::string_view caution =
        advice.shares_line ? " Other call stacks share its innermost line, so change it for this one only." : "";
    if (!advice.narrowed) {
        draft.says(subject, " was not needed. ", cost)
            .why("Every two accesses that it orders either do not meet, or are ordered without it. ", kOnlyThisRun)
            .fix("Remove it.", caution);
        return;
    }
    const rules::MaskFields fields = rules::mask_fields(*advice.narrowed, site.version2);
    draft.says(subject, " is wider than it needs to be. ", cost)
        .why("The accesses that it orders need only ", describe_masks(*advice.narrowed, site.version2), ". ",
             kOnlyThisRun)
        .fix(site.version2 ? "Give that barrier " : "Give that command, and each of its barriers, ", fields.sentence,
             caution);
    finding.fix_code = fields.assignments;
}

}  // namespace

void report_sites(rules::Check& check, const std::deque<Site>& sites, const std::function<Stages(Point)>& work_after) {
    if (std::ranges::all_of(sites, &Site::is_pinned)) return;
    const std::vector<Site> merged = by_source_line(sites);
    std::map<uintptr_t, std::vector<const Site*>> by_address;
    for (const Site& site : merged) by_address[site.call.address()].push_back(&site);
    std::vector<Advice> all;
    for (const Site& site : merged) {
        const std::vector<const Site*>& neighbours = by_address[site.call.address()];
        // A run without a stack may have been of any of them.
        if (std::ranges::any_of(neighbours, [](const Site* each) { return each->call.stack() == nullptr; })) continue;
        const size_t before = all.size();
        judge(site, work_after(site.first_run), all);
        for (size_t i = before; i < all.size(); ++i) all[i].shares_line = neighbours.size() > 1;
    }
    std::vector<size_t> ranks(all.size());
    for (size_t i = 0; i < ranks.size(); ++i) ranks[i] = i;
    std::ranges::sort(ranks, {}, [&](size_t i) { return std::pair(~all[i].commands, i); });
    for (const size_t i : ranks) write(check, all[i]);
}

}  // namespace fencepost::advice
