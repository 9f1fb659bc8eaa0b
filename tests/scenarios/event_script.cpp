#include "event_script.h"

namespace fencepost::test::script {
namespace {

// What each device command gets to itself.
enum class Split : uint8_t { Nothing, CommandBuffer, Secondary, Submit };
constexpr const char* kSplitNames[] = {"one command buffer", "a command buffer each", "a secondary each",
                                       "a submit each"};

class Player {
  public:
    Player(App& app, Split split) : app_(app), split_(split) {}

    void play(const std::vector<Step>& steps) {
        for (const Step& step : steps) {
            if (step.kind <= Step::Kind::Barrier) {
                if (split_ == Split::Submit && !commands_.empty()) submit();
                commands_.push_back(step);
            } else {
                if (step.kind == Step::Kind::Signal) batch_.signals.push_back({timeline_, step.value, step.source});
                submit();
                act(step);
            }
        }
        submit();
    }

  private:
    void record(VkCommandBuffer commands, const Step& step) {
        if (step.kind == Step::Kind::Set) app_.set_event(commands, event_, step.source, step.destination);
        if (step.kind == Step::Kind::Wait) app_.wait_event(commands, event_, step.source, step.destination);
        if (step.kind == Step::Kind::Reset) app_.reset_event(commands, event_, step.source);
        if (step.kind == Step::Kind::Barrier) {
            app_.barrier(commands, {.source = step.source, .destination = step.destination});
        }
    }

    // Recorded last to first, since only the order of submission counts.
    std::vector<VkCommandBuffer> record_apart(bool secondary) {
        std::vector<VkCommandBuffer> buffers(commands_.size());
        for (size_t i = buffers.size(); i-- > 0;) {
            buffers[i] = app_.record([&](auto commands) { record(commands, commands_[i]); },
                                     {.queue = queue_, .secondary = secondary});
        }
        return buffers;
    }

    std::vector<VkCommandBuffer> record_all() {
        if (commands_.empty() || split_ == Split::CommandBuffer) return record_apart(false);
        const auto body = [&](VkCommandBuffer commands) {
            if (split_ == Split::Secondary) {
                for (VkCommandBuffer secondary : record_apart(true)) vkCmdExecuteCommands(commands, 1, &secondary);
            } else {
                for (const Step& step : commands_) record(commands, step);
            }
        };
        return {app_.record(body, {.queue = queue_})};
    }

    void submit() {
        if (commands_.empty() && batch_.waits.empty() && batch_.signals.empty()) return;
        batch_.commands = record_all();
        check(app_.submit(queue_, batch_));
        batch_ = {};
        commands_.clear();
    }

    void act(const Step& step) {
        if (step.kind == Step::Kind::Switch) queue_ = app_.*step.queue;
        if (step.kind == Step::Kind::After) batch_.waits.push_back({timeline_, step.value, step.destination});
        if (step.kind == Step::Kind::HostSet) check(vkSetEvent(app_.device, event_));
        if (step.kind == Step::Kind::HostReset) check(vkResetEvent(app_.device, event_));
        if (step.kind == Step::Kind::HostSignal) check(app_.signal(timeline_, step.value));
        if (step.kind == Step::Kind::Idle) check(vkQueueWaitIdle(queue_));
        if (step.kind != Step::Kind::Poll) return;
        while (vkGetEventStatus(app_.device, event_) != static_cast<VkResult>(step.value)) {
        }
    }

    App& app_;
    Split split_;
    VkEvent event_ = app_.event();
    VkSemaphore timeline_ = app_.timeline();
    VkQueue queue_ = app_.graphics;
    std::vector<Step> commands_;
    Batch batch_;
};

class ScriptScenario : public Scenario {
  public:
    ScriptScenario(std::vector<Step> steps, Only only, std::string finding)
        : steps_(std::move(steps)), only_(only), finding_(std::move(finding)) {}

    void TestBody() override {
        for (const Api version : kBothApis) {
            if (only_ == (version == Api::Sync1 ? Only::Sync2 : Only::Sync1)) continue;
            for (const Split split : {Split::Nothing, Split::CommandBuffer, Split::Secondary, Split::Submit}) {
                if (split == Split::Submit && only_ == Only::WholeSubmits) continue;
                SCOPED_TRACE(std::string(kSplitNames[static_cast<size_t>(split)]) +
                             (version == Api::Sync1 ? ", version 1" : ", version 2"));
                if (!device) restart();
                api = version;
                Player(*this, split).play(steps_);
                check(vkDeviceWaitIdle(device));
                finish_run();
                judge();
                if (HasFailure()) return;
            }
        }
    }

  private:
    void judge() {
        if (finding_.empty()) return expect_silent();
        expect_findings({finding_});
        // All scripts share their call sites, so a cascade of one rule would show only in its count.
        if (!finding_.starts_with(note(""))) {
            EXPECT_EQ(sandbox->log().summaries.at(0).at("/findings/0/count"), "1");
        }
    }

    std::vector<Step> steps_;
    Only only_;
    std::string finding_;
};

Scenario::Factory factory_for(const Case& row, const char* finding) {
    return
        [steps = std::vector(row.steps), only = row.only, finding] { return new ScriptScenario(steps, only, finding); };
}

}  // namespace

bool add_cases(const char* suite, const char* finding, std::initializer_list<Case> cases, const char* file,
               int line) noexcept {
    for (const Case& row : cases) {
        Scenario::add(suite, row.name, file, line, {}, factory_for(row, finding));
    }
    return true;
}

}  // namespace fencepost::test::script
