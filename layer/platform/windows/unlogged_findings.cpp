#include "platform/unlogged_findings.h"

#include <windows.h>

#include "platform/paths.h"

namespace fencepost::platform {

UnloggedFindings::UnloggedFindings(const std::string& run_log, Role role) {
    const std::wstring name = L"Local\\" + path_of(run_log).filename().native() + L".unlogged";
    section_ = role == Role::Owner
                   ? CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, 0, sizeof(Counts), name.c_str())
                   : OpenFileMappingW(FILE_MAP_WRITE, FALSE, name.c_str());
    if (section_ != nullptr)
        counts_ = static_cast<Counts*>(MapViewOfFile(section_, FILE_MAP_WRITE, 0, 0, sizeof(Counts)));
}

UnloggedFindings::~UnloggedFindings() {
    if (counts_ != nullptr) UnmapViewOfFile(counts_);
    if (section_ != nullptr) CloseHandle(section_);
}

}  // namespace fencepost::platform
