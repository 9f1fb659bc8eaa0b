#pragma once

#include <functional>

#include "property/generator.h"

namespace fencepost::property {

// Removes calls and their parts for as long as the case `still_fails`.
Case shrink(Case failing, const std::function<bool(const Case&)>& still_fails);

}  // namespace fencepost::property
