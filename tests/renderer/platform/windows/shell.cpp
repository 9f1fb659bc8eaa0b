#include "platform/shell.h"

#include <filesystem>

namespace fencepost::test {

// cmd.exe takes off the outer quotes.
FILE* start_in_shell(const std::string& program, const std::string& arguments) {
    const std::string path = std::filesystem::absolute(program).make_preferred().string();
    return _popen(("\"\"" + path + "\" " + arguments + " 2>&1\"").c_str(), "rb");
}

int finish_in_shell(FILE* pipe) { return _pclose(pipe); }

const char* unwritable_file() { return "no-such-folder/picture.png"; }

}  // namespace fencepost::test
