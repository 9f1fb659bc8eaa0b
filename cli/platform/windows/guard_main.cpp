#include "platform/host.h"
#include "platform/windows/run_guard.h"

int main(int argc, char** argv) try {
    return fencepost::cli::guard(fencepost::cli::program_arguments(argc, argv));
} catch (const std::exception& error) {
    fencepost::cli::write_text(stderr, std::string("fencepost-guard: ") + error.what() + '\n');
    return 1;
}
