#pragma once

#include "hooks/recorder.h"

namespace fencepost::hooks {

inline void add_barrier(Recorder& recorder, Stages source, Stages destination) {
    auto& op = recorder.add_indexed<BarrierOp>(OpKind::Barrier);
    op.source = source;
    op.destination = destination;
}

}  // namespace fencepost::hooks
