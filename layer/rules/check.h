#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "device/device.h"
#include "findings/finding.h"

namespace fencepost::rules {

class Check;

inline void append_to(std::string& text, std::string_view piece) { text += piece; }
inline void append_to(std::string& text, uint64_t number) { text += std::to_string(number); }

template <typename... Pieces>
std::string text(const Pieces&... pieces) {
    std::string whole;
    (append_to(whole, pieces), ...);
    return whole;
}

// A finding being written. It is false if the finding is a repeat or its rule is off, and must then be left alone.
class Draft {
  public:
    Draft() = default;
    Draft(Check& check, Finding& finding) : check_(&check), finding_(&finding) {}
    explicit operator bool() const { return finding_ != nullptr; }

    template <typename... Pieces>
    Draft& says(const Pieces&... pieces) {
        finding_->message = text(pieces...);
        return *this;
    }
    template <typename... Pieces>
    Draft& why(const Pieces&... pieces) {
        finding_->why = text(pieces...);
        return *this;
    }
    template <typename... Pieces>
    Draft& fix(const Pieces&... pieces) {
        finding_->fix = text(pieces...);
        return *this;
    }

    // Without the "VUID-". Empty ones are skipped.
    Draft& spec(std::string_view vuid);
    Draft& object(const Ref<>& object);
    Draft& side(std::string_view role, const Origin& origin, std::string detail = {});

    // The call being checked, with its whole stack.
    Draft& side_here(std::string_view role, std::string detail = {});

    // Says that side `from` should precede side `to`, and adds the submits around both. Needs the device lock.
    Draft& missing_edge(uint32_t from, uint32_t to, std::string_view what = {});
    Draft& submits_around_sides();

    Finding& finding() { return *finding_; }

  private:
    Check* check_ = nullptr;
    Finding* finding_ = nullptr;
    std::vector<Point> points_;
};

// One call being judged. Findings are collected under whatever lock the rule holds, and published after it.
class Check {
  public:
    Check(Scope& its_scope, Thread& its_thread, CallSite its_call)
        : scope(its_scope), thread(its_thread), call(its_call) {}

    Device& device() const { return static_cast<Device&>(scope); }
    Schedule& schedule() const { return device().schedule; }
    Origin here() const { return {call, thread.id, scope.frame}; }

    // The two calls, with their stacks and in this order, say whether it is a repeat. A draft is valid until the next
    // is started.
    Draft report(Rule rule, Severity severity, const Ref<>& object, CallSite first, CallSite second = {});
    Draft error(Rule rule, const Ref<>& object, CallSite first, CallSite second = {}) {
        return report(rule, Severity::Error, object, first, second);
    }

    // Says once for each `topic`, a string literal, what the layer has stopped checking.
    void note_limit(const char* topic, std::string_view message, std::string_view why);

    // No lock may be held.
    void publish() {
        if (!findings_.empty()) [[unlikely]] {
            publish_all();
        }
    }

    std::vector<Finding> take_findings() { return std::exchange(findings_, {}); }

    Scope& scope;
    Thread& thread;
    CallSite call;
    uint64_t submit = 0;  // the turn of the submit that this call made

  private:
    void publish_all();

    std::vector<Finding> findings_;
};

}  // namespace fencepost::rules
