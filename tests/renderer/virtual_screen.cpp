#include "virtual_screen.h"

#include <X11/Xlib.h>
#include <X11/Xutil.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <set>
#include <string>
#include <thread>

namespace fencepost::test {

// With -displayfd, Xvfb picks a free display and writes its number once it is ready.
VirtualScreen::VirtualScreen() {
    std::array<int, 2> ready{};
    if (pipe(ready.data()) != 0) return;
    const std::string descriptor = std::to_string(ready[1]);
    std::array<const char*, 9> arguments{"Xvfb",    "-displayfd", descriptor.c_str(), "-nolisten", "tcp",
                                         "-screen", "0",          "640x480x24"};
    posix_spawnp(&server_, arguments[0], nullptr, nullptr, const_cast<char**>(arguments.data()), environ);
    close(ready[1]);
    std::string name = ":";
    for (char digit = 0; read(ready[0], &digit, 1) == 1 && digit != '\n';) name.push_back(digit);
    close(ready[0]);
    if (name == ":") return;
    setenv("DISPLAY", name.c_str(), 1);
    unsetenv("WAYLAND_DISPLAY");
    display_ = XOpenDisplay(name.c_str());
}

VirtualScreen::~VirtualScreen() {
    if (display_) XCloseDisplay(display_);
    if (server_ > 0 && kill(server_, SIGTERM) == 0) waitpid(server_, nullptr, 0);
}

bool VirtualScreen::wait_for_picture(unsigned width, unsigned height) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(40);
    while (std::chrono::steady_clock::now() < deadline) {
        if (find_window(width, height) && shows_picture(width, height)) return true;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return false;
}

void VirtualScreen::resize_window(unsigned width, unsigned height) {
    XResizeWindow(display_, window_, width, height);
    XSync(display_, False);
}

void VirtualScreen::close_window() {
    XEvent event{};
    event.xclient.type = ClientMessage;
    event.xclient.window = window_;
    event.xclient.message_type = XInternAtom(display_, "WM_PROTOCOLS", False);
    event.xclient.format = 32;
    event.xclient.data.l[0] = static_cast<long>(XInternAtom(display_, "WM_DELETE_WINDOW", False));
    XSendEvent(display_, window_, False, NoEventMask, &event);
    XSync(display_, False);
}

bool VirtualScreen::find_window(unsigned width, unsigned height) {
    Window root = 0;
    Window parent = 0;
    Window* children = nullptr;
    unsigned count = 0;
    XQueryTree(display_, DefaultRootWindow(display_), &root, &parent, &children, &count);
    bool found = false;
    for (unsigned index = 0; index < count && !found; ++index) {
        XWindowAttributes attributes{};
        XGetWindowAttributes(display_, children[index], &attributes);
        found = attributes.map_state == IsViewable && attributes.width == static_cast<int>(width) &&
                attributes.height == static_cast<int>(height);
        if (found) window_ = children[index];
    }
    XFree(children);
    return found;
}

// The screen starts black, and the scene has no black in it.
bool VirtualScreen::shows_picture(unsigned width, unsigned height) {
    XImage* image = XGetImage(display_, window_, 0, 0, width, height, AllPlanes, ZPixmap);
    std::set<unsigned long> colors;
    for (int y = 0; y < image->height; ++y) {
        for (int x = 0; x < image->width; ++x) colors.insert(XGetPixel(image, x, y) & 0xFFFFFF);
    }
    XDestroyImage(image);
    return colors.size() > 100 && !colors.contains(0);
}

}  // namespace fencepost::test
