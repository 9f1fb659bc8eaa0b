#include "platform/thread.h"

#include <array>

#include "platform/process.h"
#include "platform/windows/system.h"
#include "platform/windows/wide_text.h"

namespace fencepost {
namespace {

// Early versions of Windows 10 have them only in this library.
const auto kGetDescription =
    platform::function_in<HRESULT WINAPI(HANDLE, wchar_t**)>(L"kernelbase.dll", "GetThreadDescription");
const auto kSetDescription =
    platform::function_in<HRESULT WINAPI(HANDLE, const wchar_t*)>(L"kernelbase.dll", "SetThreadDescription");

}  // namespace

SystemThread SystemThread::current() { return {.id = GetCurrentThreadId()}; }

// As on Linux, a thread that nobody has named goes by its program.
std::string SystemThread::name() const {
    const platform::OwnedHandle thread(OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, static_cast<DWORD>(id)));
    wchar_t* description = nullptr;
    if (kGetDescription == nullptr || FAILED(kGetDescription(thread.get(), &description)))
        return platform::program_name();
    const std::unique_ptr<wchar_t, decltype(&LocalFree)> owned(description, LocalFree);
    return *description != L'\0' ? platform::narrow(description) : platform::program_name();
}

bool start_background_thread(const char* name, void (*run)()) {
    const auto start = [](void* function) -> DWORD {
        reinterpret_cast<void (*)()>(function)();
        return 0;
    };
    constexpr size_t kStackBytes = size_t{2} << 20;
    const platform::OwnedHandle thread(CreateThread(nullptr, kStackBytes, start, reinterpret_cast<void*>(run),
                                                    STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr));
    // With no allocation, since the caller cannot take an exception.
    std::array<wchar_t, 64> wide{};
    MultiByteToWideChar(CP_UTF8, 0, name, -1, wide.data(), wide.size() - 1);
    if (thread && kSetDescription != nullptr) kSetDescription(thread.get(), wide.data());
    return thread != nullptr;
}

void on_fork(void (*)(), void (*)(), void (*)()) {}

}  // namespace fencepost
