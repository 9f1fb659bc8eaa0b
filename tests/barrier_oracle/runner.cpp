#include "barrier_oracle/runner.h"

#include <nlohmann/json.hpp>

#include "barrier_oracle/submission.h"
#include "driver/control.h"

namespace fencepost::barrier_oracle {
namespace {

using nlohmann::json;

Finding read_finding(const json& record) {
    Finding finding{record.at("rule"), record.at("severity") == "note", record.at("message"), record.at("why"),
                    record.at("fix")};
    for (const json& each : record.at("sides")) {
        Side& side = finding.sides.emplace_back(Side{each.at("role"), each.at("command"), each.at("detail")});
        if (const json& labels = each.at("labels"); !labels.empty()) {
            side.id = std::stoi(labels.back().get<std::string>().substr(1));
        }
    }
    for (const json& object : record.at("objects")) finding.objects.push_back(object.at("name"));
    return finding;
}

}  // namespace

Runner::Runner(const test::Settings& more)
    : sandbox_(
          {{"log_file", "none"}, {"provoke", "off"}, {"hang_timeout_ms", "0"}, {"disable", "image.undefined-read"}}) {
    sandbox_.set(more);
    open();
}

void Runner::open() {
    app_.close();
    sandbox_.clear_logs();
    app_.open({.layers = {test::kLayerName},
               .device_extensions = {VK_EXT_LOAD_STORE_OP_NONE_EXTENSION_NAME},
               .queues_per_family = kQueues,
               .optional_extensions = false});
    fixtures_ = std::make_unique<Fixtures>(app_);
    call_ = {};
    log_ = std::ifstream(sandbox_.path("log.jsonl"));
    if (!log_) throw std::runtime_error("the layer has started no log");
}

std::vector<Finding> Runner::run(const Program& program) {
    if (call_.is_used_up()) open();
    gpu::set_progress(program.late_gpu ? gpu::Progress::Late : gpu::Progress::Immediate);
    {
        Objects objects(app_, *fixtures_);
        record_and_submit(objects, program, call_);
    }
    std::vector<Finding> findings = read_findings();
    if (!findings.empty()) call_.advance();
    return findings;
}

std::vector<Finding> Runner::run_alone(const Program& program) {
    std::vector<Finding> findings = run(program);
    app_.close();
    for (Finding& each : read_findings()) findings.push_back(std::move(each));
    open();
    return findings;
}

// The harness's reader would start from the top each time.
std::vector<Finding> Runner::read_findings() {
    std::vector<Finding> findings;
    log_.clear();
    for (std::string line; std::getline(log_, line);) {
        const json record = json::parse(line);
        if (record.at("type") == "finding") findings.push_back(read_finding(record));
    }
    return findings;
}

}  // namespace fencepost::barrier_oracle
