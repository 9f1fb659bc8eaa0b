#pragma once

#include <string>

#include "html/lane_layout.h"

namespace fencepost::cli {

// A figure with an SVG picture and its key, or nothing if the layout is empty.
std::string lane_picture(const LaneLayout& layout);

// The arrowheads that all pictures of a page share.
std::string lane_picture_definitions();

}  // namespace fencepost::cli
