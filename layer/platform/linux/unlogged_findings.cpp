#include "platform/unlogged_findings.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fencepost::platform {

UnloggedFindings::UnloggedFindings(const std::string& run_log, Role role) {
    const std::string name = '/' + run_log.substr(run_log.rfind('/') + 1) + ".unlogged";
    const int descriptor = shm_open(name.c_str(), O_RDWR | (role == Role::Owner ? O_CREAT | O_EXCL : 0), 0600);
    if (descriptor < 0) return;
    // Allocated now, because a later touch of a page that there is no room for would raise SIGBUS.
    const bool allocated = role == Role::Guest || posix_fallocate(descriptor, 0, sizeof(Counts)) == 0;
    struct stat facts {};
    if (allocated && fstat(descriptor, &facts) == 0 && facts.st_uid == geteuid() && facts.st_size == sizeof(Counts)) {
        void* memory = mmap(nullptr, sizeof(Counts), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
        if (memory != MAP_FAILED) counts_ = static_cast<Counts*>(memory);
    }
    close(descriptor);
    if (role == Role::Owner) owned_name_ = name;
}

UnloggedFindings::~UnloggedFindings() {
    if (counts_ != nullptr) munmap(counts_, sizeof(Counts));
    if (!owned_name_.empty()) shm_unlink(owned_name_.c_str());
}

}  // namespace fencepost::platform
