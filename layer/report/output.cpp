#include "report/output.h"

#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/base_sink.h>

#include <mutex>
#include <set>

#include "findings/strings.h"
#include "platform/log_file.h"
#include "platform/process.h"

namespace fencepost::report {
namespace {

// In a forked child the mutex may belong to a thread that no longer exists, so it is not used there.
class ParentOnlyMutex {
  public:
    void lock() {
        if (platform::process_id() == process_) mutex_.lock();
    }
    void unlock() {
        if (platform::process_id() == process_) mutex_.unlock();
    }

  private:
    const uint64_t process_ = platform::process_id();
    platform::Mutex mutex_;
};

// spdlog's file sinks use stdio, which splits a long record, blocks on a pipe with no reader and lets SIGPIPE through.
class RecordSink final : public spdlog::sinks::base_sink<ParentOnlyMutex> {
  public:
    explicit RecordSink(const std::string& target) : file_(target) {}
    bool wants_colour() const { return file_.wants_colour(); }

  private:
    void sink_it_(const spdlog::details::log_msg& message) override {
        spdlog::memory_buf_t record;
        formatter_->format(message, record);
        file_.append({record.data(), record.size()});
    }
    void flush_() override { file_.flush(); }

    platform::LogFile file_;
};

spdlog::level::level_enum level_of(Severity severity) {
    if (severity == Severity::Error) return spdlog::level::err;
    return severity == Severity::Warning ? spdlog::level::warn : spdlog::level::info;
}

void log_record(spdlog::logger& logger, spdlog::level::level_enum level, std::string_view record) {
    if (record.ends_with('\n')) record.remove_suffix(1);
    logger.log(level, spdlog::string_view_t(record.data(), record.size()));
}

// In UTC, since local time would read the time zone under a lock of the C library's.
void set_pattern(spdlog::logger& logger, const char* pattern) {
    logger.set_pattern(pattern, spdlog::pattern_time_type::utc);
}

std::string with_process_id(std::string path) {
    for (size_t at = path.find("%p"); at != std::string::npos; at = path.find("%p", at)) {
        path.replace(at, 2, std::to_string(platform::process_id()));
    }
    return path;
}

}  // namespace

Output::Output(std::span<const std::string> targets, Severity least) : logger_(std::make_shared<spdlog::logger>("")) {
    for (const std::string& target : targets) {
        if (target.empty() || target == "none") continue;
        has_targets_ = true;
        try {
            auto sink = std::make_shared<RecordSink>(with_process_id(target));
            colour_ = sink->wants_colour();
            logger_->sinks().push_back(std::move(sink));
        } catch (const std::runtime_error& error) {
            all_opened_ = false;
            complain(error.what());
        }
    }
    set_pattern(*logger_, "%v");
    logger_->set_level(level_of(least));
    logger_->set_error_handler([this](const std::string& failure) {
        ++failures_;
        complain(failure);
    });
}

bool Output::wants(Severity severity) const { return has_targets_ && logger_->should_log(level_of(severity)); }

bool Output::write_finding(Severity severity, std::string_view record) {
    const uint64_t failures_before = failures_;
    log_record(*logger_, level_of(severity), record);
    return all_opened_ && failures_ == failures_before;
}

void Output::write(std::string_view record) { log_record(*logger_, spdlog::level::critical, record); }

void Output::flush() { logger_->flush(); }

void complain(const std::string& message) {
    struct Said {
        platform::ForkSafeMutex mutex;  // guards `messages`
        std::set<std::string> messages;
    };
    static auto* const said = new Said;
    {
        const std::lock_guard lock(said->mutex);
        if (!said->messages.insert(message).second) return;
    }
    spdlog::logger complaints("fencepost", std::make_shared<RecordSink>("stderr"));
    set_pattern(complaints, "%n: %v");
    complaints.set_error_handler([](const std::string&) {});  // there is nowhere left to say so
    log_record(complaints, spdlog::level::warn, printable(message));
}

}  // namespace fencepost::report
