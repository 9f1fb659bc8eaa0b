#include "benchmarks/measure.h"

#include <dlfcn.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <thread>

#include "benchmarks/frame_ring.h"
#include "harness/sandbox.h"

namespace fencepost::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Outcome = Measurement::Outcome;

constexpr const char* kKhronosLayer = "VK_LAYER_KHRONOS_validation";
constexpr size_t kLeastFrames = 3;
constexpr std::chrono::seconds kTimeLimit{30};  // of a measurement, besides the time that it is meant to take

double time_ns(const auto& work) {
    const auto start = Clock::now();
    work();
    return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}

// Left alone, the scheduler often runs a short-lived crew on one CPU, where its threads take turns and never contend.
void move_to_own_cpu(uint32_t worker, int main_cpu) {
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
        if (cpu == main_cpu || !CPU_ISSET(cpu, &cpus) || --worker > 0) continue;
        CPU_ZERO(&cpus);
        CPU_SET(cpu, &cpus);
        sched_setaffinity(0, sizeof cpus, &cpus);
        return;
    }
}

// Threads that spin between frames: waking from sleep takes longer than a short frame, so they would never contend.
class Crew {
  public:
    Crew(const Frame& frame, uint32_t threads) : frame_(frame), threads_(threads), busy_ns_(threads) {
        const int main_cpu = sched_getcpu();
        for (uint32_t thread = 1; thread < threads; ++thread) {
            workers_.emplace_back([this, thread, main_cpu] {
                move_to_own_cpu(thread, main_cpu);
                for (meet(); !stopping_; meet()) work(thread);
            });
        }
    }
    Crew(const Crew&) = delete;
    ~Crew() {
        stopping_ = true;
        meet();
    }

    // The sum of the threads' times, without their waits for each other.
    double run_frame() {
        meet();
        work(0);
        double total = frame_.serial ? time_ns(frame_.serial) : 0;
        for (const double busy : busy_ns_) total += busy;
        return total;
    }

  private:
    void work(uint32_t thread) noexcept {
        if (frame_.parallel) busy_ns_[thread] = time_ns([&] { frame_.parallel(thread); });
        meet();
    }

    void meet() {
        const uint64_t everyone = (arrivals_++ / threads_ + 1) * threads_;
        while (arrivals_ < everyone) std::this_thread::yield();
    }

    const Frame& frame_;
    uint32_t threads_;
    std::vector<double> busy_ns_;
    std::atomic<uint64_t> arrivals_ = 0;
    bool stopping_ = false;
    std::vector<std::jthread> workers_;
};

void time_frames(Crew& crew, size_t least, Clock::duration duration, Measurement& result) {
    double busy_ns = 0;
    double wall_ns = 0;
    double worst_ns = 0;
    size_t frames = 0;
    for (const auto end = Clock::now() + duration; frames < least || Clock::now() < end; ++frames) {
        const double frame_ns = time_ns([&] { busy_ns += crew.run_frame(); });
        wall_ns += frame_ns;
        worst_ns = std::max(worst_ns, frame_ns);
    }
    result.busy_ns = busy_ns / static_cast<double>(frames);
    result.wall_ns = wall_ns / static_cast<double>(frames);
    result.worst_wall_ns = worst_ns;
}

// Ends the measuring process. The sandbox is the parent's to clean up.
[[noreturn]] void finish(Measurement& result, Outcome outcome, std::string_view text) {
    result.outcome = outcome;
    text.copy(result.text.data(), result.text.size() - 1);
    std::_Exit(EXIT_SUCCESS);
}

VkBool32 fail_on_error(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                       const VkDebugUtilsMessengerCallbackDataEXT* data, void* result) {
    finish(*static_cast<Measurement*>(result), Outcome::Failed, data->pMessage);
}

// The structs that choose the Khronos layer's mode and catch its errors.
struct KhronosMode {
    KhronosMode(Layer layer, Measurement& result) {
        static constexpr VkValidationFeatureEnableEXT kSync =
            VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
        static constexpr VkValidationFeatureDisableEXT kAllButThreads[] = {
            VK_VALIDATION_FEATURE_DISABLE_CORE_CHECKS_EXT, VK_VALIDATION_FEATURE_DISABLE_API_PARAMETERS_EXT,
            VK_VALIDATION_FEATURE_DISABLE_OBJECT_LIFETIMES_EXT, VK_VALIDATION_FEATURE_DISABLE_UNIQUE_HANDLES_EXT};
        messenger = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                     .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                     .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                     .pfnUserCallback = fail_on_error,
                     .pUserData = &result};
        const auto disabled = static_cast<uint32_t>(layer == Layer::KhronosThreads ? std::size(kAllButThreads) : 0);
        features = {VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                    &messenger,
                    layer == Layer::KhronosSync ? 1U : 0U,
                    &kSync,
                    disabled,
                    kAllButThreads};
    }
    KhronosMode(const KhronosMode&) = delete;

    VkDebugUtilsMessengerCreateInfoEXT messenger{};
    VkValidationFeaturesEXT features{};
};

