#pragma once

#include "memory/history.h"
#include "rules/check.h"

// Copies and layout transitions that the host makes. Everything here needs the device lock.
namespace fencepost::rules {

struct HostImageUse {
    enum class Kind : uint8_t { Read, Write, Transition };

    Kind kind{};
    Region region;
    Layout layout = kAnyLayout;  // that the call says the image is in
    std::string_view layout_vuid;
};

// The image's history must hold every pending access that conflicts with the use.
void check_not_in_flight(Check& check, Image& image, const HostImageUse& use);

// Returns whether the image is in another layout than the one named.
bool check_layout(Check& check, Image& image, const HostImageUse& use);

}  // namespace fencepost::rules
