#pragma once

#include <cstddef>
#include <cstdint>

// The bridge to an application that was built with ThreadSanitizer, which sees its locks and so needs no luck.
namespace fencepost::tsan {

extern const bool is_linked;

// False also when the layer itself is instrumented: its own atomics would then order every use.
inline bool active() { return is_linked; }

// An address that stands for one Vulkan object. Freeing it makes ThreadSanitizer forget the object's history.
void* make_token();
void free_token(void* token);

// `kind` is a small number that stands for `kind_name`.
void announce_use(void* token, size_t kind, const char* kind_name, uintptr_t site, bool write);

// Orders what a thread did up to happens_before ahead of what another does from happens_after.
void happens_before(void* token);
void happens_after(void* token);

// Between these two, the calling thread's memory accesses and locks are the layer's own and are ignored.
void enter_layer();
void leave_layer();

class InLayer {
  public:
    InLayer() {
        if (active()) enter_layer();
    }
    ~InLayer() {
        if (active()) leave_layer();
    }
    InLayer(const InLayer&) = delete;
    InLayer& operator=(const InLayer&) = delete;
};

// Inside InLayer, around a call to the driver, whose own locks must count.
class InDriver {
  public:
    InDriver() {
        if (active()) leave_layer();
    }
    ~InDriver() {
        if (active()) enter_layer();
    }
    InDriver(const InDriver&) = delete;
    InDriver& operator=(const InDriver&) = delete;
};

}  // namespace fencepost::tsan
