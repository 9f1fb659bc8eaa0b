#pragma once

#include <memory>
#include <vector>

namespace fencepost::test {

// A user's hands on the one window that the renderer opens. On Linux that is on an Xvfb server of its own, named by
// DISPLAY. On Windows it is on the desktop.
class VirtualScreen {
  public:
    VirtualScreen();
    ~VirtualScreen();

    bool started() const;

    // Returns once the window has this size and a picture covers it. False if that never happens.
    bool wait_for_picture(unsigned width, unsigned height);
    void resize_window(unsigned width, unsigned height);
    void close_window();

  private:
    bool find_window(unsigned width, unsigned height);
    std::vector<unsigned> pixels(unsigned width, unsigned height);  // each as 0xRRGGBB

    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace fencepost::test
