#include "rules/caps.h"

namespace fencepost::rules {
namespace {

struct CapWords {
    const char* loss;
    const char* cause;
};

// In the order of Cap.
constexpr std::array<CapWords, static_cast<size_t>(Cap::Count)> kCapWords{{
    {"Some submits are taken to have finished, so hazards against them go unreported.",
     "More than 1,024 batches of one queue wait for a signal that another API may have given."},
    {"Some accesses are compared with only part of what came before them.",
     "An access whose place is not known overlaps more than 64 unfinished ones of about one size."},
    {"Some strided accesses are taken not to meet.", "Their strides differ, and they miss each other 256 times."},
    {"Some descriptor sets are ignored.", "A command binds a set beyond the 32nd."},
    {"Some pushed descriptors are ignored.", "A pushed set has more than 64 descriptors."},
    {"Some dynamic buffers are ignored.", "A set has more than 255 dynamic offsets."},
    {"Some vertex reads are ignored.", "A draw has more than 32 vertex bindings, or 64 attributes or locations."},
    {"Some push constants are taken as unknown.", "A push ends beyond 4,096 bytes."},
    {"Some uses of attachments are ignored.", "A pass has more than 8 colour attachments, or 1,024 in all."},
    {"Some swapchain images are not told apart.", "A swapchain has more than 1,024 images."},
    {"Some event commands are not checked against the host's calls.",
     "An event has more than 16 commands in batches that cannot start yet, or 256 unfinished sets and resets, or "
     "more than 256 waits are on events that nothing has set."},
    {"The report of a hang may not reach its root.",
     "The driver was asked about 64 batches of one queue, or in 256 rounds."},
}};

}  // namespace

void note_new_caps(Check& check) {
    Device& device = check.device();
    const uint32_t caps = device.caps.reached() & ~device.noted_caps;
    device.noted_caps = device.noted_caps | caps;
    for (size_t cap = 0; cap < kCapWords.size(); ++cap) {
        if ((caps >> cap & 1) != 0) check.note_limit(kCapWords[cap].loss, kCapWords[cap].loss, kCapWords[cap].cause);
    }
}

}  // namespace fencepost::rules
