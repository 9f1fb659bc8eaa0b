#pragma once

#include "memory/tracker.h"
#include "rules/device_access.h"

namespace fencepost::engine {

// The steps of a batch that touch a resource. Needs the device lock.
class ResourceSteps {
  public:
    ResourceSteps(rules::Check& check, Batch& batch, Lane& lane);

    void access(const Execution& execution, const Access& access);
    void use_table(const Execution& execution, const TableRead& read);
    void use_attachments(const Execution& execution, const Step& step, const AttachmentUse& use);
    // `firsts` are its first halves: several for a wait on several events.
    void barrier(const Execution& execution, const Step& step, const Barrier& barrier,
                 std::span<const FirstScope> firsts);
    void transition(const Execution& execution, const Step& step, const PassTransition& transition);
    void present_or_acquire(Resource& image);

  private:
    void read_input(const Execution& execution, const Access& access);
    void enter(const Execution& execution, const Access& access);
    void read_contents(const rules::DeviceAccess& read, const Access& access);
    void change_contents(const Execution& execution, const Access& access);
    void change_layout(const rules::DeviceAccess& access, const Origin& origin, Layout from, Layout to,
                       std::span<const FirstScope> firsts, const Half& second, Group group = kNoGroup);
    void acquire(const rules::DeviceAccess& access, const Origin& origin, const Barrier& barrier);
    void expect_layout(const rules::DeviceAccess& access, Layout layout);
    void forget_layout(const rules::DeviceAccess& access);

    rules::Check& check_;
    Device& device_;
    Batch& batch_;
    Lane& lane_;
    const uint32_t family_;
    Tracker tracker_;
};

}  // namespace fencepost::engine
