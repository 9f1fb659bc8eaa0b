#include "barrier_oracle/fixes.h"

#include <algorithm>
#include <optional>

namespace fencepost::barrier_oracle {
namespace {

bool skip(std::string_view& text, std::string_view prefix) {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
}

// Reads "FIELD = A | B", whose names must all have the prefix.
std::optional<uint64_t> read_mask(std::string_view text, std::string_view field, std::string_view prefix,
                                  std::span<const NamedBit> table) {
    const size_t start = text.find(field);
    if (start == std::string_view::npos) return std::nullopt;
    text.remove_prefix(start + field.size());
    if (!skip(text, " = ")) return std::nullopt;
    if (text.starts_with('0')) return 0;
    uint64_t mask = 0;
    do {
        if (!skip(text, prefix)) return std::nullopt;
        if (skip(text, "NONE")) continue;
        const std::string_view name = text.substr(0, text.find("_BIT"));
        const auto entry =
            std::find_if(table.begin(), table.end(), [&](const NamedBit& each) { return each.name == name; });
        if (entry == table.end() || !skip(text, name) || !skip(text, "_BIT")) return std::nullopt;
        mask |= entry->bit;
    } while (skip(text, " | "));
    return mask;
}

// kNone, which is also kExternal, if there is none.
int first_number(const std::string& text) {
    const size_t start = text.find_first_of("0123456789");
    return start == std::string::npos ? kNone : std::stoi(text.substr(start));
}

class Fixer {
  public:
    Fixer(const Program& program, const Finding& finding) : program_(program), finding_(finding) {}

    std::vector<Program> run() {
        const Side* barrier = side("barrier");
        if (side("wait") || side("signal")) {
            widen_semaphores(side("wait") ? &Link::wait : &Link::signal);
        } else if (const std::optional<Dependency> masks = read_dependency()) {
            const bool is_elsewhere = !barrier || barrier->detail.find("range") != std::string::npos;
            is_elsewhere ? add_barrier(*masks) : correct(program_.index_of(barrier->id), *masks);
        }
        return std::move(results_);
    }

    std::optional<Dependency> masks() const { return read_dependency(); }

  private:
    Program& add() { return results_.emplace_back(program_); }

    const Side* side(std::string_view role) const {
        const auto found = std::find_if(finding_.sides.begin(), finding_.sides.end(),
                                        [&](const Side& each) { return each.role == role; });
        return found == finding_.sides.end() ? nullptr : &*found;
    }

    // Where there is no barrier to correct, either version will do: the device has seen both.
    bool is_in_version_2() const {
        const Side* barrier = side("barrier");
        if (barrier && barrier->command != "vkCmdBeginRenderPass") return program_.version_2;
        return finding_.fix.find("VK_PIPELINE_STAGE_2_") != std::string::npos;
    }

    std::optional<Stages> stages(std::string_view field) const {
        return read_mask(finding_.fix, field, is_in_version_2() ? "VK_PIPELINE_STAGE_2_" : "VK_PIPELINE_STAGE_",
                         stage_names());
    }
    std::optional<Accesses> accesses(std::string_view field) const {
        return read_mask(finding_.fix, field, is_in_version_2() ? "VK_ACCESS_2_" : "VK_ACCESS_", access_names());
    }

    std::optional<Dependency> read_dependency() const {
        const std::optional<Stages> source = stages("srcStageMask");
        const std::optional<Accesses> made_available = accesses("srcAccessMask");
        const std::optional<Stages> destination = stages("dstStageMask");
        const std::optional<Accesses> made_visible = accesses("dstAccessMask");
        if (!source || !made_available || !destination || !made_visible) return std::nullopt;
        const auto spelled = [&](const Masks& masks) { return program_.version_2 ? masks : in_version_1(masks); };
        return Dependency{spelled({*source, *made_available}), spelled({*destination, *made_visible})};
    }

    void widen_semaphores(Stages Link::*mask) {
        const std::optional<Stages> wider = stages("stageMask");
        const std::optional<Stages> wider_wait = stages("and its wait stageMask");
        const auto spelled = [&](Stages stages) { return program_.version_2 ? stages : in_version_1({stages}).stages; };
        for (size_t number = 0; wider && number < program_.links.size(); ++number) {
            if (!program_.links[number].is_semaphore()) continue;
            Link& link = add().links[number];
            link.*mask = spelled(*wider);
            if (wider_wait) link.wait = spelled(*wider_wait);
        }
    }

    void correct(int index, const Dependency& masks) {
        if (index == kNone) return;
        const Command& command = program_.commands[index];
        if (command.kind == Kind::BeginPass) return correct_pass(index, masks);
        for (size_t number = 0; number < command.dependencies.size(); ++number) {
            std::vector<Dependency>& dependencies = add().commands[index].dependencies;
            dependencies[number].source = masks.source;
            dependencies[number].destination = masks.destination;
            if (program_.version_2) continue;
            for (Dependency& each : dependencies) {
                each.source.stages = masks.source.stages;
                each.destination.stages = masks.destination.stages;
            }
        }
    }

    // The side's detail has "from A to B", after "pDependencies[N]" if that dependency exists.
    void correct_pass(int pass, Dependency masks) {
        const std::string& detail = side("barrier")->detail;
        const size_t from = detail.find("from ");
        const size_t to = detail.find(" to ", from);
        if (to == std::string::npos) return;
        masks.from_subpass = first_number(detail.substr(from, to - from));
        masks.to_subpass = first_number(detail.substr(to, detail.find_first_of(",.", to) - to));
        const int number = first_number(detail.substr(0, from));
        std::vector<Dependency>& dependencies = add().commands[pass].dependencies;
        if (number == kNone || number >= static_cast<int>(dependencies.size())) return dependencies.push_back(masks);
        Dependency& blamed = dependencies[number];
        blamed.source = masks.source;
        blamed.destination = masks.destination;
    }

    void add_subpass_dependencies(int pass, Dependency masks) {
        const int subpasses = static_cast<int>(program_.subpass_bounds(pass).size()) - 1;
        for (masks.from_subpass = kExternal; masks.from_subpass < subpasses; ++masks.from_subpass) {
            for (masks.to_subpass = kExternal; masks.to_subpass < subpasses; ++masks.to_subpass) {
                add().commands[pass].dependencies.push_back(masks);
            }
        }
    }

    void add_barrier(const Dependency& masks) {
        std::vector<int> accesses;
        for (const Side& each : finding_.sides) {
            if (each.role != "barrier") accesses.push_back(program_.index_of(each.id));
        }
        if (accesses.size() != 2 || accesses[0] == kNone || accesses[1] == kNone) return;
        const int later = accesses[1];
        const int pass = program_.pass_of(later);
        const bool is_one_pass = pass != kNone && pass == program_.pass_of(accesses[0]);
        // A label does not tell the two runs of a repeated pass apart.
        if (!is_one_pass || program_.repeated != kNone) add().insert_barrier(pass == kNone ? later : pass, masks);
        if (!is_one_pass) return;
        // Nothing before a pass can order two accesses inside it.
        if (later != pass) add().insert_barrier(later, masks);
        add_subpass_dependencies(pass, masks);
    }

    const Program& program_;
    const Finding& finding_;
    std::vector<Program> results_;
};

}  // namespace

std::vector<Program> apply_fix(const Program& program, const Finding& finding) { return Fixer(program, finding).run(); }

std::optional<Dependency> read_masks(const Program& program, const Finding& finding) {
    return Fixer(program, finding).masks();
}

}  // namespace fencepost::barrier_oracle
