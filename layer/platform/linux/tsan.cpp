#include "platform/tsan.h"

#include <array>
#include <atomic>
#include <cstdlib>

#define FENCEPOST_IF_LINKED __attribute__((weak, visibility("default")))

extern "C" {
FENCEPOST_IF_LINKED void* __tsan_external_register_tag(const char* object_type);
FENCEPOST_IF_LINKED void __tsan_external_read(void* address, void* caller, void* tag);
FENCEPOST_IF_LINKED void __tsan_external_write(void* address, void* caller, void* tag);
FENCEPOST_IF_LINKED void __tsan_read8(void* address);
FENCEPOST_IF_LINKED void __tsan_write8(void* address);
FENCEPOST_IF_LINKED void __tsan_func_entry(void* caller);
FENCEPOST_IF_LINKED void __tsan_func_exit();
FENCEPOST_IF_LINKED void AnnotateHappensBefore(const char* file, int line, void* address);
FENCEPOST_IF_LINKED void AnnotateHappensAfter(const char* file, int line, void* address);
FENCEPOST_IF_LINKED void AnnotateIgnoreSyncBegin(const char* file, int line);
FENCEPOST_IF_LINKED void AnnotateIgnoreSyncEnd(const char* file, int line);
FENCEPOST_IF_LINKED void AnnotateIgnoreWritesBegin(const char* file, int line);
FENCEPOST_IF_LINKED void AnnotateIgnoreWritesEnd(const char* file, int line);
}

namespace fencepost::tsan {
namespace {

void* tag_of(size_t kind, const char* kind_name) {
    static std::array<std::atomic<void*>, 256> tags{};
    void* tag = tags[kind].load();
    if (tag != nullptr) return tag;
    void* made = __tsan_external_register_tag(kind_name);
    return tags[kind].compare_exchange_strong(tag, made) ? made : tag;
}

}  // namespace

#ifdef FENCEPOST_INSTRUMENTED
const bool is_linked = false;
#else
const bool is_linked = __tsan_write8 != nullptr && AnnotateIgnoreSyncBegin != nullptr;
#endif

void* make_token() { return std::malloc(sizeof(uint64_t)); }

void free_token(void* token) { std::free(token); }

void announce_use(void* token, size_t kind, const char* kind_name, uintptr_t site, bool write) {
    void* caller = reinterpret_cast<void*>(site);
    // Clang's runtime exports the external interface only with -rdynamic; a plain access still finds the race.
    if (__tsan_external_write != nullptr) {
        (write ? __tsan_external_write : __tsan_external_read)(token, caller, tag_of(kind, kind_name));
        return;
    }
    __tsan_func_entry(caller);
    (write ? __tsan_write8 : __tsan_read8)(token);
    __tsan_func_exit();
}

void happens_before(void* token) { AnnotateHappensBefore(__FILE__, __LINE__, token); }

void happens_after(void* token) { AnnotateHappensAfter(__FILE__, __LINE__, token); }

void enter_layer() {
    AnnotateIgnoreSyncBegin(__FILE__, __LINE__);
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
}

void leave_layer() {
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    AnnotateIgnoreSyncEnd(__FILE__, __LINE__);
}

}  // namespace fencepost::tsan
