#include "virtual_screen.h"

#include <windows.h>

namespace fencepost::test {

struct VirtualScreen::State {
    HWND window = nullptr;
};

VirtualScreen::VirtualScreen() : state_(std::make_unique<State>()) {}

VirtualScreen::~VirtualScreen() = default;

bool VirtualScreen::started() const { return true; }

void VirtualScreen::resize_window(unsigned width, unsigned height) {
    RECT outer{};
    RECT inner{};
    GetWindowRect(state_->window, &outer);
    GetClientRect(state_->window, &inner);
    SetWindowPos(state_->window, HWND_TOP, 0, 0, outer.right - outer.left - inner.right + static_cast<int>(width),
                 outer.bottom - outer.top - inner.bottom + static_cast<int>(height), SWP_NOMOVE);
}

void VirtualScreen::close_window() { PostMessageW(state_->window, WM_CLOSE, 0, 0); }

bool VirtualScreen::find_window(unsigned width, unsigned height) {
    state_->window = FindWindowW(nullptr, L"fencepost-renderer");
    RECT inner{};
    return IsWindowVisible(state_->window) && GetClientRect(state_->window, &inner) &&
           inner.right == static_cast<int>(width) && inner.bottom == static_cast<int>(height);
}

std::vector<unsigned> VirtualScreen::pixels(unsigned width, unsigned height) {
    const int columns = static_cast<int>(width);
    const int rows = static_cast<int>(height);
    POINT corner{};
    ClientToScreen(state_->window, &corner);
    const HDC screen = GetDC(nullptr);
    const HDC memory = CreateCompatibleDC(screen);
    const BITMAPINFO format{{sizeof(BITMAPINFOHEADER), columns, rows, 1, 32, BI_RGB}};
    void* bits = nullptr;
    const HBITMAP bitmap = CreateDIBSection(screen, &format, DIB_RGB_COLORS, &bits, nullptr, 0);
    SelectObject(memory, bitmap);
    BitBlt(memory, 0, 0, columns, rows, screen, corner.x, corner.y, SRCCOPY);
    GdiFlush();
    std::vector<unsigned> colors(static_cast<unsigned*>(bits), static_cast<unsigned*>(bits) + width * height);
    for (unsigned& color : colors) color &= 0xFFFFFF;
    DeleteDC(memory);
    DeleteObject(bitmap);
    ReleaseDC(nullptr, screen);
    return colors;
}

}  // namespace fencepost::test
