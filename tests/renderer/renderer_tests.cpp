// Runs the renderer as a user does, and judges it by the layer's JSON log.
#include <gtest/gtest.h>
#include <stb_image.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "platform/shell.h"
#include "renderer_run.h"
#include "virtual_screen.h"

namespace fencepost::test {
namespace {

const Settings kHarsh{{"provoke", "hard"}, {"ownership", "strict"}};

bool contains(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

std::string test_name(std::string text) {
    std::replace_if(
        text.begin(), text.end(), [](unsigned char letter) { return !std::isalnum(letter); }, '_');
    return text;
}

void expect_clean(const Sandbox& sandbox, const Outcome& outcome) {
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    const Log log = sandbox.log();
    ASSERT_FALSE(log.summaries.empty()) << "the layer did not run to the end\n" << outcome.output;
    EXPECT_EQ(log.starts.at(0).at("/application"), "fencepost-renderer");
    EXPECT_TRUE(log.findings.empty()) << sandbox.text_log();
    // The layer has followed every table index and address, though several workers meet each shader at once.
    EXPECT_EQ(log.summaries[0].at("/commands_unjudged"), "0") << sandbox.text_log();
}

std::string source_line(const LoggedFrame& site) {
    const size_t folder = site.file.rfind("reference_renderer/");
    if (folder == std::string::npos) return {};
    std::ifstream file(FENCEPOST_SOURCE_DIR "/" + site.file.substr(folder));
    std::string line;
    for (int number = 0; number < site.line; ++number) std::getline(file, line);
    return line;
}

struct CleanRun {
    std::string gpu;
    std::string arguments;
    std::string queues;
};

class RunsLegal : public testing::TestWithParam<CleanRun> {};

// By frame 40, a texture has been replaced and the old one deleted.
TEST_P(RunsLegal, CleanUnderTheLayer) {
    Sandbox sandbox(kHarsh);
    const Outcome outcome = run_renderer(choose_gpu(sandbox, GetParam().gpu) + "--frames 40 " + GetParam().arguments);
    expect_clean(sandbox, outcome);
    EXPECT_TRUE(contains(outcome.output, GetParam().queues)) << outcome.output;
}

const std::string kThreeFamilies = "graphics 0.0, compute 1.0, transfer 2.0";
const std::string kOneFamily = "graphics 0.0, compute 0.1, transfer 0.2";
const std::string kOneQueue = "graphics 0.0, compute 0.0, transfer 0.0";

INSTANTIATE_TEST_SUITE_P(
    , RunsLegal,
    testing::Values(CleanRun{"lavapipe", "", kOneQueue}, CleanRun{"lavapipe", "--recording secondary", kOneQueue},
                    CleanRun{"families", "", kThreeFamilies}, CleanRun{"families", "--threads 64", kThreeFamilies},
                    CleanRun{"families late", "--threads 1", kThreeFamilies},
                    CleanRun{"families late", "--recording secondary", kThreeFamilies},
                    CleanRun{"families", "--queues one-family", kOneFamily},
                    CleanRun{"families", "--queues one", kOneQueue}, CleanRun{"one-family late", "", kOneFamily},
                    CleanRun{"one-queue late", "", kOneQueue}),
    [](const auto& info) { return test_name(info.param.gpu + info.param.arguments); });

// lavapipe's memory cannot be trapped.
TEST(TrapLegal, TheHostTouchesNothingInFlight) {
    Sandbox sandbox(Settings{{"host_access", "trap"}});
    expect_clean(sandbox, run_renderer(choose_gpu(sandbox, "families late") + "--frames 40"));
}

TEST(GpuTimeLegal, IsMeasuredForEveryFrame) {
    Sandbox sandbox;
    const Outcome outcome = run_renderer(choose_gpu(sandbox, "lavapipe") + "--frames 5 --gpu-time --wide-barriers");
    expect_clean(sandbox, outcome);
    const std::string label = "GPU time: ";
    ASSERT_TRUE(contains(outcome.output, label)) << outcome.output;
    EXPECT_GT(std::stod(outcome.output.substr(outcome.output.find(label) + label.size())), 0) << outcome.output;
    EXPECT_TRUE(contains(outcome.output, "median of 5;")) << outcome.output;
}

const Settings kAdvice{{"advice", "on"}};

TEST(AdviceLegal, NoBarrierHasAnythingToSpare) {
    for (const auto& [gpu, arguments] :
         {std::pair{"families", ""}, std::pair{"one-family late", "--recording secondary"},
          std::pair{"lavapipe", ""}}) {
        SCOPED_TRACE(gpu);
        Sandbox sandbox(kAdvice);
        expect_clean(sandbox, run_renderer(choose_gpu(sandbox, gpu) + arguments));
    }
}

TEST(AdviceLegal, NorInAWindow) {
    Sandbox sandbox(kAdvice);
    const VirtualScreen screen;
    if (!screen.started()) GTEST_SKIP() << "Xvfb is not installed";
    expect_clean(sandbox, run_renderer(choose_gpu(sandbox, "lavapipe") + "--window --frames 16"));
}

// "FRAGMENT_SHADER", from "barrier.srcStageMask = VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT;".
std::string advised_stages(const LoggedFinding& advice, const std::string& field) {
    const std::string& code = advice.fields.at("/fix_code");
    const size_t start = code.find("= ", code.find(field)) + 2;
    std::string stages = code.substr(start, code.find(';', start) - start);
    for (const std::string part : {"VK_PIPELINE_STAGE_2_", "_BIT"}) {
        for (size_t at = stages.find(part); at != std::string::npos; at = stages.find(part))
            stages.erase(at, part.size());
    }
    return stages == "0" ? "NONE" : stages;
}

TEST(Advice, LeadsFromWideBarriersBackToTheNarrowOnes) {
    Sandbox sandbox(kAdvice);
    const Outcome outcome = run_renderer(choose_gpu(sandbox, "families") + "--wide-barriers");
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    std::multiset<std::string> advised;
    for (const LoggedFinding& finding : sandbox.log().findings) {
        ASSERT_EQ(finding.rule, "advice.barrier-too-wide") << sandbox.text_log();
        EXPECT_TRUE(contains(source_line(finding.sides.at(0).stack.at(0)), "vkCmdPipelineBarrier2"));
        advised.insert(finding.objects.at(0).name + ": " + advised_stages(finding, "srcStageMask") + " -> " +
                       advised_stages(finding, "dstStageMask"));
    }

    const std::string depth_tests = "EARLY_FRAGMENT_TESTS | LATE_FRAGMENT_TESTS";
    const std::multiset<std::string> expected{
        "placeholder: CLEAR -> NONE",
        "texture[0]: NONE -> COPY",
        "texture[0]: NONE -> BLIT",
        "texture[0]: BLIT -> BLIT",
        "texture[0]: BLIT -> FRAGMENT_SHADER",
        "frame[0] flakes: COMPUTE_SHADER -> COMPUTE_SHADER",
        "radiance: FRAGMENT_SHADER -> COLOR_ATTACHMENT_OUTPUT",
        "radiance: COLOR_ATTACHMENT_OUTPUT -> COLOR_ATTACHMENT_OUTPUT",
        "radiance: COLOR_ATTACHMENT_OUTPUT -> FRAGMENT_SHADER",
        "depth: " + depth_tests + " -> " + depth_tests,
        "depth: " + depth_tests + " -> " + depth_tests,
        "picture: FRAGMENT_SHADER -> COLOR_ATTACHMENT_OUTPUT",
        "picture: COLOR_ATTACHMENT_OUTPUT -> COPY",
        "texture[0]: BLIT -> FRAGMENT_SHADER",
        // The renderer has COPY, and chains onto the picture's last transition. Advice reaches that directly.
        "shadow map: ALL_COMMANDS -> " + depth_tests,
    };
    EXPECT_EQ(advised, expected);
}

TEST(WindowLegal, FollowsResizesAndCloses) {
    Sandbox sandbox(kHarsh);
    VirtualScreen screen;
    if (!screen.started()) GTEST_SKIP() << "Xvfb is not installed";
    // Windows keeps a window wide enough for its title bar.
    RendererRun run(choose_gpu(sandbox, "lavapipe", "160x64") + "--window");
    EXPECT_TRUE(screen.wait_for_picture(160, 64));
    for (const auto& [width, height] : {std::pair{200U, 90U}, std::pair{140U, 150U}, std::pair{220U, 160U}}) {
        screen.resize_window(width, height);
        EXPECT_TRUE(screen.wait_for_picture(width, height)) << width << "x" << height;
    }
    screen.close_window();
    expect_clean(sandbox, run.finish());
}

std::string render_png(const std::string& arguments) {
    Sandbox sandbox;
    const std::string output = " --output \"" + sandbox.path("picture.png") + '"';
    expect_clean(sandbox, run_renderer(choose_gpu(sandbox, "lavapipe") + arguments + output));
    return sandbox.read_file("picture.png");
}

// In frame 5 some textures have arrived and some have not.
TEST(Picture, DependsOnTheFrameNumberAlone) {
    const std::string expected = render_png("--frames 6 --threads 1");
    for (const std::string recording : {"primary", "secondary"}) {
        for (const char* threads : {"2", "7", "30"}) {
            EXPECT_TRUE(render_png("--frames 6 --recording " + recording + " --threads " + threads) == expected)
                << recording << " on " << threads << " threads";
        }
    }
    EXPECT_FALSE(render_png("--frames 7 --threads 1") == expected);
}

// The share of pixels with a strong colour. Only a texture gives one to an object.
double colorful_share(const std::string& png) {
    int width = 0;
    int height = 0;
    stbi_uc* pixels = stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(png.data()), static_cast<int>(png.size()),
                                            &width, &height, nullptr, 3);
    EXPECT_EQ(std::pair(width, height), std::pair(96, 64));
    int colorful = 0;
    for (int index = 0; index < width * height; ++index) {
        const auto [least, most] = std::minmax_element(pixels + 3 * index, pixels + 3 * index + 3);
        colorful += *most - *least > 80 ? 1 : 0;
    }
    stbi_image_free(pixels);
    return static_cast<double>(colorful) / (width * height);
}

TEST(Picture, GainsItsTextures) {
    EXPECT_LT(colorful_share(render_png("--frames 1")), 0.01);
    EXPECT_GT(colorful_share(render_png("--frames 12")), 0.03);
}

struct PlantedBug {
    std::string name;
    std::string rule;
    std::string gpu;
};

const std::set<std::string> kNeedSeveralQueues{"event-across-queues", "no-release", "no-ownership-transfer",
                                               "stale-cull-wait"};

std::vector<PlantedBug> planted_bugs() {
    std::vector<PlantedBug> bugs;
    std::istringstream listing(run_renderer("--list-breaks").output);
    for (std::string name, rule; listing >> name >> rule;) {
        bugs.push_back({name, rule, "families"});
        bugs.push_back({name, rule, "families late"});
        if (!kNeedSeveralQueues.contains(name)) bugs.push_back({name, rule, "lavapipe"});
    }
    return bugs;
}

// Objects are created and destroyed through function pointers.
std::string call_in_source(const std::string& command) {
    if (command.starts_with("vkCreate") || command == "vkAllocateMemory") return "make(";
    return command.starts_with("vkDestroy") || command == "vkFreeMemory" ? "function(" : command;
}

class Breaks : public testing::TestWithParam<PlantedBug> {};

// The layer ends the run at the first error, before the driver can crash or hang on it.
TEST_P(Breaks, GivesItsRuleFirst) {
    const auto& [name, rule, gpu] = GetParam();
    Sandbox sandbox(Settings{{"on_error", "exit"}});
    std::string arguments = choose_gpu(sandbox, gpu) + "--break " + name;
    if (rule == "thread.race") arguments += " --frames 500";  // It shows only when two calls really meet.
    if (rule == "hang.stall") {
        sandbox.set({{"hang_timeout_ms", "500"}});
        arguments += " --wait-limit 2";
    }
    const Outcome outcome = run_renderer(arguments);

    const std::vector<LoggedFinding> findings = sandbox.log().findings;
    const auto first =
        std::find_if(findings.begin(), findings.end(), [](const auto& finding) { return finding.severity != "note"; });
    ASSERT_TRUE(first != findings.end()) << outcome.output << sandbox.text_log();
    EXPECT_EQ(first->rule, rule) << sandbox.text_log();
    for (const LoggedSide& side : first->sides) {
        if (side.stack.empty() || !side.command.starts_with("vk")) continue;
        const std::string line = source_line(side.stack[0]);
        EXPECT_TRUE(contains(line, call_in_source(side.command))) << line << "\n" << sandbox.text_log();
    }
}

INSTANTIATE_TEST_SUITE_P(, Breaks, testing::ValuesIn(planted_bugs()),
                         [](const auto& info) { return test_name(info.param.name + " on " + info.param.gpu); });

TEST(BreakList, CoversEveryFamilyOfRules) {
    std::set<std::string> families;
    for (const PlantedBug& bug : planted_bugs()) families.insert(bug.rule.substr(0, bug.rule.find('.')));
    EXPECT_EQ(families, (std::set<std::string>{"barrier", "command-buffer", "descriptor", "event", "fence", "hang",
                                               "image", "lifetime", "memory", "semaphore", "thread", "transfer"}));
}

TEST(BreakList, TheFilesToCopyKnowNothingOfThem) {
    const std::filesystem::path root = FENCEPOST_SOURCE_DIR "/reference_renderer";
    std::set<std::string> users;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
        if (!entry.is_regular_file() || entry.path().parent_path() == root / "breaks") continue;
        std::ostringstream text;
        text << std::ifstream(entry.path()).rdbuf();
        if (contains(text.str(), "breaks/")) users.insert(entry.path().filename().string());
    }
    EXPECT_EQ(users, (std::set<std::string>{"CMakeLists.txt", "main.cpp"}));
}

TEST(BreakList, TheDemoBugRunsToItsEndAndFramesAreCounted) {
    Sandbox sandbox;
    const Outcome outcome = run_renderer(choose_gpu(sandbox, "lavapipe") + "--break reset-then-set");
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    const Log log = sandbox.log();
    ASSERT_EQ(log.summaries.size(), 1U);
    EXPECT_EQ(log.summaries[0].at("/frames"), "16");
    EXPECT_EQ(log.findings.at(0).sides.at(0).thread, "submit");
}

TEST(BreakList, AStuckFrameShowsEachWorkersProgress) {
    Sandbox sandbox;
    const Outcome outcome =
        run_renderer(choose_gpu(sandbox, "families") + "--threads 2 --break wait-under-lock --wait-limit 1");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(contains(outcome.output, "frame 0 is not done after 1 s (not submitted)")) << outcome.output;
    EXPECT_TRUE(contains(outcome.output, "worker-0 0 worker-1 0")) << outcome.output;
}

void expect_failure(const std::string& arguments, int status, const std::string& message) {
    const Outcome outcome = run_renderer(arguments);
    EXPECT_EQ(outcome.status, status) << arguments;
    EXPECT_TRUE(contains(outcome.output, message)) << arguments << "\n" << outcome.output;
}

TEST(CommandLine, ExplainsWhatItCannotDo) {
    Sandbox sandbox;
    choose_gpu(sandbox, "one-queue");
    for (const std::string& name : kNeedSeveralQueues) expect_failure("--break " + name, 2, "needs several queues");
    expect_failure("--break shared-command-pool --threads 1", 2, "--threads 2 or more");
    expect_failure("--break nonsense", 2, "see --list-breaks");
    expect_failure("--threads 0", 2, "--threads");
    expect_failure("--size 0x10", 2, "--size");
    expect_failure("--window --output picture.png", 2, "excludes");
    expect_failure("--wide-barriers --break wrong-stage", 2, "excludes");
    expect_failure("--device nonsense", 1, "Fencepost simulated GPU");
    const std::string unwritable = unwritable_file();
    expect_failure("--size 8x8 --output " + unwritable, 1, "cannot write " + unwritable);
    expect_failure("--benchmark", 1, "the layer is already on");
}

TEST(BenchmarkLegal, TimesEachThreadCountWithAndWithoutTheLayer) {
    Sandbox sandbox;
    const std::string arguments = choose_gpu(sandbox, "families") + "--benchmark --frames 10";
    unset_variable("VK_INSTANCE_LAYERS");
    const Outcome outcome = run_renderer(arguments);
    expect_clean(sandbox, outcome);
    EXPECT_EQ(sandbox.log().summaries.at(0).at("/frames"), "80");

    std::string rows;
    std::istringstream lines(outcome.output);
    for (std::string line; std::getline(lines, line);) {
        std::string layer;
        int threads = 0;
        int draws = 0;
        if (!(std::istringstream(line) >> layer >> threads >> draws)) continue;
        rows.append(layer).append(std::to_string(threads)).append(" ");
        EXPECT_GT(draws, 24);
        EXPECT_LE(draws, 48);
    }
    EXPECT_EQ(rows, "off1 off2 off4 off8 on1 on2 on4 on8 ");
}

}  // namespace
}  // namespace fencepost::test
