#pragma once

#include <vulkan/vulkan_core.h>

// Vulkan's Win32 extensions on every system, without the macros of <windows.h>. These agree with that header, so a file
// may include both.

// NOLINTBEGIN(bugprone-reserved-identifier)
using DWORD = unsigned long;
using HANDLE = void*;
using HINSTANCE = struct HINSTANCE__*;
using HMONITOR = struct HMONITOR__*;
using HWND = struct HWND__*;
using LPCWSTR = const wchar_t*;
using SECURITY_ATTRIBUTES = struct _SECURITY_ATTRIBUTES;
// NOLINTEND(bugprone-reserved-identifier)

#include <vulkan/vulkan_win32.h>
