#pragma once

#include <vector>

#include "shaders/plan.h"
#include "shaders/trace.h"

namespace fencepost::shaders {

struct PlannedSite {
    Site site;
    Plan plan;  // unless the site is fixed
};

// Merges accesses into few sites, in program order.
std::vector<PlannedSite> plan_sites(const Trace& trace, VkShaderStageFlagBits stage, Expressions& nodes,
                                    Budget& budget);

}  // namespace fencepost::shaders
