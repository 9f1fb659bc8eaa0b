#include "merged_log.h"

#include <algorithm>

#include "report_samples.h"
#include "source_tree.h"

namespace fencepost::cli {
namespace {

using namespace samples;

class Logs : public testing::Test {
  protected:
    void read(const std::string& text) {
        std::istringstream input(text);
        log_.read(input, "log", [this](const std::string& warning) { warnings_.push_back(warning); });
    }

    std::string error_of(const std::string& text) {
        try {
            read(text);
        } catch (const std::runtime_error& error) {
            return error.what();
        }
        return {};
    }

    MergedLog log_;
    std::vector<std::string> warnings_;
};

TEST_F(Logs, OneFindingFromTwoMachinesMerges) {
    Finding elsewhere = cross_queue_reset();
    elsewhere.sides[1].stack[0].file = "/ci/build/lighting_pass.cpp";
    elsewhere.sides[1].stack[0].offset = 0x9999;
    Finding another = cross_queue_reset();
    another.id = 2;
    another.sides[0].stack[0].line = 89;
    read(start_line(5, "a") + start_line(5, "b") + finding_line(5, cross_queue_reset(), "a") +
         finding_line(5, elsewhere, "b") + finding_line(5, another, "b") + summary_line(5, 10, "a") +
         summary_line(5, 20, "b"));
    ASSERT_EQ(log_.findings().size(), 2U);
    EXPECT_EQ(log_.findings()[0]->frequency(), "seen 30 times in 2 runs");
    EXPECT_EQ(log_.findings()[1]->count, 1U);
    EXPECT_EQ(log_.summary().activity.calls, 2000U);
    EXPECT_EQ(log_.summary().suppressions.at(0).count, 4U);
    EXPECT_EQ(log_.summary().activity.commands_unjudged, 6U);
    EXPECT_EQ(log_.summary().activity.mapped_bytes_exempt, 128U);
    EXPECT_EQ(log_.summary().activity.reasons.at(0).commands, 14U);
    EXPECT_EQ(log_.findings()[0]->first_runs.at(1).host, "b");
    EXPECT_EQ(log_.gaps(), "");
    EXPECT_EQ(log_.usage().begin()->second.handovers, 8U);
    EXPECT_TRUE(warnings_.empty());
}

TEST_F(Logs, ACutLogIsReadUpToTheCut) {
    read(start_line(1) + finding_line(1) + summary_line(1, 5).substr(0, 40));
    EXPECT_EQ(log_.findings().size(), 1U);
    EXPECT_EQ(log_.runs_without_summary(), 1U);
    ASSERT_EQ(warnings_.size(), 1U);
    EXPECT_TRUE(contains(warnings_[0], "line 3: the log is cut off")) << warnings_[0];
}

TEST_F(Logs, ASummaryStandsOnlyForItsOwnRun) {
    // Processes in containers often have the same id, and the head of a log may have been cut off.
    read(finding_line(2) + summary_line(2, 1) + start_line(1) + start_line(1) + finding_line(1) + summary_line(1, 1));
    EXPECT_EQ(log_.gaps(), "1 of 2 runs left no summary (crashed, killed or still running)");
}

TEST_F(Logs, AFindingThatWasLostStillCounts) {
    read(start_line(1) + finding_line(1).substr(0, 90) + '\n' + summary_line(1, 1));
    EXPECT_EQ(log_.summary().errors, 1U);
    EXPECT_EQ(log_.gaps(), "the log lacks 1 finding that a summary counts, and 1 record could not be read");
}

TEST_F(Logs, OtherOutputAndALateFindingLeaveNoGap) {
    read("[info] loading\n" + start_line(1) + finding_line(1) + summary_line(1, 1) + finding_line(1));
    EXPECT_EQ(log_.gaps(), "");
}

TEST_F(Logs, AbsurdRecordsAreSkippedAndTheLimitIsNamed) {
    Finding brackets = cross_queue_reset();
    brackets.message = "\\\"" + std::string(100, '[');
    const std::string opening = R"({"type":"finding","pid":1,"rule":"a","sides":)";
    read(start_line(1) + opening + std::string(32, '[') + std::string(32, ']') + "}\n" + opening + '[' +
         std::string(kRecordValueLimit, ',') + "]}\n" + finding_line(1, brackets) + summary_line(1, 1));
    EXPECT_EQ(log_.findings().size(), 1U);
    ASSERT_EQ(warnings_.size(), 2U);
    EXPECT_TRUE(contains(warnings_[0], "line 2: skipped text that is over the limit of 32 levels")) << warnings_[0];
    EXPECT_TRUE(contains(warnings_[1], "line 3: skipped text that is over the limit of 1000000 values"))
        << warnings_[1];
    EXPECT_EQ(log_.gaps(), "2 records could not be read");
}

TEST_F(Logs, ThreadsThatShareANameHaveAColumnEach) {
    RunSummary summary;
    summary.activity.usage = {{{"VkQueue", 4, 1, "a"}, {"game"}, 0, {7}},
                              {{"VkQueue", 4, 2, "b"}, {"game", "io"}, 1, {8, 9}}};
    read(to_json_line({1, "a", summary}));
    EXPECT_EQ(log_.usage().begin()->second.threads, (std::set<std::string>{R"-("game" (id 7))-"}));
    EXPECT_EQ(log_.usage().rbegin()->second.threads, (std::set<std::string>{R"-("game" (id 8))-", R"("io")"}));
}

TEST_F(Logs, ARecordAppendedToACutOneIsKept) {
    read(start_line(1) + finding_line(1).substr(0, 200) + finding_line(2) + summary_line(2, 3));
    EXPECT_EQ(log_.findings().at(0)->count, 3U);
    EXPECT_EQ(warnings_.size(), 1U);
}

TEST_F(Logs, UnknownFieldsTypesAndLineEndsAreAccepted) {
    std::string finding = finding_line(1);
    finding.insert(1, R"("new_field":{"a":[1]},)");
    finding.insert(finding.size() - 1, "\r\n\r");
    read("\xEF\xBB\xBF" + start_line(1) +
         R"({"type":"heartbeat","pid":1})"
         "\n" +
         finding);
    EXPECT_EQ(log_.findings().size(), 1U);
    EXPECT_TRUE(warnings_.empty());
}

TEST_F(Logs, RecordsWithoutLineFeedsAndNumbersInOtherFormsAreRead) {
    std::string text = start_line(1) + finding_line(1) +
                       R"({"pid":"1", "type": "summary","host":"a","findings":[{"id":1.0,"count":"7"}]})";
    std::replace(text.begin(), text.end(), '\n', '\r');
    read(text);
    EXPECT_EQ(log_.findings().at(0)->count, 7U);
    EXPECT_TRUE(warnings_.empty());
}

TEST_F(Logs, ALineOfAnyLengthIsReadWhole) {
    std::string text;
    for (size_t length = 16380; length < 16388; ++length) {
        const std::string line = start_line(1);
        text += std::string(length - line.size(), ' ') + line;
    }
    read(text);
    EXPECT_EQ(log_.runs(), 8U);
    EXPECT_TRUE(warnings_.empty());
}

TEST_F(Logs, WhatIsNoLogIsNamed) {
    EXPECT_TRUE(contains(error_of(""), "empty"));
    EXPECT_TRUE(contains(error_of("fencepost: error: thread.race\n"), "text report"));
    EXPECT_TRUE(contains(error_of("\x1f\x8b\x08"), "compressed"));
    EXPECT_TRUE(contains(error_of(R"([{"type": "start", "pid": 1}])"), "JSON array"));
    EXPECT_TRUE(contains(error_of(R"({"type":"click","pid":3})"), "not a Fencepost log"));
    EXPECT_TRUE(contains(error_of(std::string(100000, '[')), "not a Fencepost log: it is over the limit of 32 levels"));
    EXPECT_TRUE(contains(error_of(R"({"type":"start","pid":3,"format":2})"), "format 2, which is newer"));
    EXPECT_TRUE(warnings_.empty());
}

TEST(SourceTree, FindsAFileThatWasBuiltElsewhere) {
    const TemporaryDirectory checkout;
    checkout.write("src/pass.cpp", "one\r\ntwo\r\n");
    const SourceTree sources(checkout.path());
    checkout.write("pass.cpp", "another file of that name\n");
    EXPECT_EQ(sources.relative_path("/ci/job/src/pass.cpp"), "src/pass.cpp");
    const auto lines = sources.excerpt({"", "/ci/job/src/pass.cpp", 2}).lines;
    ASSERT_EQ(lines.size(), 2U);
    EXPECT_EQ(lines[1].text, "two");
    EXPECT_TRUE(contains(sources.excerpt({"", "/ci/job/src/pass.cpp", 3}).why_none, "has changed"));
}

TEST(SourceTree, QuotesOnlySourceCode) {
    const TemporaryDirectory checkout;
    const std::string notes = checkout.write("private.txt", "not source code\n");
    const SourceTree sources(checkout.path(), SourceAccess::Anywhere);
    EXPECT_TRUE(sources.excerpt({"", notes, 1}).lines.empty());
    std::error_code error;
    std::filesystem::create_symlink(notes, checkout.path("link.cpp"), error);
    if (error == std::errc::function_not_supported) GTEST_SKIP() << "this C++ library makes no symbolic link";
    ASSERT_FALSE(error);
    EXPECT_TRUE(sources.excerpt({"", checkout.path("link.cpp"), 1}).lines.empty());
}

}  // namespace
}  // namespace fencepost::cli
