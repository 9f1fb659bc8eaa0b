#include "platform/shell.h"

#include <sys/wait.h>

namespace fencepost::test {

FILE* start_in_shell(const std::string& program, const std::string& arguments) {
    return popen(("exec timeout 150 '" + program + "' " + arguments + " 2>&1").c_str(), "r");
}

int finish_in_shell(FILE* pipe) {
    const int status = pclose(pipe);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

const char* unwritable_file() { return "/dev/full"; }

}  // namespace fencepost::test
