#pragma once

#include <cstdio>
#include <string>

namespace fencepost::test {

// Starts a program through the shell, and gives a pipe with both its streams.
FILE* start_in_shell(const std::string& program, const std::string& arguments);

// Gives its exit status, or minus the signal that ended it.
int finish_in_shell(FILE* pipe);

// A path that cannot be written to.
const char* unwritable_file();

}  // namespace fencepost::test
