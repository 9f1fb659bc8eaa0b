#include "platform/tsan.h"

// There is no ThreadSanitizer for Windows, so nothing calls these.
namespace fencepost::tsan {

const bool is_linked = false;

void* make_token() { return nullptr; }
void free_token(void*) {}
void announce_use(void*, size_t, const char*, uintptr_t, bool) {}
void happens_before(void*) {}
void happens_after(void*) {}
void enter_layer() {}
void leave_layer() {}

}  // namespace fencepost::tsan
