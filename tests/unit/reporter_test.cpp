#include <array>
#include <numeric>
#include <thread>

#include "reporter_fixture.h"

namespace fencepost {
namespace {

TEST_F(Reporter, ACleanRunPrintsOneLine) {
    begin();
    report::end_run({12, 1, 1});
    report::end_run({});
    EXPECT_EQ(text(), "fencepost: summary: 0 errors, 0 warnings in 12 calls, 1 submit, 1 frame\n");
    EXPECT_EQ(logged<RunStart>().at(0).application, "game");
}

TEST_F(Reporter, RepeatsAreCountedNotPrinted) {
    begin();
    for (uint64_t object = 0; object < 5; ++object) occur(1, object);
    occur(2, 1, "other", Severity::Warning);
    EXPECT_EQ(logged<LoggedFinding>().size(), 2U) << "a finding is written at once";
    const RunSummary summary = end();
    EXPECT_EQ(summary.errors, 1U);
    EXPECT_EQ(summary.warnings, 1U);
    EXPECT_EQ(summary.findings.at(0).count, 5U);
    EXPECT_EQ(occurrences(text(), "fencepost: error"), 1U);
    EXPECT_TRUE(contains(text(), "fix    Give each queue its own event, or wait")) << "the rule's own fix";
}

TEST_F(Reporter, ADisabledRuleIsNotAdmitted) {
    settings_.disabled.set(static_cast<size_t>(Rule::EventCrossQueueReset));
    begin();
    occur(1);
    EXPECT_EQ(end().errors, 0U);
}

TEST_F(Reporter, ASuppressedObjectHidesNoOtherObject) {
    settings_.suppressions = directory_.write("known.txt", "object:legacy-*\nrule:hang\n");
    begin();
    for (int repeat = 0; repeat < 3; ++repeat) occur(1, 1, "legacy-event");
    occur(1, 2, "new-event");
    occur(1, 1, "legacy-event");
    const RunSummary summary = end();
    EXPECT_EQ(summary.errors, 1U);
    EXPECT_EQ(summary.findings.at(0).count, 1U);
    EXPECT_EQ(summary.suppressions.at(0).count, 4U);
    const auto findings = logged<LoggedFinding>();
    ASSERT_EQ(findings.size(), 2U);
    EXPECT_EQ(findings[0].finding.objects.at(0).name, "new-event");
    EXPECT_EQ(findings[1].rule, "layer.unused-suppression");
    EXPECT_TRUE(contains(findings[1].finding.message, "`rule:hang`"));
}

TEST_F(Reporter, ASuppressionThatAnEarlierOneCoversIsNotUnused) {
    settings_.suppressions = directory_.write("known.txt", "rule:event\nobject:shadow-*\n");
    begin();
    occur(1);
    EXPECT_EQ(end().notes, 0U);
    EXPECT_TRUE(contains(text(), "1 suppressed"));
}

TEST_F(Reporter, OnlyARunThatDidSomethingHasUnusedSuppressions) {
    settings_.suppressions = directory_.write("known.txt", "rule:hang\n");
    for (const uint64_t submits : {0, 1}) {
        begin();
        report::end_run({.calls = 9, .submits = submits});
        EXPECT_EQ(logged<LoggedFinding>().size(), submits);
    }
}

TEST_F(Reporter, ARequestThatComesBeforeTheFirstLookIsTakenOnce) {
    settings_.run_logs = {directory_.path("fencepost-test-" + std::to_string(platform::process_id()))};
    platform::UnloggedFindings owner(settings_.run_logs[0], platform::UnloggedFindings::Role::Owner);
    begin();
    owner.request();
    EXPECT_TRUE(report::take_request());
    EXPECT_FALSE(report::take_request());
    end();
}

TEST_F(Reporter, AFindingThatSharesACauseIsARepeat) {
    begin();
    occur(1, 1, "first", Severity::Error, {10, 11});
    occur(2, 1, "explained", Severity::Warning, {12, 11});
    occur(2, 1, "explained again in a later frame", Severity::Warning, {13});
    occur(3, 1, "unrelated", Severity::Error, {12});
    const RunSummary summary = end();
    EXPECT_EQ(summary.errors, 2U);
    EXPECT_EQ(summary.warnings, 0U);
    EXPECT_EQ(summary.findings.at(0).count, 3U);
    EXPECT_FALSE(contains(text(), "explained"));
}

TEST_F(Reporter, OnlyAReportedFindingAsSevereExplainsAnother) {
    settings_.suppressions = directory_.write("known.txt", "object:legacy\n");
    settings_.disabled.set(static_cast<size_t>(Rule::ThreadRace));
    begin();
    report::publish({.rule = Rule::ThreadRace, .severity = Severity::Error, .causes = {10}}, instance(1));
    occur(1, 1, "legacy", Severity::Error, {10});
    occur(2, 1, "warning", Severity::Warning, {10});
    occur(3, 1, "error", Severity::Error, {10});
    const RunSummary summary = end();
    EXPECT_EQ(summary.warnings, 1U);
    EXPECT_EQ(summary.errors, 1U);
}

TEST_F(Reporter, OldCausesAreForgotten) {
    std::vector<uint64_t> many(100'000);
    std::iota(many.begin(), many.end(), 0);
    begin();
    occur(1, 1, "first", Severity::Error, many);
    occur(2, 1, "recent", Severity::Error, {many.back()});
    EXPECT_EQ(logged<LoggedFinding>().size(), 1U);
    occur(3, 1, "old", Severity::Error, {many.front()});
    EXPECT_EQ(logged<LoggedFinding>().size(), 2U);
}

TEST_F(Reporter, TheLevelFiltersOnlyTheText) {
    settings_.log_level = Severity::Error;
    begin();
    occur(1, 1, "warned-of", Severity::Warning);
    occur(2);
    EXPECT_EQ(end().warnings, 1U);
    EXPECT_EQ(logged<LoggedFinding>().size(), 2U);
    EXPECT_FALSE(contains(text(), "warned-of"));
    EXPECT_EQ(occurrences(text(), "fencepost: error"), 1U);
    EXPECT_TRUE(contains(text(), "summary: 1 error, 1 warning"));
}

TEST_F(Reporter, ThreadsWriteWholeRecordsAndLoseNoCount) {
    begin();
    std::array<std::thread, 4> threads;
    for (std::thread& thread : threads) {
        thread = std::thread([] {
            for (uint64_t site = 0; site < 50; ++site) occur(site, 1, std::string(10000, 'x'));
        });
    }
    for (std::thread& thread : threads) thread.join();
    EXPECT_EQ(logged<LoggedFinding>().size(), 50U);
    for (const FindingCount& counted : end().findings) EXPECT_EQ(counted.count, threads.size());
}

TEST_F(Reporter, LogsAreAppendedToAndMayNameTheProcess) {
    settings_.log_file = directory_.path("%p.txt");
    for (int run = 0; run < 2; ++run) stderr_of_a_run();
    EXPECT_EQ(logged<LoggedFinding>().size(), 4U);
    EXPECT_EQ(
        occurrences(samples::read_file(directory_.path(std::to_string(platform::process_id()) + ".txt")), "summary"),
        2U);
}

TEST_F(Reporter, AMessengerMayCallBackIntoTheLayer) {
    std::vector<std::string> heard;
    VkDebugUtilsMessengerCreateInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT};
    info.messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT;
    info.messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT;
    info.pUserData = &heard;
    info.pfnUserCallback = [](auto, auto, const VkDebugUtilsMessengerCallbackDataEXT* data, void* user) -> VkBool32 {
        static_cast<std::vector<std::string>*>(user)->push_back(std::string(data->pMessageIdName) + ' ' +
                                                                data->pObjects[0].pObjectName);
        occur(2, 1, "nested");
        report::remove_messengers(instance(1));
        return VK_FALSE;
    };
    begin();
    report::add_messenger(instance(1), VK_NULL_HANDLE, info);
    report::add_messenger(instance(2), VK_NULL_HANDLE, info);
    occur(0, 1, "unwanted", Severity::Warning);
    occur(1);
    occur(3, 1, "after removal");
    report::remove_messengers(instance(2));
    EXPECT_EQ(heard,
              (std::vector<std::string>{"event.cross-queue-reset shadow-done", "event.cross-queue-reset nested"}));
}

}  // namespace
}  // namespace fencepost
