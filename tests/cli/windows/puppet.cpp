// Stands in for the shell commands that the tests use on Linux:
//   print TEXT...           prints each in brackets, a line each
//   variable NAME           prints its value
//   with NAME VALUE APP...  runs APP with that variable set
//   idle                    waits for standard input to close
//   then STATUS APP...      runs APP, then exits with STATUS, which is hexadecimal
//   leave APP...            starts APP and exits
//   job APP...              runs APP in a job, and terminates that job when a line comes on standard input
#include <iostream>

#include "platform/host.h"
#include "platform/windows/command_line.h"
#include "platform/windows/system_calls.h"

namespace {

using namespace fencepost::cli;

OwnedHandle start(const std::vector<std::string>& command, HANDLE job = nullptr, HANDLE input = nullptr) {
    CommandLine line = command_line_for(command);
    STARTUPINFOW startup{sizeof startup};
    startup.dwFlags = STARTF_USESTDHANDLES;
    startup.hStdInput = input != nullptr ? input : GetStdHandle(STD_INPUT_HANDLE);
    startup.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE);
    startup.hStdError = GetStdHandle(STD_ERROR_HANDLE);
    PROCESS_INFORMATION started{};
    if (!CreateProcessW(line.program.c_str(), line.text.data(), nullptr, nullptr, TRUE, CREATE_SUSPENDED, nullptr,
                        nullptr, &startup, &started))
        throw_windows_error(GetLastError(), command[0]);
    if (job != nullptr) AssignProcessToJobObject(job, started.hProcess);
    ResumeThread(own(started.hThread).get());
    return own(started.hProcess);
}

void run_in_job(const std::vector<std::string>& command) {
    const OwnedHandle job = own(CreateJobObjectW(nullptr, nullptr));
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK | JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
    SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
    HANDLE silent_input = nullptr;
    HANDLE never_written = nullptr;
    CreatePipe(&silent_input, &never_written, &inherited, 0);
    const OwnedHandle process = start(command, job.get(), silent_input);
    std::getchar();
    TerminateJobObject(job.get(), 1);
}

}  // namespace

int main(int argc, char** argv) try {
    use_binary_streams();
    const std::vector<std::string> arguments = program_arguments(argc, argv);
    const std::string& verb = arguments.at(1);
    const std::vector<std::string> rest(arguments.begin() + 2, arguments.end());
    if (verb == "print") {
        for (const std::string& text : rest) write_text(stdout, '[' + text + "]\n");
    } else if (verb == "variable") {
        write_text(stdout, variable(rest.at(0)).value_or("") + '\n');
    } else if (verb == "idle") {
        std::getchar();
        write_text(stdout, "idled to the end\n");
    } else if (verb == "then") {
        WaitForSingleObject(start({rest.begin() + 1, rest.end()}).get(), INFINITE);
        return static_cast<int>(std::stoul(rest[0], nullptr, 16));
    } else if (verb == "with") {
        set_variable(rest.at(0), rest.at(1));
        WaitForSingleObject(start({rest.begin() + 2, rest.end()}).get(), INFINITE);
    } else if (verb == "leave") {
        start(rest);
    } else if (verb == "job") {
        run_in_job(rest);
    } else {
        throw std::runtime_error("unknown verb " + verb);
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << "puppet: " << error.what() << '\n';
    return 99;
}
