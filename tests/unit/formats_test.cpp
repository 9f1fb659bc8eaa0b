#include "explain.h"
#include "findings/strings.h"
#include "findings/text_format.h"
#include "report_samples.h"

namespace fencepost {
namespace {

using samples::contains;

TEST(TextFormat, ShowsBothSidesThenWhyAndFix) {
    EXPECT_EQ(format_finding("event.cross-queue-reset", samples::cross_queue_reset()),
              R"(fencepost: error: event.cross-queue-reset (frame 212)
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
              "Stage<>::Stage()::{lambda()#1}::operator()");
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
        contains(samples::finding_line(7), R"({"type":"VkEvent","handle":"0xfffffffffffffff1","name":"shadow-done"})"));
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

TEST(Explain, TakesAnIdAFamilyOrPartOfAnId) {
    EXPECT_TRUE(contains(cli::explain("Event.Stale-Wait"), "\nWrong\n"));
    EXPECT_EQ(cli::explain("stale-wait"), cli::explain("event.stale-wait"));
    EXPECT_EQ(samples::occurrences(cli::explain("fence"), "\n"), 3U);
    EXPECT_EQ(samples::occurrences(cli::explain(""), "\n"), static_cast<size_t>(Rule::Count));
    EXPECT_THROW(cli::explain("no.such-rule"), std::runtime_error);
}

}  // namespace
}  // namespace fencepost
