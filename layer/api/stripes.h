#pragma once

#include <cstdint>

namespace fencepost {

// Of a range of bytes, only `width` in every `period`: byte b is one if (b - phase) modulo period is below width.
// A period of 0 stands for every byte.
struct Stripes {
    explicit operator bool() const { return period != 0; }
    Stripes moved_by(uint64_t offset) const {
        return period != 0 ? Stripes{period, static_cast<uint32_t>((phase + offset) % period), width} : *this;
    }
    // The first byte at or after `byte` that is in a stripe.
    uint64_t first_from(uint64_t byte) const {
        if (period == 0) return byte;
        const uint64_t within = (byte % period + period - phase) % period;
        return within < width ? byte : byte + period - within;
    }
    bool operator==(const Stripes&) const = default;

    uint32_t period = 0;
    uint32_t phase = 0;  // below the period
    uint32_t width = 0;  // below the period
};

}  // namespace fencepost
