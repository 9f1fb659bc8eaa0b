#include "property/shrink.h"

namespace fencepost::property {
namespace {

// Every program that lacks one part of this one.
std::vector<Program> smaller_than(Program program) {
    std::vector<Program> smaller;
    const auto without_each = [&](auto& items) {
        for (size_t index = 0; index < items.size(); ++index) {
            auto item = std::move(items[index]);
            items.erase(items.begin() + index);
            smaller.push_back(program);
            items.insert(items.begin() + index, std::move(item));
        }
    };
    const auto with_default = [&](auto& field, auto plain) {
        if (field == plain) return;
        std::swap(field, plain);
        smaller.push_back(program);
        field = plain;
    };
    without_each(program.calls);
    for (Call& call : program.calls) {
        without_each(call.commands);
        without_each(call.batches);
        with_default(call.fence, kNone);
        with_default(call.usage, Usage::Plain);
        for (Batch& batch : call.batches) {
            without_each(batch.waits);
            without_each(batch.command_buffers);
            without_each(batch.signals);
        }
    }
    return smaller;
}

// A program grows again when its closing calls are added, so progress is measured.
size_t size_of(const Program& program) { return smaller_than(program).size(); }

}  // namespace

Case shrink(Case failing, const std::function<bool(const Case&)>& still_fails) {
    for (bool shrank = true; shrank;) {
        shrank = false;
        const std::vector<Program> candidates = smaller_than(failing.program);
        for (const Program& candidate : candidates) {
            const std::optional<Case> smaller = judge(candidate);
            if (!smaller || !still_fails(*smaller) || size_of(smaller->program) >= candidates.size()) continue;
            failing = *smaller;
            shrank = true;
            break;
        }
    }
    return failing;
}

}  // namespace fencepost::property
