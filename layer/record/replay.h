#pragma once

#include "objects/change_log.h"
#include "record/recording.h"

// The one walk of a log: it follows the bound state, and turns commands into what they do.
namespace fencepost {

// What a replay needs of its device.
struct Catalog {
    const Registry& objects;
    const ChangeLog& changes;
    Placements& addresses;
};

enum class Detail : uint8_t {
    Needed,    // leaves out the reads that draws make of quiet resources, which are nearly all of most frames
    Complete,  // also lists which descriptors the shaders use
    Slots,     // leaves out no read, and lists where in the sets each access's descriptor lies
    Sample,    // only the accesses in one stretch of the log, with none left out
};

// Takes no device lock. Parses the shaders that it meets for the first time. `stretch` is of offsets, for a sample.
void replay(const Catalog& catalog, const Recording& recording, Summary& summary, Detail detail,
            ByteRange stretch = {});

// Makes the summary of a recording that is being ended, or makes it anew under the device lock.
void summarize(const Catalog& catalog, Recording& recording);

// Whether all that a summary defers is still quiet.
bool deferred_is_quiet(const Catalog& catalog, const Recording& recording);

}  // namespace fencepost
