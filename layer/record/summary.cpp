#include "record/summary.h"

namespace fencepost {
namespace {

template <typename Self, typename Visit>
void for_each_list(Self& summary, Visit visit) {
    const auto each = [&](auto&... lists) { (visit(lists), ...); };
    each(summary.steps, summary.accesses, summary.uses, summary.written, summary.barriers, summary.contexts,
         summary.counts, summary.table_reads, summary.targets, summary.transitions, summary.attachment_uses,
         summary.passes, summary.labels, summary.scratch.programs);
}

}  // namespace

void Summary::clear() {
    for_each_list(*this, [](auto& list) { list.clear(); });
    lost.reset();
    span = 0;
    reads_of_draws = 0;
    has_deferred = has_events = reads_buffers = false;
    reachable_.reset();
}

size_t Summary::bytes_reserved() const {
    size_t bytes = scratch.names.capacity() * sizeof(Scratch::Name);
    for_each_list(*this, [&](const auto& list) { bytes += list.capacity() * sizeof(list[0]); });
    return bytes;
}

bool Summary::can_reach(const Object* object) {
    if (!reachable_) {
        auto made = std::make_unique<std::unordered_set<const Object*>>(size());
        for_each_reachable([&](const Ref<>& each) { made->insert(each.object); });
        reachable_ = std::move(made);
    }
    return reachable_->contains(object);
}

}  // namespace fencepost
