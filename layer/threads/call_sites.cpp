#include "threads/call_sites.h"

#include <array>
#include <atomic>

namespace fencepost {
namespace {

using Depth = StackCache::Depth;

// By hash. A site that shares a place with a wanted one only costs a little more.
constinit std::array<std::atomic<bool>, 16384> wanted_sites{};
constinit std::atomic<bool> wants_recorded_sites{false};

std::atomic<bool>& place_of(uintptr_t site) { return wanted_sites[scramble(site) >> 50]; }

}  // namespace

void want_stacks_at(CallSite call) {
    if (!call || place_of(call.address()).load(std::memory_order_relaxed)) return;
    place_of(call.address()) = true;
    if (is_recorded(call.command())) wants_recorded_sites = true;
}

CallSite CallSites::locate(CallSite call, const Context& context, bool in_budget) {
    const uintptr_t return_address = call.address();
    int64_t unlimited = 1;
    StackCache::Found found;
    if (in_budget || context.all_stacks)
        found =
            cache_.find(return_address, context.callers, Depth::Whole, context.all_stacks ? unlimited : walks_left_);
    if (found.site == 0) {
        if (context.callers.contain(return_address))
            found = cache_.find(return_address, context.callers, Depth::Site, unlimited);
        if (found.site == 0) found.site = return_address;
        if (place_of(found.site).load(std::memory_order_relaxed))
            found.stack = cache_.find(return_address, context.callers, Depth::Whole, ++unlimited).stack;
    }
    return found.stack != nullptr ? CallSite(call.command(), *found.stack) : CallSite(call.command(), found.site);
}

CodeRange CallSites::recorded_calls_to_locate(const Context& context) const {
    const bool all = context.all_stacks || commands_left_ > 0 || wants_recorded_sites.load(std::memory_order_relaxed);
    return all ? CodeRange{1, UINTPTR_MAX} : context.callers.around_layers();
}

void CallSites::earn(Nanoseconds now) {
    const int64_t periods = (now - earned_until_) / kEarningPeriod;
    earned_until_ = now;
    commands_left_ = std::min(commands_left_ + periods * kCommandsPerPeriod, kMostCommands);
    walks_left_ = std::min(walks_left_ + periods * kWalksPerPeriod, kMostWalks);
    for (uint16_t& taken : stacks_taken_) taken -= std::min<int64_t>(taken, periods * kOfOneCommandPerPeriod);
}

}  // namespace fencepost
