#include "platform/windows/output_relay.h"

#include <bit>

#include "platform/host.h"

namespace fencepost::cli {
namespace {

size_t length_of_whole_characters(std::string_view text) {
    for (size_t tail = 1; tail <= 3 && tail <= text.size(); ++tail) {
        const auto length = static_cast<size_t>(std::countl_one(static_cast<unsigned char>(text[text.size() - tail])));
        if (length != 1) return length > tail ? text.size() - tail : text.size();
    }
    return text.size();
}

}  // namespace

OutputRelay::OutputRelay(std::FILE* console) : console_(console) {
    constexpr DWORD kCapacity = 1 << 20;
    HANDLE output = nullptr;
    HANDLE input = nullptr;
    if (CreatePipe(&output, &input, nullptr, kCapacity) == 0) throw_windows_error(GetLastError(), "cannot make a pipe");
    output_ = own(output);
    input_ = own(input);
    // It polls, because a read would block for as long as any process that was left behind holds the pipe.
    thread_ = std::thread([this] {
        for (; !is_closing_; Sleep(20)) drain();
    });
}

OutputRelay::~OutputRelay() {
    is_closing_ = true;
    thread_.join();
    drain();
}

void OutputRelay::drain() {
    const std::lock_guard lock(mutex_);
    DWORD count = 0;
    if (PeekNamedPipe(output_.get(), nullptr, 0, nullptr, &count, nullptr) == 0 || count == 0) return;
    std::string bytes(count, '\0');
    if (ReadFile(output_.get(), bytes.data(), count, &count, nullptr) == 0) return;
    held_.append(bytes, 0, count);
    const size_t whole = length_of_whole_characters(held_);
    write_text(console_, std::string_view(held_).substr(0, whole));
    held_.erase(0, whole);
}

}  // namespace fencepost::cli