// Also proves that the layer is in the chain: device commands must lead into its library.
std::string khronos_version(const test::App& app) {
    Dl_info owner{};
    if (!dladdr(app.proc<void*>("vkCmdDraw"), &owner) || !std::strstr(owner.dli_fname, "khronos_validation")) {
        throw std::runtime_error("the Khronos layer did not load");
    }
    VkLayerProperties layer{};
    uint32_t count = 1;
    vkEnumerateDeviceLayerProperties(app.physical_device, &count, &layer);
    return "Khronos layer 1." + std::to_string(VK_API_VERSION_MINOR(layer.specVersion)) + "." +
           std::to_string(VK_API_VERSION_PATCH(layer.specVersion));
}

void check_fencepost_log(const test::Log& log) {
    if (log.starts.empty() || log.summaries.empty()) throw std::runtime_error("Fencepost did not load");
    for (const auto& finding : log.findings) {
        if (finding.severity != "note") throw std::runtime_error(finding.rule + ": " + finding.message);
    }
}

// Fencepost and the null driver are found from this program's place, so that the three can be carried elsewhere.
void set_environment(const test::Sandbox& sandbox, Layer layer, const Conditions& conditions) {
    const auto prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
    const std::string manifests =
        is_khronos(layer) ? conditions.khronos_manifests : (prefix / "share/vulkan/explicit_layer.d").string();
    setenv("VK_LAYER_PATH", manifests.c_str(), 1);
    if (!conditions.system_driver) {
        // This program links the driver, so its bare name is enough.
        const std::string driver = sandbox.write_file("driver.json", R"({"file_format_version": "1.0.0",
            "ICD": {"library_path": "libfencepost_simulated_gpu.so", "api_version": "1.3.239"}})");
        for (const char* variable : {"VK_DRIVER_FILES", "VK_ICD_FILENAMES"}) setenv(variable, driver.c_str(), 1);
    }
    setenv("FENCEPOST_GPU_MODE", "null", 1);
    setenv("XDG_CACHE_HOME", sandbox.path().c_str(), 1);
    if (layer == Layer::KhronosSync) setenv("VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC", "true", 1);
}

// Gives what the run was made on.
std::string run(const Family& family, Shape shape, Layer layer, const Conditions& conditions, Measurement& result) {
    const KhronosMode khronos(layer, result);
    test::AppOptions options{.queues_per_family = std::max(shape.threads, 2U), .optional_extensions = false};
    if (layer == Layer::Fencepost) options.layers = {test::kLayerName};
    if (is_khronos(layer)) {
        options.layers = {kKhronosLayer};
        options.instance_extensions = {VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
        options.instance_next = &khronos.features;
    }

    if (!family.prepare) {
        const Frame frame{.serial = [&] {
            for (uint32_t left = shape.items; left > 0; --left) const test::App short_lived(options);
        }};
        Crew crew(frame, 1);
        time_frames(crew, 1, {}, result);
    }

    test::App app(options);
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(app.physical_device, &properties);
    std::string description = is_khronos(layer) ? khronos_version(app) : properties.deviceName;
    app.messenger(khronos.messenger);
    if (family.prepare) {
        shape.exact_bindings = layer == Layer::KhronosSync;
        const Frame frame = family.prepare(app, shape);
        Crew crew(frame, shape.threads);
        if (family.kind == Family::Kind::Once) {
            time_frames(crew, 1, {}, result);
        } else {
            const Clock::duration duration = Clock::duration(conditions.duration) / (layer == Layer::Fencepost ? 1 : 4);
            Measurement warm_up;
            time_frames(crew, kFramesInFlight, duration / 2, warm_up);
            time_frames(crew, kLeastFrames, duration, result);
        }
    }
    return description;
}

}  // namespace

Measurement measure(const Family& family, Shape shape, Layer layer, const Conditions& conditions) {
    test::Sandbox sandbox;
    if (conditions.system_driver) sandbox.use_system_driver();
    void* shared = mmap(nullptr, sizeof(Measurement), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) throw std::bad_alloc();
    Measurement& result = *new (shared) Measurement;
    const pid_t child = fork();
    if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
    if (child == 0) {
        alarm(std::chrono::ceil<std::chrono::seconds>(kTimeLimit + 2 * conditions.duration).count());
        try {
            set_environment(sandbox, layer, conditions);
            const std::string description = run(family, shape, layer, conditions, result);
            if (layer == Layer::Fencepost) check_fencepost_log(sandbox.log());
            finish(result, Outcome::Measured, description);
        } catch (const Unsupported& reason) {
            finish(result, Outcome::Unsupported, reason.what());
        } catch (const std::exception& problem) {
            finish(result, Outcome::Failed, problem.what());
        }
    }
    int status = 0;
    rusage usage{};
    wait4(child, &status, 0, &usage);
    Measurement copy = result;
    copy.peak_kib = static_cast<double>(usage.ru_maxrss);
    munmap(shared, sizeof(Measurement));
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) copy.outcome = Outcome::TimedOut;
    // A sanitizer that has reported something changes the status.
    if (WIFEXITED(status) && WEXITSTATUS(status) != EXIT_SUCCESS) copy.outcome = Outcome::Crashed;
    return copy;
}

}  // namespace fencepost::bench
