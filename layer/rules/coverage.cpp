#include "rules/coverage.h"

#include "rules/wording.h"

namespace fencepost::rules {

void add_coverage(const Device& device, Activity& total) {
    total.commands_exact += device.commands_by_doubt.front();
    for (size_t index = 1; index < device.commands_by_doubt.size(); ++index) {
        const uint64_t commands = device.commands_by_doubt[index];
        const auto doubt = static_cast<Doubt>(index);
        if (commands == 0) continue;
        (doubt >= Doubt::EntryFromMemory ? total.commands_unjudged : total.commands_coarse) += commands;
        auto reason = std::ranges::find(total.reasons, describe_doubt(doubt), &Activity::Reason::text);
        if (reason == total.reasons.end()) reason = total.reasons.insert(reason, {std::string(describe_doubt(doubt))});
        reason->commands += commands;
    }
    std::ranges::sort(total.reasons, std::greater(), &Activity::Reason::commands);
}

}  // namespace fencepost::rules
