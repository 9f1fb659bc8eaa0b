#include "report/output.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/sink.h>

#include <mutex>
#include <set>

#include "findings/strings.h"
#include "platform/log_file.h"
#include "platform/process.h"

namespace fencepost::report {
namespace {

// spdlog's own file sinks go through stdio, which splits a long record into several writes.
class RecordSink final : public spdlog::sinks::sink {
  public:
    explicit RecordSink(const std::string& target) : file_(target) {}

    void log(const spdlog::details::log_msg& message) override {
        file_.append({message.payload.data(), message.payload.size()});
    }
    void flush() override {}
    void set_pattern(const std::string& /*pattern*/) override {}
    void set_formatter(std::unique_ptr<spdlog::formatter> /*formatter*/) override {}

    const platform::LogFile& file() const { return file_; }

  private:
    platform::LogFile file_;
};

std::string with_process_id(std::string path) {
    for (size_t at = path.find("%p"); at != std::string::npos; at = path.find("%p", at)) {
        path.replace(at, 2, std::to_string(platform::process_id()));
    }
    return path;
}

}  // namespace

Output::Output(const std::string& target) {
    if (target.empty() || target == "none") return;
    const std::string path = with_process_id(target);
    const auto on_failure = [path](const std::string& reason) {
        if (path != "stderr") complain("cannot write the log " + path + ": " + reason);
    };
    try {
        auto sink = std::make_shared<RecordSink>(path);
        colour_ = sink->file().wants_colour();
        logger_ = std::make_shared<spdlog::logger>("", std::move(sink));
        logger_->set_error_handler(on_failure);
    } catch (const std::system_error& error) {
        on_failure(error.what());
    }
}

void Output::write(std::string_view record) const {
    if (logger_) logger_->log(spdlog::level::info, spdlog::string_view_t(record.data(), record.size()));
}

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
    Output("stderr").write("fencepost: " + printable(message) + '\n');
}

}  // namespace fencepost::report
