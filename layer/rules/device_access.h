#pragma once

#include "memory/history.h"
#include "order/origins.h"
#include "rules/check.h"

namespace fencepost::rules {

// An access or a transition that is being judged, at its place in a released batch.
struct DeviceAccess {
    const History& history() const { return *resource.history; }
    Origin origin(const Check& check) const { return origin_at(check.schedule(), at, call); }
    // Whether a barrier could order it after the work at a point.
    bool follows(Point earlier) const { return earlier.lane == at.lane || batch.clock.covers(earlier); }

    const Batch& batch;
    Point at;
    CallSite call;
    Resource& resource;
    const Region& region;
    AccessType type{};
    Grade grade;
    PassRole role = PassRole::None;
    bool atomic = false;
};

// For Finding::causes: the same for all findings of a rule family that come from one command, or one barrier.
inline uint64_t cause_of(const Check& check, Rule rule, Point at, uint64_t more = 0) {
    return mix(mix(mix(check.scope.salt + static_cast<uint64_t>(rule), at.lane), at.tick), more);
}

}  // namespace fencepost::rules
