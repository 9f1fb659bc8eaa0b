#pragma once

#include <sys/types.h>

struct _XDisplay;

namespace fencepost::test {

// An Xvfb server of its own, named by DISPLAY, and a user's hands on the one window that opens there.
class VirtualScreen {
  public:
    VirtualScreen();
    VirtualScreen(const VirtualScreen&) = delete;
    VirtualScreen& operator=(const VirtualScreen&) = delete;
    ~VirtualScreen();

    bool started() const { return display_ != nullptr; }

    // Returns once the window has this size and a picture covers it. False if that never happens.
    bool wait_for_picture(unsigned width, unsigned height);
    void resize_window(unsigned width, unsigned height);
    void close_window();

  private:
    bool find_window(unsigned width, unsigned height);
    bool shows_picture(unsigned width, unsigned height);

    pid_t server_ = 0;
    _XDisplay* display_ = nullptr;
    unsigned long window_ = 0;
};

}  // namespace fencepost::test
