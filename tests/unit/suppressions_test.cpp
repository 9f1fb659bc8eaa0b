#include "report/suppressions.h"

#include "report/tally.h"
#include "report_samples.h"

namespace fencepost {
namespace {

std::vector<Suppression> parse(const std::string& text) {
    std::vector<std::string> problems;
    auto suppressions = parse_suppressions(parse_config_text(text), "file", problems);
    EXPECT_EQ(problems, std::vector<std::string>{});
    return suppressions;
}

bool suppresses(const std::string& line, const std::string& name = "shadow-done") {
    Finding finding = samples::cross_queue_reset();
    finding.objects[0].name = name;
    return parse(line).at(0).matches(finding);
}

TEST(Suppressions, MatchByRuleObjectFunctionAndModule) {
    for (const char* line : {"rule:event", "rule:event.cross-*", "\xEF\xBB\xBF Rule = EVENT.Cross-Queue-Reset \r\n",
                             "object:shadow-*", "object: \"shadow-done\" # known", "function:engine::CullPass::record",
                             "function:CullPass::*", "function:light", "module:libengine.so", "module:/opt/game/*",
                             "rule:event object:shadow-done, function:record"}) {
        EXPECT_TRUE(suppresses(line)) << line;
    }
    for (const char* line : {"rule:fence", "object:shadow", "object:Shadow-Done", "function:ecord", "module:engine.so",
                             "rule:event object:other", "rule:hang object:shadow-done"}) {
        EXPECT_FALSE(suppresses(line)) << line;
    }
}

TEST(Suppressions, WindowsModulesMatchInAnyCaseAndWithEitherSeparator) {
    Finding finding = samples::cross_queue_reset();
    finding.sides[0].stack[0].module = "C:/Games/Bin/Engine.DLL";
    for (const char* line : {"module:engine.dll", "module:bin\\Engine.dll", "module:c:\\games\\*"})
        EXPECT_TRUE(parse(line).at(0).matches(finding)) << line;
    for (const char* line : {"module:gine.dll", "module:LibEngine.so"})
        EXPECT_FALSE(parse(line).at(0).matches(finding)) << line;
}

TEST(Suppressions, AStarStandsForAnyTextAndAQuestionMarkForOneCharacter) {
    for (const char* pattern : {"*", "a*", "*c", "a*b*c", "**ab*ab?c*", "a?a??c"})
        EXPECT_TRUE(suppresses(std::string("object:") + pattern, "abab\u00e9c")) << pattern;
    for (const char* pattern : {"?", "a*b", "abab??c", "*ba", "abab*c?"})
        EXPECT_FALSE(suppresses(std::string("object:") + pattern, "abab\u00e9c")) << pattern;
}

TEST(Suppressions, NamesMayHoldSpacesBracketsAndColons) {
    EXPECT_TRUE(suppresses("object:frame[1]", "frame[1]"));
    EXPECT_FALSE(suppresses("object:frame[1]", "frame1"));
    EXPECT_TRUE(suppresses("object:my ns::shadow map rule:event", "my ns::shadow map"));
    EXPECT_TRUE(suppresses("object:\"pass #2 kind: depth\"", "pass #2 kind: depth"));
}

TEST(Suppressions, ABadLineIsNamedAndSuppressesNothing) {
    for (const std::string line : {"shadow-done", "objekt:x", "rule:evnet", "object:", "rule:event modul:x", ":x"}) {
        std::vector<std::string> problems;
        EXPECT_EQ(parse_suppressions(parse_config_text("rule:hang\r\n\r\n" + line), "file", problems).size(), 1U)
            << line;
        ASSERT_EQ(problems.size(), 1U) << line;
        EXPECT_TRUE(problems[0].starts_with("file:3: ")) << problems[0];
    }
}

TEST(Tally, TwoObjectsBuiltAtOnceGiveOneReport) {
    const auto suppressions = parse("object:other");
    report::Tally tally(suppressions, 1);
    Finding first = samples::cross_queue_reset();
    Finding second = first;
    first.id = tally.admit({first.rule, first.severity, 1, 2, 100}).value();
    second.id = tally.admit({first.rule, first.severity, 1, 2, 200}).value();
    EXPECT_FALSE(tally.admit({first.rule, first.severity, 1, 2, 200}));
    EXPECT_TRUE(tally.settle(first, std::nullopt));
    EXPECT_FALSE(tally.settle(second, std::nullopt));
    EXPECT_EQ(tally.summary().errors, 1U);
    EXPECT_EQ(tally.summary().findings.at(0).count, 3U);
}

}  // namespace
}  // namespace fencepost
