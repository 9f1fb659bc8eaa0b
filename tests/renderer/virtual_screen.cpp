#include "virtual_screen.h"

#include <chrono>
#include <set>
#include <thread>

namespace fencepost::test {
namespace {

// The screen starts black, and the scene has no black in it.
bool is_picture(const std::vector<unsigned>& pixels) {
    const std::set<unsigned> colors(pixels.begin(), pixels.end());
    return colors.size() > 100 && !colors.contains(0);
}

}  // namespace

bool VirtualScreen::wait_for_picture(unsigned width, unsigned height) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(40);
    while (std::chrono::steady_clock::now() < deadline) {
        if (find_window(width, height) && is_picture(pixels(width, height))) return true;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return false;
}

}  // namespace fencepost::test
