#pragma once

#include "memory/buffer_accesses.h"
#include "rules/check.h"

// Whether the host has flushed the non-coherent memory that the device reads. Everything here needs the device lock.
namespace fencepost::engine {

// With `is_sampled`, it keeps a copy of some of the bytes, to tell later whether they have changed.
void note_flush(rules::Check& check, Memory& memory, ByteRange bytes, bool is_sampled);

// Whether a write of the device's may show in the mapping at any time, as the host's cache lets go of older bytes.
bool may_show_late(Device& device, const Memory& memory, const Resource& buffer, ByteRange of_memory);

// Judges the reads of one batch, as it is released.
class FlushJudge {
  public:
    explicit FlushJudge(rules::Check& check) : check_(check) {}
    void judge(const BufferAccess& read);

  private:
    rules::Check& check_;
    uint64_t bytes_compared_ = 0;
};

}  // namespace fencepost::engine
