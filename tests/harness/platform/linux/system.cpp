#include "harness/system.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

namespace fencepost::test {

void set_variable(const std::string& name, const std::string& value) { setenv(name.c_str(), value.c_str(), 1); }

void unset_variable(const std::string& name) { unsetenv(name.c_str()); }

std::vector<std::pair<std::string, std::string>> all_variables() {
    std::vector<std::pair<std::string, std::string>> variables;
    for (char** entry = environ; *entry; ++entry) {
        const std::string_view text = *entry;
        const size_t equals = text.find('=');
        variables.emplace_back(text.substr(0, equals), text.substr(equals + 1));
    }
    return variables;
}

std::string path_list(const std::vector<std::string>& paths) {
    std::string list;
    for (const std::string& path : paths) list += (list.empty() ? "" : ":") + path;
    return list;
}

std::string make_temporary_directory(const std::string& prefix) {
    std::string directory = std::filesystem::temp_directory_path() / (prefix + "XXXXXX");
    if (!mkdtemp(directory.data())) throw std::system_error(errno, std::generic_category(), directory);
    return directory;
}

void* function_of_library(const std::string& path, const char* name) {
    void* library = dlopen(path.c_str(), RTLD_NOW);
    if (library == nullptr) throw std::runtime_error(dlerror());
    return dlsym(library, name);
}

void name_this_thread(const std::string& name) {
    constexpr size_t kLongestName = 15;
    pthread_setname_np(pthread_self(), name.substr(0, kLongestName).c_str());
}

std::vector<std::string> thread_names() {
    std::vector<std::string> names;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task"))
        std::getline(std::ifstream(task.path() / "comm"), names.emplace_back());
    return names;
}

void protect(void* address, size_t size, Protection protection) {
    constexpr int kFlags[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};
    const size_t offset = reinterpret_cast<uintptr_t>(address) % kPageSize;
    if (mprotect(static_cast<char*>(address) - offset, offset + size, kFlags[static_cast<size_t>(protection)]) != 0)
        throw std::system_error(errno, std::generic_category(), "mprotect");
}

void* guarded_page() { return mmap(nullptr, kPageSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }

bool is_writable(uint32_t* word) { return getentropy(word, sizeof *word) == 0; }

ChildProcess::ChildProcess(const std::string& argument, const std::string& output_path) {
    std::string program = std::filesystem::read_symlink("/proc/self/exe");
    char* arguments[] = {program.data(), const_cast<char*>(argument.c_str()), nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output_path.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    const int failure = posix_spawn(&child, program.c_str(), &actions, nullptr, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure) throw std::system_error(failure, std::generic_category(), program);
    id_ = child;
}

void ChildProcess::kill() const { ::kill(static_cast<pid_t>(id_), SIGKILL); }

void ChildProcess::wait_until_stopped() const {
    siginfo_t stopped{};
    waitid(P_PID, id_, &stopped, WSTOPPED | WEXITED | WNOWAIT);
}

void ChildProcess::resume() const { ::kill(static_cast<pid_t>(id_), SIGCONT); }

ChildResult ChildProcess::wait() const {
    using enum ChildResult::Death;
    int status = 0;
    waitpid(static_cast<pid_t>(id_), &status, 0);
    if (WIFEXITED(status)) return {.status = WEXITSTATUS(status)};
    switch (WTERMSIG(status)) {
        case SIGKILL:
            return {.death = Killed};
        case SIGABRT:
            return {.death = Aborted};
        case SIGSEGV:
            return {.death = Faulted};
        case SIGTRAP:
            return {.death = Breakpoint};
        default:
            return {.death = Other};
    }
}

void act_as_child() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

void kill_this_process() { raise(SIGKILL); }

void stop_this_process() { raise(SIGSTOP); }

}  // namespace fencepost::test
