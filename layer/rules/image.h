#pragma once

#include "rules/device_access.h"

// Everything here needs the device lock.
namespace fencepost::rules {

// False if the layout may have changed in a way that the layer does not follow.
bool is_known_mismatch(const Check& check, Layout named, const LayoutRecord& actual);

// Gives a finding its message, its reason, and the side that set the layout.
Draft& describe_mismatch(const Check& check, Draft& finding, CallSite call, Resource& image, const Region& region,
                         Layout named, const LayoutRecord& actual);

void report_layout(Check& check, const DeviceAccess& access, Layout named, const LayoutRecord& actual);

// Returns whether the image is in another layout than the one named.
inline bool check_layout(Check& check, const DeviceAccess& access, Layout named) {
    const LayoutRecord* actual = access.history().layouts.find(access.region, [&](const LayoutRecord& each) {
        return !layouts_match(named, each.layout, each.region.aspects & access.region.aspects);
    });
    if (actual != nullptr) [[unlikely]] {
        report_layout(check, access, named, *actual);
    }
    return actual != nullptr;
}

// Returns whether all that it reads is undefined.
bool check_defined(Check& check, const DeviceAccess& read);

// For an acquire with no timeout.
void check_acquire_limit(Check& check, Swapchain& swapchain);

}  // namespace fencepost::rules
