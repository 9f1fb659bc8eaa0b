#pragma once

#include <optional>

#include "barrier_oracle/program.h"

namespace fencepost::barrier_oracle {

// The layout of every subresource at some point of a program.
class Layouts {
  public:
    // Nothing if they differ within the place.
    std::optional<VkImageLayout> of(const Place& place) const;
    void set(const Place& place, VkImageLayout layout);

  private:
    VkImageLayout layouts_[NoResource][kLayers][2]{};
};

// Fills in the derived fields, and gives the layouts at the end. Gives nothing if the program breaks a rule of valid
// usage, or does something that the oracle does not model.
std::optional<Layouts> settle(Program& program);

// Turns the masks of any edit into valid ones of the program's version.
void respell_masks(Program& program);

bool is_read_only(VkImageLayout layout);

}  // namespace fencepost::barrier_oracle
