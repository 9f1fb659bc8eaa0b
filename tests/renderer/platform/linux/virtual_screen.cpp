#include "virtual_screen.h"

#include <X11/Xlib.h>
#include <X11/Xutil.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <string>

namespace fencepost::test {

struct VirtualScreen::State {
    pid_t server = 0;
    Display* display = nullptr;
    Window window = 0;
};

// With -displayfd, Xvfb picks a free display and writes its number once it is ready.
VirtualScreen::VirtualScreen() : state_(std::make_unique<State>()) {
    std::array<int, 2> ready{};
    if (pipe(ready.data()) != 0) return;
    const std::string descriptor = std::to_string(ready[1]);
    std::array<const char*, 9> arguments{"Xvfb",    "-displayfd", descriptor.c_str(), "-nolisten", "tcp",
                                         "-screen", "0",          "640x480x24"};
    posix_spawnp(&state_->server, arguments[0], nullptr, nullptr, const_cast<char**>(arguments.data()), environ);
    close(ready[1]);
    std::string name = ":";
    for (char digit = 0; read(ready[0], &digit, 1) == 1 && digit != '\n';) name.push_back(digit);
    close(ready[0]);
    if (name == ":") return;
    setenv("DISPLAY", name.c_str(), 1);
    unsetenv("WAYLAND_DISPLAY");
    state_->display = XOpenDisplay(name.c_str());
}

VirtualScreen::~VirtualScreen() {
    if (state_->display) XCloseDisplay(state_->display);
    if (state_->server > 0 && kill(state_->server, SIGTERM) == 0) waitpid(state_->server, nullptr, 0);
}

bool VirtualScreen::started() const { return state_->display != nullptr; }

void VirtualScreen::resize_window(unsigned width, unsigned height) {
    XResizeWindow(state_->display, state_->window, width, height);
    XSync(state_->display, False);
}

void VirtualScreen::close_window() {
    XEvent event{};
    event.xclient.type = ClientMessage;
    event.xclient.window = state_->window;
    event.xclient.message_type = XInternAtom(state_->display, "WM_PROTOCOLS", False);
    event.xclient.format = 32;
    event.xclient.data.l[0] = static_cast<long>(XInternAtom(state_->display, "WM_DELETE_WINDOW", False));
    XSendEvent(state_->display, state_->window, False, NoEventMask, &event);
    XSync(state_->display, False);
}

bool VirtualScreen::find_window(unsigned width, unsigned height) {
    Window root = 0;
    Window parent = 0;
    Window* children = nullptr;
    unsigned count = 0;
    XQueryTree(state_->display, DefaultRootWindow(state_->display), &root, &parent, &children, &count);
    bool found = false;
    for (unsigned index = 0; index < count && !found; ++index) {
        XWindowAttributes attributes{};
        XGetWindowAttributes(state_->display, children[index], &attributes);
        found = attributes.map_state == IsViewable && attributes.width == static_cast<int>(width) &&
                attributes.height == static_cast<int>(height);
        if (found) state_->window = children[index];
    }
    XFree(children);
    return found;
}

std::vector<unsigned> VirtualScreen::pixels(unsigned width, unsigned height) {
    XImage* image = XGetImage(state_->display, state_->window, 0, 0, width, height, AllPlanes, ZPixmap);
    std::vector<unsigned> colors;
    for (int y = 0; y < image->height; ++y) {
        for (int x = 0; x < image->width; ++x) colors.push_back(XGetPixel(image, x, y) & 0xFFFFFF);
    }
    XDestroyImage(image);
    return colors;
}

}  // namespace fencepost::test
