#pragma once

#include <functional>

#include "advice/sites.h"
#include "rules/check.h"

namespace fencepost::advice {

// Words the advice, with the barrier that holds back the most commands first. `work_after` gives the stages in which a
// lane has had work since a point.
void report_sites(rules::Check& check, const std::deque<Site>& sites, const std::function<Stages(Point)>& work_after);

}  // namespace fencepost::advice
