#include "explain.h"
#include "findings/rule_table.h"
#include "findings/strings.h"
#include "findings/text_format.h"
#include "report_samples.h"

namespace fencepost {
namespace {

using samples::contains;

TEST(TextFormat, ShowsBothSidesThenWhyAndFix) {
    EXPECT_EQ(format_finding("event.cross-queue-reset", samples::cross_queue_reset()),
              R"(fencepost: error: event.cross-queue-reset (frame 212) at cull_pass.cpp:88
  Queue "compute" can reset VkEvent "shadow-done" while queue "graphics" still waits on it.

  reset  vkCmdResetEvent in "cull[2]", submit 640 on "compute", label "Frame 212 > Cull"
         recorded by thread "worker-3" at cull_pass.cpp:88
  wait   vkCmdWaitEvents in "lighting[1]", submit 637 on "graphics"
         recorded by thread "worker-1" at lighting_pass.cpp:141

  why    Nothing orders them.
  fix    Give each queue its own event.
  spec   VUID-vkQueueSubmit-pCommandBuffers-00065

)");
}

TEST(TextFormat, AStackLeavesOutWrappersAndStartUpCode) {
    Finding finding = samples::cross_queue_reset();
    auto& stack = finding.sides[0].stack;
    stack.insert(stack.begin(), {"vk::CommandBuffer::resetEvent", "/sdk/include/vulkan/vulkan_funcs.hpp", 9});
    stack.push_back({"", "", 0, "/opt/game/game", 0x77});
    stack.push_back({"start_thread", "", 0, "/lib/libc.so.6", 0x99});
    EXPECT_TRUE(contains(format_finding("rule", finding),
                         "at cull_pass.cpp:88\n"
                         "           #0 engine::CullPass::record at cull_pass.cpp:88\n"
                         "           #1 game+0x77\n"
                         "  wait"));
}

TEST(TextFormat, TheCallSiteIsPastEveryWrapper) {
    for (const StackFrame& wrapper : std::vector<StackFrame>{{"f", "/game/third_party/vulkan.hpp", 1},
                                                             {"f", "/game/external/vma/vk_mem_alloc.h", 1},
                                                             {"f", "volk.c", 1},
                                                             {"f", "/opt/llvm/include/c++/v1/memory", 1},
                                                             {"vmaDestroyBuffer", "", 0, "game"},
                                                             {"VmaAllocator_T::FreeMemory", "", 0, "game"},
                                                             {"void vk::Queue::submit<vk::Loader>", "", 0, "game"},
                                                             {"", "", 0, "/usr/lib/libvulkan.so.1"}}) {
        const Side side{.stack = {wrapper, {"draw", "pass.cpp", 7}}};
        EXPECT_EQ(describe_location(*call_site(side)), "pass.cpp:7") << wrapper.function << wrapper.file;
    }
    EXPECT_FALSE(is_plumbing({"f", "/game/include/vulkan/vulkan_renderer.hpp", 1}));
    EXPECT_FALSE(is_plumbing({"vk::texture_cache::flush", "", 0, "game"}));
    EXPECT_FALSE(is_plumbing({"std::vector<int> load<int>", "", 0, "game"}));
}

TEST(TextFormat, LambdasAreNamedAfterTheirFunction) {
    for (const char* name :
         {"Pass::draw(int) const::{lambda(Frame const&)#2}::operator()",
          "(anonymous namespace)::Pass::draw()::{lambda()#1}::operator()() const::{lambda()#1}::_FUN",
          "auto Pass::draw(unsigned int)::{lambda(auto:1)#1}::operator()<int>", "Pass::draw()::$_0::operator()",
          "Pass::draw()::'lambda'(int)::operator()"}) {
        EXPECT_EQ(describe_function({name}), "lambda in Pass::draw") << name;
    }
    EXPECT_EQ(describe_function({"operator()"}), "lambda");
    EXPECT_EQ(describe_function({"Sorter::operator()"}), "Sorter::operator()");
    EXPECT_EQ(describe_function({"run<main::{lambda()#1}>"}), "run<main::{lambda()#1}>");
}

TEST(TextFormat, ThreadsThatShareANameGetTheirIds) {
    Finding finding = samples::cross_queue_reset();
    finding.sides[0].thread = finding.sides[1].thread = "game";
    const std::string text = format_finding("rule", finding);
    EXPECT_TRUE(contains(text, R"(by thread "game" (id 13) at cull_pass.cpp:88)")) << text;
    EXPECT_TRUE(contains(text, R"(by thread "game" (id 11) at lighting_pass.cpp:141)")) << text;
    finding.sides[0].thread_id = finding.sides[1].thread_id;
    EXPECT_FALSE(contains(format_finding("rule", finding), "(id"));
}

TEST(TextFormat, ABarrierHazardShowsItsStagesAndCode) {
    const Record record = parse_json_line(samples::finding_line(1, samples::barrier_hazard())).value();
    const std::string text = format_finding("rule", std::get<LoggedFinding>(record.body).finding);
    EXPECT_EQ(text.substr(text.find("  stages")), R"(  stages   vkCmdDispatch (write): COMPUTE_SHADER
           vkCmdWaitEvents: NONE -> HOST
           vkCmdPipelineBarrier (barrier): TRANSFER -> VERTEX_SHADER | FRAGMENT_SHADER
           vkCmdDraw (read): VERTEX_SHADER

  needs    a barrier that covers both vkCmdDispatch and vkCmdDraw
  fix      Change the barrier:
             VkMemoryBarrier2 barrier = {
                 .srcStageMask = COMPUTE,
             };

)");
}

TEST(TextFormat, TheSummaryAccountsForSilence) {
    EXPECT_EQ(format_summary({}), "fencepost: summary: 0 errors, 0 warnings\n");
    const Record record = parse_json_line(samples::summary_line(1, 1)).value();
    EXPECT_EQ(format_summary(std::get<RunSummary>(record.body)),
              "fencepost: judged 90 of 100 draws and dispatches exactly, 7 coarsely, 3 not at all "
              "(7: an unknown index; 3: descriptor buffers)\n"
              "fencepost: summary: 1 error, 0 warnings, 2 suppressed in 1000 calls, 0 submits, 0 frames; "
              "left out 64 mapped bytes\n");
}

TEST(TextFormat, AnIncompleteSummaryIsNeverGreen) {
    EXPECT_TRUE(contains(format_summary({}, true), "\x1b[1;32m"));
    EXPECT_EQ(describe_summary({}, true, "it crashed"),
              "\x1b[1;33mincomplete: it crashed; the rest shows no fault\x1b[0m");
    EXPECT_EQ(describe_summary({0, 1}, false, "it crashed"), "incomplete: it crashed; the rest shows 1 warning");
}

TEST(TextFormat, AHangShowsItsChainAndThreads) {
    Finding finding{Rule::HangStall, Severity::Warning, "Stuck."};
    finding.sides = {{"waits", "vkWaitForFences", "", "main"}, {"root", "", "Nothing has submitted the fence."}};
    finding.threads = {{finding.sides[0], 5012, true}, {{"", "vkCmdDraw", "", "worker"}, 5100, false, false, {"ui"}}};
    const std::string text = format_finding("hang.stall", finding);
    EXPECT_TRUE(contains(text, "  root     Nothing has submitted the fence.\n")) << text;
    EXPECT_TRUE(contains(text, "\"main\": for 5012 ms inside vkWaitForFences\n")) << text;
    EXPECT_TRUE(contains(text, "\"worker\": no Vulkan call for 5100 ms, since vkCmdDraw; still recording \"ui\"\n"));
}

TEST(TextFormat, ALongFunctionNameLosesItsArguments) {
    const std::string type = "std::map<std::string, std::function<void (int)> >";
    EXPECT_EQ(describe_function({"Stage<" + type + ">::Stage(" + type + ")::{lambda()#1}::operator()"}),
              "lambda in Stage<>::Stage");
    EXPECT_EQ(describe_function({"Stage<" + type + ", " + type + ">::run"}), "Stage<>::run");
    EXPECT_EQ(describe_function({"Stage<int>::run"}), "Stage<int>::run");
}

TEST(TextFormat, NamesCannotDriveTheTerminal) {
    EXPECT_EQ(printable("a\x1b[2J\r\nb\x7f"), "a\\x1b[2J\\x0d\\x0ab\\x7f");
    EXPECT_EQ(printable("\xC2\x9B"
                        "1m \xE2\x80\xAE"),
              "\\u009b1m \\u202e");  // NOLINT(misc-misleading-bidirectional)
    EXPECT_EQ(printable("bad \xFF\x9B"), "bad \uFFFD\uFFFD");
    EXPECT_EQ(printable("Größe 影 \U0001F600"), "Größe 影 \U0001F600");
}

TEST(TextFormat, ALongNameKeepsItsEndsAndWholeCharacters) {
    EXPECT_EQ(printable("<" + std::string(1 << 20, 'x') + ">", 8), "<xxx[...1048570 bytes...]xxx>");
    EXPECT_EQ(printable("影影影影影", 8), "影[...9 bytes...]影");
}

TEST(JsonFormat, EveryRecordSurvivesTheRoundTrip) {
    Finding finding = samples::cross_queue_reset();
    finding.threads = {{finding.sides[0], 12, true, true, {"open"}}};
    for (const std::string& line :
         {samples::start_line(7), samples::finding_line(7, finding), samples::summary_line(7, 9)}) {
        EXPECT_EQ(to_json_line(parse_json_line(line).value()), line);
        EXPECT_EQ(line.find('\n'), line.size() - 1);
    }
    EXPECT_TRUE(
        contains(samples::finding_line(7), R"({"type":"VkEvent","handle":"0xfffffffffffffff1","name":"shadow-done",)"));
}

TEST(JsonFormat, NamesStayWholeAndBecomeValidUtf8) {
    Finding finding = samples::cross_queue_reset();
    const std::string tail = "\"\\\n\x1b" + std::string(1 << 20, 'x');
    finding.objects[0].name = "\xFF" + tail;
    const Record record = parse_json_line(samples::finding_line(1, finding)).value();
    EXPECT_TRUE(std::get<LoggedFinding>(record.body).finding.objects.at(0).name == "\uFFFD" + tail);
}

TEST(Explain, TheRulesPageIsCurrent) {
    EXPECT_TRUE(samples::read_file(FENCEPOST_SOURCE_DIR "/docs/rules.md") == cli::rules_as_markdown())
        << "run: fencepost explain --markdown > docs/rules.md";
}

TEST(Explain, TakesEveryVuidThatARuleLists) {
    for (const RuleInfo& info : all_rules()) {
        for (const std::string& vuid : vuids_of(info)) EXPECT_TRUE(contains(cli::explain(vuid), info.id)) << vuid;
    }
    for (const char* vuid : {"VUID-vkResetFences-pFences-01123", "vkresetfences-pfences-01123", "01123"}) {
        EXPECT_EQ(cli::explain(vuid), cli::explain("fence.reset-in-use"));
    }
    EXPECT_THROW(cli::explain("VUID-vkResetFences-pFences-0112"), std::runtime_error);
}

TEST(Explain, TakesAnIdAFamilyOrPartOfAnId) {
    EXPECT_TRUE(contains(cli::explain("Event.Stale-Wait"), "\nWrong\n"));
    EXPECT_EQ(cli::explain("stale-wait"), cli::explain("event.stale-wait"));
    EXPECT_EQ(samples::occurrences(cli::explain("fence"), "\n"), 3U);
    EXPECT_EQ(samples::occurrences(cli::explain(""), "\n"), static_cast<size_t>(Rule::Count));
    EXPECT_THROW(cli::explain("no.such-rule"), std::runtime_error);
}

}  // namespace
}  // namespace fencepost
