#include "platform/page_faults.h"

#include <windows.h>

#include <atomic>
#include <utility>

#include "platform/stack_walk.h"
#include "platform/thread.h"

namespace fencepost::platform {
namespace {

constexpr DWORD kStepFlag = 0x100;
constexpr ULONG_PTR kFaultOfStore = 1;

constinit std::atomic<const FaultHandlers*> handlers{nullptr};
constinit thread_local bool is_stepping = false;

LONG WINAPI handle(EXCEPTION_POINTERS* exception) {
    const EXCEPTION_RECORD& record = *exception->ExceptionRecord;
    const DWORD error = GetLastError();
    bool is_ours = false;
    if (record.ExceptionCode == EXCEPTION_ACCESS_VIOLATION && record.ExceptionInformation[0] <= kFaultOfStore) {
        is_ours = handlers.load()->on_fault(Fault(record.ExceptionInformation[1], exception));
    } else if (record.ExceptionCode == EXCEPTION_SINGLE_STEP && std::exchange(is_stepping, false)) {
        is_ours = true;
        exception->ContextRecord->EFlags &= ~kStepFlag;
        handlers.load()->after_step();
    }
    SetLastError(error);
    return is_ours ? EXCEPTION_CONTINUE_EXECUTION : EXCEPTION_CONTINUE_SEARCH;
}

EXCEPTION_POINTERS& exception_at(void* context) { return *static_cast<EXCEPTION_POINTERS*>(context); }

}  // namespace

bool protect_pages(uintptr_t address, size_t size, PageAccess allowed) {
    static constexpr std::array<DWORD, 3> kProtections{PAGE_NOACCESS, PAGE_READONLY, PAGE_READWRITE};
    auto* const first = reinterpret_cast<void*>(address);
    MEMORY_BASIC_INFORMATION region{};
    VirtualQuery(first, &region, sizeof region);
    // The driver's choice of caching has to be given again, and cannot be given with no access. A view of a section
    // refuses it, and keeps its own.
    const DWORD caching =
        allowed != PageAccess::None ? region.AllocationProtect & (PAGE_NOCACHE | PAGE_WRITECOMBINE) : 0;
    const DWORD protection = kProtections[static_cast<size_t>(allowed)];
    DWORD before = 0;
    return VirtualProtect(first, size, protection | caching, &before) != 0 ||
           (caching != 0 && VirtualProtect(first, size, protection, &before) != 0);
}

// Windows needs the section's handle, which only the driver has.
uintptr_t map_again(uintptr_t, size_t) { return 0; }

void unmap_pages(uintptr_t address, size_t) { UnmapViewOfFile(reinterpret_cast<void*>(address)); }

Fault::Fault(uintptr_t its_address, void* context)
    : address(its_address),
      is_store(exception_at(context).ExceptionRecord->ExceptionInformation[0] == kFaultOfStore),
      context_(context) {}

// Unlike a signal, an exception comes only at the access, so the handler may allocate.
void Fault::describe(Culprit& culprit) const try {
    const CONTEXT& context = *exception_at(context_).ContextRecord;
    // A return address is looked up by the byte before it.
    StackWalk walk({context.Rip + 1, context.Rsp, reinterpret_cast<uintptr_t>(&context.Rbp)},
                   StackWalk::Owner::AnotherThread);
    culprit.depth = 0;
    do {
        culprit.stack[culprit.depth++] = walk.return_address();
    } while (culprit.depth < culprit.stack.size() && walk.step());
    const SystemThread thread = SystemThread::current();
    culprit.thread_id = thread.id;
    culprit.thread_name = {};
    thread.name().copy(culprit.thread_name.data(), culprit.thread_name.size() - 1);
} catch (const std::bad_alloc&) {
    return;  // the report will show a number in place of the name
}

// A debugger keeps the exception of a step for itself.
bool Fault::step() const {
    if (IsDebuggerPresent() != 0) return false;
    is_stepping = true;
    exception_at(context_).ContextRecord->EFlags |= kStepFlag;
    return true;
}

// Nothing tells whether the program has since put a handler in front, so the layer's is always added again.
bool catch_faults(const FaultHandlers& its_handlers) {
    static constinit void* registered = nullptr;
    handlers = &its_handlers;
    void* const again = AddVectoredExceptionHandler(TRUE, handle);
    if (again == nullptr) return false;
    if (void* const before = std::exchange(registered, again)) RemoveVectoredExceptionHandler(before);
    return true;
}

}  // namespace fencepost::platform
