#pragma once

#include "platform/process.h"
#include "platform/unlogged_findings.h"
#include "report/reporter.h"
#include "report_samples.h"
#include "settings/setting_sources.h"

namespace fencepost {

using samples::contains;
using samples::occurrences;

inline VkInstance instance(uintptr_t number) { return reinterpret_cast<VkInstance>(number); }

inline void occur(uint64_t site, uint64_t object = 1, const std::string& name = "shadow-done",
                  Severity severity = Severity::Error, std::vector<uint64_t> causes = {}) {
    Finding finding = samples::cross_queue_reset();
    finding.severity = severity;
    const auto id = report::admit({finding.rule, severity, site, 0, object});
    if (!id) return;
    finding.id = *id;
    finding.causes = std::move(causes);
    finding.fix.clear();
    finding.objects[0].name = name;
    report::publish(finding, instance(1));
}

class Reporter : public testing::Test {
  protected:
    Reporter() {
        settings_.log_file = directory_.path("report.txt");
        settings_.log_json = directory_.path("log.jsonl");
    }

    void begin() { report::begin_run({settings_, {}}, "game"); }
    std::string text() const { return samples::read_file(settings_.log_file); }

    template <typename Body>
    std::vector<Body> logged() const {
        std::vector<Body> bodies;
        std::ifstream log(settings_.log_json);
        for (std::string line; std::getline(log, line);) {
            const Record record = parse_json_line(line).value();
            if (const auto* body = std::get_if<Body>(&record.body)) bodies.push_back(*body);
        }
        return bodies;
    }

    RunSummary end() {
        report::end_run({});
        return logged<RunSummary>().at(0);
    }

    // Gives what the run printed on stderr.
    std::string stderr_of_a_run() {
        testing::internal::CaptureStderr();
        begin();
        occur(1);
        occur(2);
        report::end_run({});
        return testing::internal::GetCapturedStderr();
    }

    samples::TemporaryDirectory directory_;
    Settings settings_ = resolve_settings({}).settings;
};

}  // namespace fencepost
