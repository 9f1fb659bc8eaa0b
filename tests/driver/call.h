#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "driver/control.h"

namespace fencepost::gpu {

// One call's stay in the driver, where gates, failures and collision detection act.
class Call {
  public:
    // `claims` are the objects that the call needs to itself. A command buffer stands for its pool, and a device for
    // its queues.
    Call(std::string_view command, bool has_result, std::span<const uint64_t> claims);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

    bool takes_effect() const;
    VkResult result(VkResult natural) const { return failure_.value_or(natural); }

  private:
    void note_collisions() const;
    void stop_at_gate(Gate::When when) const;

    std::string_view command_;
    std::vector<uint64_t> claims_;
    std::optional<VkResult> failure_;
};

bool is_hidden(std::string_view command);

}  // namespace fencepost::gpu
