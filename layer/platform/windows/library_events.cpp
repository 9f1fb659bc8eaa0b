#include <windows.h>

#include <atomic>
#include <utility>

#include "platform/process.h"
#include "platform/thread.h"

// The callbacks of FlsAlloc would not do for threads: they run when a fiber is deleted, on any thread.
namespace {

constinit std::atomic<void (*)()> unload_action{nullptr};
constinit std::atomic<void (*)(void*)> thread_exit_action{nullptr};
constinit thread_local void* thread_exit_argument = nullptr;

}  // namespace

void fencepost::platform::at_unload(void (*action)()) { unload_action = action; }

void fencepost::at_thread_exit(void (*action)(void*), void* argument) {
    thread_exit_action = action;
    thread_exit_argument = argument;
}

extern "C" BOOL WINAPI DllMain(HINSTANCE library, DWORD event, void*) {
    if (event == DLL_PROCESS_ATTACH) {
        // Threads that outlive the last instance still need their state, and the watchdog its code.
        constexpr DWORD kPin = GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
        return GetModuleHandleExW(kPin, reinterpret_cast<const wchar_t*>(library), &library);
    }
    if (event == DLL_THREAD_DETACH && thread_exit_argument != nullptr)
        thread_exit_action.load()(std::exchange(thread_exit_argument, nullptr));
    if (event == DLL_PROCESS_DETACH && unload_action != nullptr) unload_action.load()();
    return TRUE;
}
