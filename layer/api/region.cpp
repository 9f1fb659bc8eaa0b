#include "api/region.h"

#include <numeric>

#include "api/caps.h"

namespace fencepost {

bool Region::stripes_meet(const Region& other) const {
    constexpr int kMostRounds = 256;
    // Together they repeat, so stripes that miss each other for that long always do.
    const uint64_t repeat = std::lcm<uint64_t>(std::max(stripes.period, 1U), std::max(other.stripes.period, 1U));
    ByteRange common = span.clipped_to(other.span);
    common = ByteRange::of(common.begin, repeat).clipped_to(common);
    uint64_t at = common.begin;
    for (int round = 0; round < kMostRounds; ++round) {
        const uint64_t ours = stripes.first_from(at);
        at = other.stripes.first_from(ours);
        if (at == ours || at >= common.end) return at < common.end;
    }
    reach(Cap::StripeRounds);
    return false;
}

}  // namespace fencepost
