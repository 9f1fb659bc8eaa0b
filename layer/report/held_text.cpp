#include "report/held_text.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "findings/rule_table.h"
#include "platform/compiler.h"
#include "platform/process.h"

namespace fencepost::report {
namespace {

// Those whose messengers are running. They are not thread-local, since a messenger may move its fiber to another
// thread.
struct InMessenger {
    std::atomic<const void*> thread = nullptr;
    std::atomic<HeldTexts*> texts = nullptr;
};
constinit std::array<InMessenger, 64> in_messengers;

FENCEPOST_NOINLINE const void* this_thread() {
    static constinit thread_local char mark FENCEPOST_FAST_TLS = 0;
    return &mark;
}

class Listing {
  public:
    explicit Listing(HeldTexts& texts) {
        for (InMessenger& slot : in_messengers) {
            if (const void* none = nullptr; !slot.thread.compare_exchange_strong(none, this_thread())) continue;
            slot.texts = &texts;
            slot_ = &slot;
            return;
        }
    }
    Listing(const Listing&) = delete;
    Listing& operator=(const Listing&) = delete;
    ~Listing() {
        if (slot_ == nullptr) return;
        slot_->texts = nullptr;
        slot_->thread = nullptr;
    }

  private:
    InMessenger* slot_ = nullptr;
};

}  // namespace

// A messenger may cut the text short, and gets it without colours.
bool HeldTexts::Held::was_written() const {
    const auto has_grown = [&](std::optional<uint64_t> before, std::optional<uint64_t> now) {
        return before && now && *now >= *before + text.size() / 2;
    };
    return has_grown(thread_bytes, platform::bytes_written_by_this_thread()) &&
           (!stderr_bytes || has_grown(stderr_bytes, platform::size_of_stderr()));
}

HeldTexts::~HeldTexts() {
    for (const Held& held : held_) {
        if (!held.is_settled) output_.write(held.text);
    }
}

void HeldTexts::hold(const Finding* finding, std::string text) {
    platform::before_abort(print_those_of_this_thread);
    held_.push_back({finding, std::move(text)});
}

void HeldTexts::print_unless_written(const Finding* finding, const std::function<void()>& call_messengers) {
    const auto held = std::ranges::find(held_, finding, &Held::finding);
    const Listing listing(*this);
    if (held == held_.end()) return call_messengers();
    held->thread_bytes = platform::bytes_written_by_this_thread();
    held->stderr_bytes = platform::size_of_stderr();
    call_messengers();
    if (std::exchange(held->is_settled, true)) return;
    if (!held->was_written()) return output_.write(held->text);
    // Of a terminal or a pipe, nothing shows whether that is where the messenger wrote.
    if (!held->stderr_bytes) {
        output_.write("fencepost: the application's messenger has written the report of this " +
                      std::string(severity_name(finding->severity)));
    }
}

void HeldTexts::print_those_of_this_thread() {
    for (const InMessenger& slot : in_messengers) {
        HeldTexts* texts = slot.thread == this_thread() ? slot.texts.load() : nullptr;
        if (texts == nullptr) continue;
        for (Held& held : texts->held_) {
            if (!std::exchange(held.is_settled, true) && !held.was_written()) platform::write_to_stderr(held.text);
        }
    }
}

}  // namespace fencepost::report
