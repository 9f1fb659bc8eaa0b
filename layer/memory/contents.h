#pragma once

#include "memory/history.h"

// Keeps the layouts, owners and definedness in a history up to date. Everything here needs the device lock.
namespace fencepost {

// A buffer's contents are followed by the byte, and an image's by the subresource.
void write_contents(Resource& resource, const Region& region, Grade grade, uint32_t family, const Origin& cause);
// Does nothing to a subresource that the region covers only in part.
void discard_contents(Resource& resource, const Region& region, ContentRecord::State why, const Origin& cause);
void take_ownership(Resource& resource, const Region& region, uint32_t family, const Origin& cause);
void forget_contents(Resource& resource, const Region& region);

// A write or a transition leaves whatever else lies in that memory undefined, or at least not known.
void write_over_aliases(Resource& resource, const Region& region, Grade grade, const Origin& cause);

// One of the reasons why all of a region is undefined, or null if some of it may not be.
const ContentRecord* why_undefined(const History& history, const Region& region);

// Does nothing if the image's layouts are not followed.
void set_layout(Resource& image, const Region& region, Layout layout, const Origin& cause);

// An image that is filled piece by piece and read whole would have its pieces walked at every read. This joins the
// records of some subresources if they are many and all alike.
constexpr size_t kMostUnmerged = 32;
void merge_records(History& history, const Region& region);

}  // namespace fencepost
